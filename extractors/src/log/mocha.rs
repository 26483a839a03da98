//! Mocha. Its default reporter prints a tree of every test; the others, the same totals and list
//! of failures. A test's suite is the titles above it, joined by spaces, as in Mocha's XML.
//!
//! Nothing opens a run, and many tools print ticks. So what looks like the tree is kept until a
//! total says how much of it was Mocha's.

use std::collections::VecDeque;

use super::outline::{self, Outline};
use super::roster::{Closing, names_nearly_all};
use super::words::{Cut, split_count, split_duration, split_indent};
use super::{Attention, Cue, Format, Line, Parser};
use crate::{DiagnosticKind, Extraction, Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "mocha",
    runner: "mocha",
    cues: &[Cue::Indented, Cue::Holds("passing ("), Cue::Holds("mocha")],
    parser: || Box::<Mocha>::default(),
};

/// Entries that are kept before any tick shows that they may be tests.
const MAX_DOUBTFUL: usize = 256;
/// What other runners with such a tree end in.
const OTHER_TOTALS: &[&str] =
    &["SUMMARY:", "Executed ", "total:  ", "ℹ tests ", "Tests:  ", "Test Files "];

#[derive(Default)]
struct Mocha {
    outline: Outline,
    entries: VecDeque<Entry>,
    /// A test under a heading has passed.
    has_begun: bool,
    was_mentioned: bool,
    /// A blank line, which precedes each outermost suite, has come since the tree's last line.
    has_gap: bool,
    closing: Closing,
    /// The closing list: each failure's titles, outermost first.
    listed: Vec<Vec<String>>,
    /// The last of them goes on in the next line.
    title_continues: bool,
}

struct Entry {
    result: TestResult,
    /// A failure's number in the closing list.
    number: Option<u64>,
    line: u64,
}

impl Parser for Mocha {
    fn line(&mut self, line: Line<'_>, out: &mut Extraction) -> Attention {
        let (indent, words) = split_indent(line.text);
        if let Some(tests) = count_of(words, " passing (") {
            self.report_if_closed(out);
            self.closing = Some((Totals { tests, ..Totals::default() }, line.number));
        } else if !self.read_closing(line.text) {
            self.report_if_closed(out);
            self.has_gap |= line.after_blank;
            if self.has_begun && OTHER_TOTALS.iter().any(|start| words.starts_with(start)) {
                *self = Self::default();
            } else if indent >= 2 && indent % 2 == 0 {
                self.read_tree(indent / 2 - 1, words, line.number);
            } else if self.has_begun
                && let Some(at) = ["  ✓ ", "  ✔ ", "  √ "].iter().find_map(|tick| words.find(tick))
            {
                // Output with no line feed hides where the indentation starts.
                let indent = at + 2 - words[..at].trim_end().len();
                self.read_tree(indent / 2 - 1, &words[at + 2..], line.number);
            } else {
                self.was_mentioned = self.was_mentioned || words.contains("mocha");
            }
        }
        Attention::every_line_if(self.has_begun || self.closing.is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Extraction) {
        // With no blank line after the counts, `1 failing` may have been yet to come.
        let lacks_failing = self.closing.is_some_and(|(total, _)| total.failed == 0);
        if lacks_failing
            && self
                .entries
                .iter()
                .any(|entry| entry.number == Some(1) && !entry.result.suite.is_empty())
        {
            self.closing = None;
        }
        self.report(out);
    }

    fn end_step(&mut self, out: &mut Extraction) -> bool {
        // The log goes on, so a tree with no total may be any tool's.
        self.has_begun &= self.was_mentioned;
        self.report(out);
        true
    }
}

impl Mocha {
    fn read_tree(&mut self, depth: usize, text: &str, line: u64) {
        let numbered =
            split_count(text).and_then(|(number, rest)| Some((number, rest.strip_prefix(") ")?)));
        let ticked = || ["✓ ", "✔ ", "√ "].iter().find_map(|tick| text.strip_prefix(tick));
        let (verdict, title) = if let Some((_, title)) = numbered {
            (Verdict::Failed, title)
        } else if let Some(title) = ticked() {
            (Verdict::Passed, title)
        } else if let Some(title) = text.strip_prefix("- ") {
            (Verdict::Skipped, title)
        } else {
            let fits = depth > 0 || self.has_gap || !self.has_begun || self.outline.depth() == 0;
            if fits && depth <= self.outline.depth() && !outline::is_output(text) {
                self.outline.enter(depth, text);
                self.has_gap = false;
            }
            return;
        };
        let Some(suite) = self.outline.path(depth.min(self.outline.depth())) else { return };
        // Only slow tests are timed, and always in milliseconds.
        let (title, seconds) =
            if title.ends_with("ms)") { split_duration(title) } else { (title, None) };
        let result =
            TestResult { seconds, ..TestResult::of_case(suite, title, verdict, Granularity::Case) };
        self.has_begun |= verdict == Verdict::Passed && !suite.is_empty();
        if !self.has_begun && verdict != Verdict::Passed && self.entries.len() >= MAX_DOUBTFUL {
            self.entries.pop_front();
        }
        self.entries.push_back(Entry { result, number: numbered.map(|(number, _)| number), line });
        self.has_gap = false;
    }

