//! Mocha. Its default reporter prints a tree of every test; the others, the same totals and list
//! of failures. A test's suite is the titles above it, joined by spaces, as in Mocha's XML.
//!
//! Nothing opens a run, and many tools print ticks. So what looks like the tree is kept until a
//! total says how much of it was Mocha's.
//!
//! A run that a test starts prints its tree and total in the middle of the outer tree. That shows
//! only afterwards, when the next test stands under no heading. The outer tree then goes on, and its
//! total takes the inner run back.

mod closing;

use std::collections::VecDeque;

use closing::Closing;

use super::nested_runs::Start;
use super::outline::{self, Outline};
use super::roster::names_its_passes;
use super::words::{self, Cut, split_duration, split_indent, split_numbered};
use super::{Attention, Cue, Format, Line, Output, Parser};
use crate::{DiagnosticKind, Granularity, TestResult, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "mocha",
    runner: "mocha",
    // The tree, the total, and the commands that npm, Yarn and the services echo.
    cues: &[
        Cue::Indented,
        Cue::Ends("s)"),
        Cue::Ends("m)"),
        Cue::Starts("> "),
        Cue::Starts("$ "),
        Cue::Starts("Run "),
    ],
    parser: || Box::<Mocha>::default(),
};

/// The latest so many entries are kept.
const MAX_ENTRIES: usize = 100_000;
/// What Karma, Jasmine, tap-spec, Node and Vitest print after such a tree.
const OTHER_TOTALS: &[&str] =
    &["SUMMARY:", "TOTAL: ", "Executed ", "total:  ", "ℹ tests ", "Tests:  ", "Test Files "];

#[derive(Default)]
struct Mocha {
    outline: Outline,
    entries: VecDeque<Entry>,
    /// A test under a heading has passed.
    has_begun: bool,
    was_mentioned: bool,
    /// A blank line, which precedes each outermost suite, has come since the tree's last line.
    has_gap: bool,
    closing: Option<Closing>,
    /// The headings that were open before the last outermost line, until an entry takes them.
    left_outline: Option<Outline>,
    /// The tree that the last run broke into, if it was a test's own.
    outer: Option<OuterTree>,
    /// Where the runs were added that this tree went on after.
    inner_runs: Option<Start>,
}

/// A tree as it stood when another run began.
struct OuterTree {
    outline: Outline,
    entries: VecDeque<Entry>,
    inner_runs: Start,
}

struct Entry {
    result: TestResult,
    /// A failure's number in the closing list.
    number: Option<u64>,
    line: u64,
    /// For an entry that could be a run's first, the headings that were open before that run.
    left_outline: Option<Outline>,
}

impl Parser for Mocha {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Attention {
        let (indent, words) = split_indent(line.text);
        let next_closing = Closing::begin(words, line.number);
        if next_closing.is_none() && self.closing.as_mut().is_some_and(|closing| closing.line(line))
        {
            return Attention::EveryLine;
        }
        if self.closing.is_some() {
            self.report(out);
        }
        self.has_gap |= line.after_blank;
        if let Some(closing) = &next_closing {
            // This cannot wait until the run is added, since other runners may add theirs first.
            let fits_tree = closing.total.tests <= self.entries.len() as u64;
            self.inner_runs.take_if(|start| fits_tree && start.take_back(FORMAT.name, out));
            self.closing = next_closing;
        } else if self.has_begun && is_other_total(words) {
            *self = Self::default();
        } else if indent >= 2 && indent.is_multiple_of(2) {
            self.read_tree(indent / 2 - 1, words, line.number);
        } else if self.has_begun
            && let Some(at) = ["  ✓ ", "  ✔ ", "  √ "].iter().find_map(|tick| words.find(tick))
        {
            // Output with no line feed hides where the indentation starts.
            let indent = at + 2 - words[..at].trim_end_matches(' ').len();
            self.read_tree(indent / 2 - 1, &words[at + 2..], line.number);
        } else {
            self.was_mentioned = self.was_mentioned || words.contains("mocha");
        }
        Attention::every_line_if(self.has_begun || self.closing.is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        // The log may end between `7 passing` and `1 failing`.
        let shows_failure = self.entries.iter().any(Entry::is_first_failure);
        self.closing
            .take_if(|closing| closing.total.failed == 0 && shows_failure && self.has_begun);
        self.report(out);
    }

