//! Parses Mocha's output. Its default reporter prints a tree of every test; the others print only
//! the same totals and list of failures. A test's suite is the titles above it, joined by spaces,
//! as in Mocha's XML.
//!
//! No line opens a run, and many tools print ticks. So whatever looks like the tree is kept until a
//! total says how much of it was Mocha's.
//!
//! A run that a test starts prints its tree and total in the middle of the outer tree. That shows
//! only afterwards, when the next test has no heading. The outer tree then resumes, and its total
//! discards the inner run.

mod summary;

use std::collections::VecDeque;

use summary::Summary;

use super::parser_output::RunStart;
use super::result_collector::names_most_passes;
use super::suite_headings::{self, HeadingStack};
use super::text_parsing::{FastSplit, parse_seconds, split_duration, split_indent, split_numbered};
use super::{Format, Interest, Line, Output, Parser, Trigger};
use crate::{DiagnosticKind, Granularity, TestResult, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "mocha",
    runner: "mocha",
    // The tree, the total, and the commands that npm, Yarn and the services echo.
    triggers: &[
        Trigger::Indented,
        Trigger::Suffix(&["s)", "m)"]),
        Trigger::Prefix(&["> ", "$ ", "Run "]),
    ],
    parser: || Box::<Mocha>::default(),
};

/// The most lines that look like Mocha tests that are buffered until a total is printed. Older ones
/// are dropped.
const MAX_ENTRIES: usize = 100_000;
/// The starts of the total lines of Karma, Jasmine, tap-spec, Node and Vitest. These print a tree
/// of tests like Mocha's, so such a line shows that the tree above it was not Mocha's.
const OTHER_TOTALS: &[&str] =
    &["SUMMARY:", "TOTAL: ", "Executed ", "total:  ", "ℹ tests ", "Tests:  ", "Test Files "];

#[derive(Default)]
struct Mocha {
    headings: HeadingStack,
    entries: VecDeque<Entry>,
    /// Whether a test under a heading has passed, which shows that a tree has begun.
    has_begun: bool,
    /// Whether the command's output has mentioned `mocha`.
    was_mentioned: bool,
    /// Whether a blank line, which precedes each outermost suite, has come since the tree's last
    /// line.
    has_gap: bool,
    summary: Option<Summary>,
    /// The suite headings that were open before the latest top-level heading, which may begin a run
    /// that a test started. They are moved into the next test's `Entry`.
    outer_headings: Option<HeadingStack>,
    /// The tree of tests that was being printed when the last Mocha run began. It is resumed if one
    /// of its tests turns out to have started that run.
    outer: Option<OuterTree>,
    /// The state of the log's results before the Mocha runs that this run's own tests started. It
    /// is kept so that those runs can be discarded when this run prints its total.
    inner_runs: Option<RunStart>,
}

/// The headings and tests that a Mocha run had printed when one of its tests started another run.
struct OuterTree {
    headings: HeadingStack,
    entries: VecDeque<Entry>,
    inner_runs: RunStart,
}

/// A line of the tree that looks like a test.
struct Entry {
    result: TestResult,
    /// The number that Mocha gives a failed test, as in `1) adds`, both in the tree and in the
    /// final list of failures.
    number: Option<u64>,
    line: u64,
    /// The suite headings that were open before this test's Mocha run began, if the test could be
    /// the first of a run. Any such heading suggests that a test of an outer run started this one.
    outer_headings: Option<HeadingStack>,
}

