//! Parses the spec reporter of Node's test runner, which names every test.

use foldhash::HashMap;

use super::subtests::Subtests;
use crate::Verdict::{self, Failed, Passed, Skipped};
use crate::log::text_parsing::{FastSplit, parse_seconds, split_indent, split_mark, unquote};
use crate::log::{Format, Interest, Line, Output, Parser, Trigger};
use crate::{Granularity, TestResult};

pub(in crate::log) const FORMAT: Format = Format {
    name: "node-spec",
    runner: "node",
    triggers: &[Trigger::Prefix(&["▶ ", "✔ ", "✖ ", "﹣ ", "⚠ "])],
    parser: || Box::<NodeSpec>::default(),
};

/// The marks of results. Before Node 20.15, a parent's has the arrow of its heading.
const MARKS: &[(char, Verdict)] =
    &[('✔', Passed), ('▶', Passed), ('✖', Failed), ('﹣', Skipped), ('⚠', Skipped)];
/// The most lines between the totals and the list of failures. A coverage table can come first.
const MAX_GAP: u64 = 2000;

/// A test's name and duration, by which the list of failures is matched with the tree.
type Key = (Option<String>, Option<u64>);

#[derive(Default)]
struct NodeSpec {
    /// Whether a result has had a duration in fractions of a microsecond, as only Node's have.
    is_sure: bool,
    has_heading: bool,
    tests: Subtests,
    /// The line of the totals.
    ended_at: Option<u64>,
    /// Once the failures are being listed, the indexes of those that have no error yet.
    /// Newer versions print errors only in that list.
    unexplained: Option<HashMap<Key, usize>>,
    /// The index of the leaf whose error is being printed.
    described: Option<usize>,
}

impl Parser for NodeSpec {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let (indent, text) = split_indent(line.text);
        if self.ended_at.is_some_and(|at| self.unexplained.is_none() && line.number > at + MAX_GAP)
        {
            self.emit(out);
        }
        if text == "✖ failing tests:" && self.ended_at.is_some() {
            self.start_list();
        } else if let Some(result) = parse_result(text) {
            self.read_result(indent, result, line, out);
        } else if text.starts_with("▶ ") {
            if self.ended_at.is_some() {
                self.emit(out);
            }
            self.has_heading = true;
            self.described = None;
        } else if text.starts_with("ℹ tests ") && self.is_sure {
            self.ended_at = Some(line.number);
            self.described = None;
        } else if let Some(index) = self.described.filter(|_| indent > 0) {
            // Node 20 prints a class after the type, and an error's fields after its last frame.
            let text = unquote(text).trim_end_matches(" {").replacen(" [Error]: ", ": ", 1);
            self.tests.leaves[index].failure.get_or_insert_default().line(&text);
        }
        // Mocha prints a similar tree.
        Interest::for_run(self.is_sure, self.is_sure && self.ended_at.is_none())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.emit(out);
    }
}

impl NodeSpec {
    fn start_list(&mut self) {
        let leaves = self.tests.leaves.iter().enumerate();
        let bare = leaves.filter(|(_, leaf)| leaf.result.failures > 0 && leaf.failure.is_none());
        self.unexplained
            .get_or_insert_with(|| bare.map(|(at, leaf)| (key(&leaf.result), at)).collect());
    }

    fn read_result(&mut self, indent: usize, result: TestResult, line: Line<'_>, out: &mut Output) {
        let is_precise = result.seconds.is_some_and(|seconds| {
            let hundredths = seconds * 1e5;
            (hundredths - hundredths.round()).abs() > 1e-5
        });
        if self.ended_at.is_some() {
            let is_listed = indent == 0 && line.text.starts_with(['✖', '⚠']);
            if let Some(unexplained) = self.unexplained.as_mut().filter(|_| is_listed) {
                self.described = unexplained.remove(&key(&result));
                return;
            }
            if !is_precise {
                return;
            }
            self.emit(out);
        }
        self.is_sure |= is_precise;
        // A test that never started has no duration.
        let is_unstarted = self.has_heading && indent > 0 && result.verdict != Passed;
        if self.is_sure && (result.seconds.is_some() || result.verdict != Passed) || is_unstarted {
            let is_failed = result.verdict == Failed;
            let is_leaf = self.tests.add(indent / 2, result, line.number);
            self.described = (is_leaf && is_failed).then(|| self.tests.leaves.len() - 1);
        }
    }

    fn emit(&mut self, out: &mut Output) {
        let Self { is_sure, tests, ended_at, .. } = std::mem::take(self);
        if is_sure {
            if ended_at.is_none() {
                out.cut_off("Node's test runner");
            }
            tests.emit(FORMAT.name, out);
        }
    }
}

fn key(result: &TestResult) -> Key {
    (result.case.clone(), result.seconds.map(f64::to_bits))
}

/// Parses `✔ adds (1.673768ms)`. The reason for a skipped or to-do test follows, after a `#`.
fn parse_result(text: &str) -> Option<TestResult> {
    let (verdict, rest) = split_mark(text, MARKS)?;
    let remarked = rest.cut("ms) # ").map(|(timed, _)| timed);
    let timed = remarked.or_else(|| rest.strip_suffix("ms)")).and_then(|rest| rest.cut_last(" ("));
    let seconds = timed.and_then(|(_, time)| parse_seconds(&format!("{time}ms")));
    let name = match timed.filter(|_| seconds.is_some()) {
        Some((name, _)) => name,
        None if verdict == Passed => return None,
        None => rest.strip_suffix(" # SKIP").unwrap_or(rest),
    };
    let verdict = if remarked.is_some() { Skipped } else { verdict };
    Some(TestResult { seconds, ..TestResult::of_case("", name, verdict, Granularity::Case) })
}