    fn end_step(&mut self, out: &mut Output) -> bool {
        // The log goes on, so a tree with no total may be any tool's.
        self.has_begun &= self.was_mentioned;
        self.report(out);
        true
    }
}

impl Entry {
    fn is_first_failure(&self) -> bool {
        self.number == Some(1) && !self.result.suite.is_empty()
    }

    fn is_pass_in_suite(&self) -> bool {
        self.result.verdict == Verdict::Passed && !self.result.suite.is_empty()
    }
}

impl Mocha {
    fn read_tree(&mut self, depth: usize, text: &str, line: u64) {
        let numbered = split_numbered(text);
        let ticked = || ["✓ ", "✔ ", "√ "].iter().find_map(|tick| text.strip_prefix(tick));
        let (verdict, title) = if let Some((_, title)) = numbered {
            (Verdict::Failed, title)
        } else if let Some(title) = ticked() {
            (Verdict::Passed, title)
        } else if let Some(title) = text.strip_prefix("- ") {
            (Verdict::Skipped, title)
        } else {
            let fits = depth > 0 || self.has_gap || !self.has_begun || self.outline.depth() == 0;
            // Early versions print a test's title as it starts, and then overwrite it.
            if fits
                && depth <= self.outline.depth()
                && !outline::is_output(text)
                && !text.starts_with('◦')
            {
                if depth == 0 {
                    self.left_outline = Some(self.outline.clone());
                }
                self.outline.enter(depth, text);
                self.has_gap = false;
            }
            return;
        };
        // Cypress's closing table has ticks, too.
        if title.starts_with(' ') && title.contains("    ") {
            return;
        }
        if verdict != Verdict::Skipped {
            self.resume_outer_tree(depth);
        }
        let left_outline =
            self.left_outline.take().or_else(|| (depth == 0).then(|| self.outline.clone()));
        let suite = self.outline.above(depth);
        let (title, seconds) = split_milliseconds(title);
        let result = TestResult::of_case(suite, title, verdict, Granularity::Case);
        let number = numbered.map(|(number, _)| number);
        let entry = Entry { result: TestResult { seconds, ..result }, number, line, left_outline };
        self.has_begun |= entry.is_pass_in_suite();
        if self.entries.len() == MAX_ENTRIES {
            self.entries.pop_front();
        }
        self.entries.push_back(entry);
        self.has_gap = false;
    }

    /// Goes on with the outer tree, if a test at this depth has no heading but that tree's.
    fn resume_outer_tree(&mut self, depth: usize) {
        let has_heading = self.outline.depth() > 0;
        let fits =
            |outer: &mut OuterTree| !has_heading && (1..=outer.outline.depth()).contains(&depth);
        if let Some(outer) = self.outer.take_if(fits) {
            self.outline = outer.outline;
            self.entries = outer.entries;
            self.inner_runs = Some(outer.inner_runs);
        }
    }