impl Parser for Mocha {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let (indent, words) = split_indent(line.text);
        let next_summary = Summary::begin(words, line.number);
        if next_summary.is_none() && self.summary.as_mut().is_some_and(|summary| summary.line(line))
        {
            return Interest::AllLines;
        }
        if self.summary.is_some() {
            self.emit(out);
        }
        self.has_gap |= line.after_blank;
        if let Some(summary) = &next_summary {
            // This cannot wait until the run is emitted, since other runners may emit theirs first.
            let fits_tree = summary.total.tests <= self.entries.len() as u64;
            self.inner_runs
                .take_if(|start| fits_tree && out.discard_runs_since(*start, FORMAT.name));
            self.summary = next_summary;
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
        Interest::all_lines_if(self.has_begun || self.summary.is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        // The log may end between `7 passing` and `1 failing`.
        let shows_failure = self.entries.iter().any(Entry::is_first_failure);
        self.summary
            .take_if(|summary| summary.total.failed == 0 && shows_failure && self.has_begun);
        self.emit(out);
    }

    fn end_command(&mut self, out: &mut Output) -> bool {
        // The log continues, so a tree with no total may be any tool's.
        self.has_begun &= self.was_mentioned;
        self.emit(out);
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
            let fits = depth > 0 || self.has_gap || !self.has_begun || self.headings.depth() == 0;
            // Early versions print a test's title as it starts, and then overwrite it.
            if fits
                && depth <= self.headings.depth()
                && !suite_headings::is_output(text)
                && !text.starts_with('◦')
            {
                if depth == 0 {
                    self.outer_headings = Some(self.headings.clone());
                }
                self.headings.enter(depth, text);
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
        let outer_headings =
            self.outer_headings.take().or_else(|| (depth == 0).then(|| self.headings.clone()));
        let suite = self.headings.above(depth);
        let (title, seconds) = split_milliseconds(title);
        let result = TestResult::of_case(suite, title, verdict, Granularity::Case);
        let number = numbered.map(|(number, _)| number);
        let entry =
            Entry { result: TestResult { seconds, ..result }, number, line, outer_headings };
        self.has_begun |= entry.is_pass_in_suite();
        if self.entries.len() == MAX_ENTRIES {
            self.entries.pop_front();
        }
        self.entries.push_back(entry);
        self.has_gap = false;
    }

    /// Goes back to the tree of the Mocha run that a nested run interrupted, if a test at this
    /// `depth` has no heading in the current tree and does have one in that tree.
    fn resume_outer_tree(&mut self, depth: usize) {
        let has_heading = self.headings.depth() > 0;
        let fits =
            |outer: &mut OuterTree| !has_heading && (1..=outer.headings.depth()).contains(&depth);
        if let Some(outer) = self.outer.take_if(fits) {
            self.headings = outer.headings;
            self.entries = outer.entries;
            self.inner_runs = Some(outer.inner_runs);
        }
    }

    fn emit(&mut self, out: &mut Output) {
        let next = Self { was_mentioned: self.was_mentioned, ..Self::default() };
        let Self { mut entries, summary, has_begun, outer, inner_runs, .. } =
            std::mem::replace(self, next);
        let total = summary.as_ref().map(|summary| (summary.total, summary.line));
        match summary {
            Some(summary) => {
                let start = inner_runs.unwrap_or_else(|| out.run_start());
                let (own, earlier) = split_by_total(entries, summary, out);
                // A test can start several runs, of which only the first breaks into the tree.
                let headings = own.front().and_then(|first| first.outer_headings.clone());
                self.outer = headings
                    .filter(|headings| headings.depth() > 0)
                    .map(|headings| OuterTree { headings, entries: earlier, inner_runs: start })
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
        let partial = total.is_some_and(|(total, _)| !names_most_passes(passed as u64, total));
        let mut results = Vec::new();
        for Entry { result, line, .. } in entries {
            match result.case.as_deref().filter(|title| result.failures > 0 && is_hook(title)) {
                Some(hook) => {
                    let message = format!("{} {hook} failed", result.suite);
                    out.suite_failure(line, message.trim_start());
                }
                None => results.push(TestResult { partial, ..result }),
            }
        }
        out.add_run(FORMAT.name, results, total, None);
    }
}

/// Splits the lines that look like tests into the last ones, as many as Mocha's `summary` counts,
/// and the earlier ones, which are not from this run. Failed tests take their names from the
/// summary's list of failures.
fn split_by_total(
    entries: VecDeque<Entry>,
    summary: Summary,
    out: &mut Output,
) -> (VecDeque<Entry>, VecDeque<Entry>) {
    let Summary { total, line, mut listed, texts, .. } = summary;
    let mut passes = total.passed();
    let mut skips = total.skipped;
    let mut failures = total.failed;
    let take = |left: &mut u64| left.checked_sub(1).map(|fewer| *left = fewer).is_some();
    // A reporter that leaves out the passes prints no tree, so a numbered line is another tool's.
    let has_tree = passes == 0 || entries.iter().any(|it| it.result.verdict == Verdict::Passed);
    let mut kept = VecDeque::<Entry>::new();
    let mut spare_tick = None;
    let mut earlier = VecDeque::new();
    for mut entry in entries.into_iter().rev() {
        let has_room = match entry.number {
            Some(_) if !has_tree && entry.result.suite.is_empty() => false,
            Some(number) if (1..=failures).contains(&number) => {
                // Before Mocha 4.0, the list has all of a test's titles on one line, as the list
                // reporter has for passing tests.
                let is_flat = entry.result.suite.is_empty();
                let titles = listed.get_mut(number as usize - 1).map(std::mem::take);
                if let Some(titles) = titles.filter(|titles| {
                    titles.len() > 1 && !(is_flat && entry.result.case == Some(titles.join(" ")))
                }) {
                    entry.result = summary::failure(&titles);
                }
                if let Some(text) = texts.get(number as usize - 1) {
                    text.add_to(&mut entry.result, None);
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
        let message = "more lines have a check mark than Mocha counts passes, so some may be the tests' own output";
        out.diagnose(DiagnosticKind::Unclear, spare_tick, message);
    }
    for (titles, text) in listed.iter().zip(&texts).filter(|(titles, _)| !titles.is_empty()) {
        let mut result = summary::failure(titles);
        text.add_to(&mut result, None);
        kept.push_back(Entry { result, number: None, line, outer_headings: None });
    }
    (kept, earlier)
}

/// Splits a title from its duration. Only slow tests are timed, as `adds (151ms)`, but the list
/// reporter times all, as `adds: 8ms`.
fn split_milliseconds(title: &str) -> (&str, Option<f64>) {
    let listed = title.cut_last(": ").filter(|_| title.ends_with("ms"));
    match listed.map(|(name, duration)| (name, parse_seconds(duration))) {
        Some(timed @ (_, Some(_))) => timed,
        _ if title.ends_with("ms)") => split_duration(title),
        _ => (title, None),
    }
}

fn is_other_total(text: &str) -> bool {
    OTHER_TOTALS.iter().any(|start| text.starts_with(start)) || text.contains("): Executed ")
}

/// Returns whether a title is a hook's. Mocha counts and lists a hook's failure like a test's.
fn is_hook(title: &str) -> bool {
    let kinds = ["before all", "before each", "after all", "after each"];
    title.cut("\" hook").is_some_and(|(before, _)| kinds.iter().any(|kind| before.ends_with(kind)))
}
