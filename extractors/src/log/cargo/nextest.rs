//! Parses the output of cargo-nextest. Suites and cases are named as in its JUnit report.

use super::test_output;
use crate::log::text_parsing::{Counts, FastSplit, parse_seconds, split_count};
use crate::log::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::{FailureKind, Granularity, TestResult, Totals, Verdict};

pub(in crate::log) const FORMAT: Format = Format {
    name: "nextest",
    runner: "cargo",
    triggers: &[Trigger::Prefix(&["Starting ", "Summary ["])],
    parser: || Box::<Nextest>::default(),
};

#[derive(Default)]
struct Nextest {
    is_open: bool,
    tests: TestList,
    closing: ClosingTotal,
}

impl Parser for Nextest {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Interest {
        let text = text.trim_start();
        let opening = text.strip_prefix("Starting ").and_then(split_count);
        if opening.is_some_and(|(_, rest)| rest.starts_with(" test") && rest.contains(" across ")) {
            self.emit(out);
            self.is_open = true;
        } else if let Some(total) = total(text) {
            (self.is_open, self.closing) = (true, Some((total, number)));
            // After a failing total, the failures are printed again with their output, up to a
            // final error line.
            if total.failed == 0 {
                self.emit(out);
            }
        } else if self.closing.is_some() && text.starts_with("error: test run failed") {
            self.emit(out);
        } else if self.is_open && is_interruption(text) {
            out.interrupted("nextest", number);
        } else if self.is_open
            && self.read_status(text, number).is_none()
            && let Some(test) = self.tests.just_failed()
        {
            let failure = test.failure_text();
            if text == "failures:" || text.starts_with('─') || text.starts_with("Cancel") {
                failure.end();
            }
            test_output::read(failure, text);
        }
        if self.is_open { Interest::AllLinesExclusive } else { Interest::Triggers }
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.emit(out);
    }
}

impl Nextest {
    /// Reads a test's status line: `TRY 2 PASS [   0.005s] ( 7/11) shop::page flaky`.
    fn read_status(&mut self, text: &str, line: u64) -> Option<()> {
        let (status, rest) = text.cut(" [")?;
        let (duration, rest) = rest.cut("] ")?;
        let progress = rest.strip_prefix('(').and_then(|rest| rest.cut(") "));
        let name = progress.map_or(rest, |(_, name)| name).trim_start();
        let is_retry = status.starts_with("TRY ") || status.starts_with("FLAKY ");
        let verdict = match status.rsplit(' ').next()? {
            "PASS" | "LEAK" | "TMPASS" | "TIMEOUT-PASS" => Verdict::Passed,
            _ if status.starts_with("FLAKY ") => Verdict::Passed,
            "SKIP" => Verdict::Skipped,
            "FAIL" | "XFAIL" | "TIMEOUT" | "TMT" | "ABORT" | "ABRT" | "SEGV" => Verdict::Failed,
            "LKFAIL" | "LEAK-FAIL" | "FL+LK" => Verdict::Failed,
            _ if status.starts_with("SIG") || status.starts_with("FAIL + ") => Verdict::Failed,
            _ => return None,
        };
        let test = if is_retry || self.closing.is_some() {
            self.tests.merge_mention(name, verdict, line)
        } else {
            self.tests.add(name, Some(verdict), line)
        };
        match status.rsplit(' ').next()? {
            "TIMEOUT" | "TMT" => test.failure_text().set_kind(FailureKind::Timeout),
            word if word.starts_with("SIG") || matches!(word, "ABORT" | "ABRT" | "SEGV") => {
                test.failure_text().set_kind(FailureKind::Crash)
            }
            _ => {}
        }
        // nextest accepts a later attempt's pass.
        (test.verdict, test.flaky) = (Some(verdict), is_retry && verdict == Verdict::Passed);
        test.seconds = test.seconds.into_iter().chain(parse_seconds(duration)).reduce(f64::max);
        Some(())
    }

    fn emit(&mut self, out: &mut Output) {
        let Self { is_open: true, tests, closing } = std::mem::take(self) else { return };
        if closing.is_none() {
            out.cut_off("nextest");
        }
        tests.emit(FORMAT.name, closing, out, |name, verdict| {
            let (program, case) = name.split_once(' ').unwrap_or(("", name));
            TestResult::of_case(program, case.trim_start(), verdict, Granularity::Case)
        });
    }
}

/// Returns whether a line such as `Cancelling due to interrupt: 1 test still running` shows an
/// interruption. Stopping at a failure is not one.
fn is_interruption(text: &str) -> bool {
    let reason = text.strip_prefix("Cancelling due to ").or(text.strip_prefix("Canceling due to "));
    reason.is_some_and(|reason| !reason.starts_with("test failure"))
}

/// Parses nextest's total:
/// `Summary [ 0.155s] 11 tests run: 8 passed (1 flaky, 2 slow), 3 failed, 2 skipped`.
fn total(text: &str) -> Option<Totals> {
    let (_, counts) = text.strip_prefix("Summary [")?.cut(" run: ")?;
    let (passed, rest) = split_count(counts)?;
    let rest = rest.strip_prefix(" passed")?;
    let rest = rest.strip_prefix(" (").and_then(|r| r.split_once(')')).map_or(rest, |(_, r)| r);
    // A remark in brackets can follow a count's word.
    let rest = rest.trim_start_matches(',').replace(" (", ", 0 ");
    let counts = Counts::before_labels(&rest);
    let failed = counts.sum(&["failed", "exec failed", "timed out"]);
    let skipped = counts.sum(&["skipped"]);
    counts.has(&["skipped"]).then_some(Totals { tests: passed + failed + skipped, failed, skipped })
}