    fn report(&mut self, out: &mut Output) {
        let next = Self { was_mentioned: self.was_mentioned, ..Self::default() };
        let Self { mut entries, closing, has_begun, outer, inner_runs, .. } =
            std::mem::replace(self, next);
        let total = closing.as_ref().map(|closing| (closing.total, closing.line));
        match closing {
            Some(closing) => {
                let start = inner_runs.unwrap_or_else(|| Start::here(out));
                let (own, earlier) = fit(entries, closing, out);
                // A test can start several runs, of which only the first breaks into the tree.
                self.outer = own
                    .front()
                    .and_then(|first| first.left_outline.clone())
                    .filter(|outline| outline.depth() > 0)
                    .map(|outline| OuterTree { outline, entries: earlier, inner_runs: start })
                    .or(outer);
                entries = own;
            }
            None if has_begun => {
                out.cut_off("Mocha");
                let is_own = |entry: &Entry| entry.is_first_failure() || entry.is_pass_in_suite();
                entries.drain(..entries.iter().position(is_own).unwrap_or(0));
            }
            None => return,
        }
        let passed = entries.iter().filter(|entry| entry.result.verdict == Verdict::Passed).count();
        let partial = total.is_some_and(|(total, _)| !names_its_passes(passed as u64, total));
        let mut results = Vec::new();
        for Entry { result, line, .. } in entries {
            match result.case.as_deref().filter(|title| result.failures > 0 && is_hook(title)) {
                Some(hook) => {
                    let message = format!("{} {hook} failed", result.suite);
                    out.suite_failure(line, message.trim_start().to_owned());
                }
                None => results.push(TestResult { partial, ..result }),
            }
        }
        out.add_run(FORMAT.name, results, total);
    }
}

/// The last entries that the total has room for, with the failures named as the list names them.
/// Also returns the entries before those.
fn fit(
    entries: VecDeque<Entry>,
    closing: Closing,
    out: &mut Output,
) -> (VecDeque<Entry>, VecDeque<Entry>) {
    let Closing { total, line, mut listed, .. } = closing;
    let mut passes = total.passed();
    let mut skips = total.skipped;
    let mut failures = total.failed;
    let take = |left: &mut u64| left.checked_sub(1).map(|fewer| *left = fewer).is_some();
    let mut kept = VecDeque::<Entry>::new();
    let mut spare_tick = None;
    let mut earlier = VecDeque::new();
    for mut entry in entries.into_iter().rev() {
        let has_room = match entry.number {
            Some(number) if (1..=failures).contains(&number) => {
                // Before 4.0 the list has all of a test's titles on one line. So has the list
                // reporter for the tests that pass.
                let is_flat = entry.result.suite.is_empty();
                let titles = listed.get_mut(number as usize - 1).map(std::mem::take);
                if let Some(titles) = titles.filter(|titles| {
                    titles.len() > 1 && !(is_flat && entry.result.case == Some(titles.join(" ")))
                }) {
                    entry.result = closing::failure(&titles);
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
            earlier.clear();
            continue;
        }
        if entry.is_pass_in_suite()
            && kept.front().is_some_and(|next| next.result.suite == entry.result.suite)
        {
            spare_tick = Some(entry.line);
        }
        earlier.push_front(entry);
    }
    if spare_tick.is_some() {
        let message = "more tests are ticked than Mocha counts, so some may be output".to_owned();
        out.diagnose(DiagnosticKind::Unclear, spare_tick, message);
    }
    let unseen = listed.iter().filter(|titles| !titles.is_empty());
    kept.extend(unseen.map(|titles| Entry {
        result: closing::failure(titles),
        number: None,
        line,
        left_outline: None,
    }));
    (kept, earlier)
}

/// Only slow tests are timed, as `adds (151ms)`. The list reporter times all, as `adds: 8ms`.
fn split_milliseconds(title: &str) -> (&str, Option<f64>) {
    let listed = title.cut_last(": ").filter(|_| title.ends_with("ms"));
    match listed.map(|(name, took)| (name, words::seconds(took))) {
        Some(timed @ (_, Some(_))) => timed,
        _ if title.ends_with("ms)") => split_duration(title),
        _ => (title, None),
    }
}

fn is_other_total(text: &str) -> bool {
    OTHER_TOTALS.iter().any(|start| text.starts_with(start)) || text.contains("): Executed ")
}

/// A hook's failure is counted and listed as a test's is.
fn is_hook(title: &str) -> bool {
    let kinds = ["before all", "before each", "after all", "after each"];
    title.cut("\" hook").is_some_and(|(before, _)| kinds.iter().any(|kind| before.ends_with(kind)))
}