    /// Reads what follows `7 passing`, and says whether that goes on.
    fn read_closing(&mut self, text: &str) -> bool {
        let Some((total, _)) = &mut self.closing else { return false };
        let (indent, words) = split_indent(text);
        let next = split_count(words)
            .filter(|&(number, _)| indent == 2 && number == self.listed.len() as u64 + 1);
        let title = if let Some(title) = next.and_then(|(_, rest)| rest.strip_prefix(") ")) {
            self.listed.push(Vec::new());
            title
        } else if self.title_continues && indent > 5 {
            words
        } else {
            self.title_continues &= indent == 0;
            if let Some(pending) = count_of(words, " pending").filter(|_| total.skipped == 0) {
                *total += Totals { tests: pending, failed: 0, skipped: pending };
            } else if let Some(failed) = count_of(words, " failing").filter(|_| total.failed == 0) {
                *total += Totals { tests: failed, failed, skipped: 0 };
            } else {
                // Anything indented may be the next run's tree.
                return (self.listed.len() as u64) < total.failed || indent < 2;
            }
            return true;
        };
        let last = title.strip_suffix(':');
        self.title_continues = last.is_none();
        self.listed
            .last_mut()
            .into_iter()
            .for_each(|titles| titles.push(last.unwrap_or(title).to_owned()));
        true
    }

    fn report_if_closed(&mut self, out: &mut Extraction) {
        if self.closing.is_some() {
            self.report(out);
        }
    }

    fn report(&mut self, out: &mut Extraction) {
        let fresh = Self { was_mentioned: self.was_mentioned, ..Self::default() };
        let mut run = std::mem::replace(self, fresh);
        match run.closing {
            Some((total, line)) => run.fit_to(total, line, out),
            None if run.has_begun => {
                out.cut_off("Mocha");
                let is_first = |entry: &Entry| {
                    entry.number == Some(1)
                        || entry.result.verdict == Verdict::Passed && !entry.result.suite.is_empty()
                };
                run.entries.drain(..run.entries.iter().position(is_first).unwrap_or(0));
            }
            None => return,
        }
        let passed = run.entries.iter().filter(|entry| entry.result.verdict == Verdict::Passed);
        let partial =
            run.closing.is_some_and(|(total, _)| !names_nearly_all(passed.count() as u64, total));
        let mut results = Vec::new();
        for Entry { result, line, .. } in run.entries {
            match result.case.as_deref().filter(|title| result.failures > 0 && is_hook(title)) {
                Some(hook) => out.suite_failure(
                    line,
                    format!("{} {hook} failed", result.suite).trim_start().to_owned(),
                ),
                None => results.push(TestResult { partial, ..result }),
            }
        }
        out.add_run(FORMAT.name, results, run.closing);
    }

    /// Keeps the last entries that the total has room for, and names the failures as the list does.
    fn fit_to(&mut self, total: Totals, line: u64, out: &mut Extraction) {
        let (mut passes, mut skips, mut failures) = (total.passed(), total.skipped, total.failed);
        let take = |left: &mut u64| left.checked_sub(1).map(|fewer| *left = fewer).is_some();
        let mut kept = VecDeque::new();
        for mut entry in self.entries.drain(..).rev() {
            let has_room = match entry.number {
                Some(number) if (1..=failures).contains(&number) => {
                    let titles = self.listed.get_mut(number as usize - 1).map(std::mem::take);
                    // Before 4.0 the list has all of a test's titles on one line.
                    if let Some(titles) = titles.filter(|titles| titles.len() > 1) {
                        entry.result = failure(&titles);
                    }
                    failures = number - 1;
                    true
                }
                Some(_) => false,
                None if entry.result.verdict == Verdict::Passed => take(&mut passes),
                None => take(&mut skips),
            };
            if has_room {
                kept.push_front(entry);
            } else if entry.result.verdict == Verdict::Passed
                && self.has_begun
                && !entry.result.suite.is_empty()
                && kept.front().is_some_and(|next: &Entry| next.result.suite == entry.result.suite)
            {
                let message =
                    "more tests are ticked than Mocha counts, so some may be output".to_owned();
                out.diagnose(DiagnosticKind::Unclear, Some(entry.line), message);
                self.has_begun = false;
            }
        }
        let unseen = self.listed.iter().filter(|titles| !titles.is_empty());
        kept.extend(unseen.map(|titles| Entry { result: failure(titles), number: None, line }));
        self.entries = kept;
    }
}

fn failure(titles: &[String]) -> TestResult {
    let (title, suites) = titles.split_last().map_or(("", titles), |(last, rest)| (last, rest));
    TestResult::of_case(&suites.join(" "), title, Verdict::Failed, Granularity::Case)
}

/// A hook's failure is counted and listed as a test's is.
fn is_hook(title: &str) -> bool {
    ["\"before all", "\"before each", "\"after all", "\"after each"]
        .iter()
        .any(|kind| title.cut(kind).is_some_and(|(_, rest)| rest.starts_with("\" hook")))
}

/// The count in `7 passing (161ms)` or `1 pending`, after any tool's prefix.
fn count_of(text: &str, word: &str) -> Option<u64> {
    let before = match text.strip_suffix(')') {
        Some(rest) => {
            rest.cut_last(word).filter(|(_, took)| super::words::seconds(took).is_some())?.0
        }
        None => text.strip_suffix(word).filter(|_| !word.ends_with('('))?,
    };
    let prefix = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let count = split_count(&before[prefix.len()..])?.0;
    (prefix.is_empty() || prefix.ends_with("  ")).then_some(count)
}
