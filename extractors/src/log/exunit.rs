//! Parses the output of Elixir's ExUnit, which prints each failure as it happens. A test's suite is
//! its module.

use super::text_parsing::{
    Counts, FastSplit, is_dotted_name, join_name, joined_case, split_count, split_indent,
    split_numbered,
};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::{FailureKind, Granularity, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "exunit",
    runner: "exunit",
    triggers: &[
        Trigger::Prefix(&["Running ExUnit with seed", "Finished in "]),
        Trigger::AfterNumber(&[") test ", ") doctest ", ") property ", ") feature "]),
    ],
    parser: || Box::<ExUnit>::default(),
};

/// The labels of the total's counts of tests.
const KINDS: &[&str] =
    &["test", "tests", "doctest", "doctests", "property", "properties", "feature", "features"];
/// The most lines between `Finished in` and the total, apart from a list of the slowest tests.
const MAX_GAP: u64 = 10;

#[derive(Default)]
struct ExUnit {
    is_open: bool,
    /// The name and line of what looks like a failure. The test's file must follow it.
    heading: Option<(String, u64)>,
    in_failure: bool,
    finished_at: Option<u64>,
    tests: TestList,
}

impl Parser for ExUnit {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let (indent, text) = split_indent(line.text);
        self.finished_at.take_if(|at| !self.is_open && line.number > *at + MAX_GAP);
        self.heading.take_if(|(_, at)| line.number > *at + MAX_GAP);
        if text.starts_with("Running ExUnit with seed") {
            self.is_open = true;
        } else if text.starts_with("Finished in ") {
            self.finished_at = Some(line.number);
            self.in_failure = false;
        } else if let Some(total) = self.finished_at.and_then(|_| total(line.text)) {
            self.emit(Some((total, line.number)), out);
        } else if let Some(name) = failed_test(text) {
            self.heading = Some((name, line.number));
        } else if let Some((file, _)) = text.cut(".exs:").filter(|_| self.heading.is_some()) {
            let (name, at) = self.heading.take().unwrap_or_default();
            let failure = self.tests.add(&name, Some(Verdict::Failed), at).failure_text();
            failure.set_file(&format!("{file}.exs"));
            failure.hint_kind(FailureKind::Assertion);
            self.is_open = true;
            self.in_failure = true;
        } else if self.in_failure && indent >= 5 {
            self.describe(text);
        }
        Interest::all_lines_if(self.is_open || self.heading.is_some() || self.finished_at.is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_open {
            out.cut_off("ExUnit");
            self.emit(None, out);
        }
    }
}

impl ExUnit {
    /// Reads a line of the last failure, whose message ends at the quoted code or the stack trace.
    fn describe(&mut self, text: &str) {
        self.in_failure = !text.starts_with("code: ") && text != "stacktrace:";
        let Some(test) = self.tests.last_mut().filter(|_| self.in_failure) else { return };
        let failure = test.failure_text();
        match text.strip_prefix("** (").and_then(|rest| rest.cut(") ")) {
            Some((exception, message)) => {
                let is_timeout = exception == "ExUnit.TimeoutError";
                failure.set_kind(if is_timeout {
                    FailureKind::Timeout
                } else {
                    FailureKind::Error
                });
                failure.line(&format!("{exception}: {message}"));
            }
            None => failure.line(text),
        }
    }

    fn emit(&mut self, closing: ClosingTotal, out: &mut Output) {
        std::mem::take(self).tests.emit(FORMAT.name, closing, out, joined_case(Granularity::Case));
    }
}

/// Returns the name of the test in `1) test adds (Shop.CartTest)`.
fn failed_test(text: &str) -> Option<String> {
    let (case, module) = split_numbered(text)?.1.strip_suffix(')')?.cut_last(" (")?;
    is_dotted_name(module).then(|| join_name(module, case))
}

/// Parses `2 doctests, 9 tests, 1 failure, 2 excluded`, or from Elixir 1.20,
/// `Result: 8/9 passed, 2 excluded`. An invalid test is one whose module's `setup_all` failed.
fn total(text: &str) -> Option<Totals> {
    if let Some(result) = text.strip_prefix("Result: ") {
        let (passed, rest) = split_count(result).filter(|(_, rest)| rest.contains(" passed"))?;
        let ran = rest.strip_prefix('/').and_then(split_count).map_or(passed, |(ran, _)| ran);
        let others = rest.rsplit(')').next().and_then(|end| end.cut(", ")).unwrap_or_default().1;
        let others = Counts::before_labels(others).totals(
            &["invalid", "skipped", "excluded"],
            &["invalid"],
            &["skipped", "excluded"],
        );
        let failed = ran.saturating_sub(passed) + others.failed;
        return Some(Totals { tests: ran + others.tests, failed, ..others });
    }
    // Excluded tests are in brackets where they are not among the counted ones.
    let counts = Counts::before_labels(text.cut(" (").map_or(text, |(counts, _)| counts));
    let is_own = counts.has(KINDS)
        && counts.has(&["failure", "failures"])
        && !counts.has(&["assertion", "assertions", "errors"]);
    is_own.then(|| {
        counts.totals(KINDS, &["failure", "failures", "invalid"], &["skipped", "excluded"])
    })
}
