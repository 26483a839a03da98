//! `go test`, as text or with `-json`. A test's suite is its package, and subtests are tests.

mod gotestsum;
mod json;
mod repeats;
mod text;

pub(super) use json::FORMAT as JSON;
pub(super) use repeats::has_count;
pub(super) use text::FORMAT as TEXT;

use super::roster::Roster;
use super::words::split_duration;
use crate::log::Output;
use crate::log::outline::heading;
use crate::{DiagnosticKind, Granularity, TestResult, Verdict};

/// One package's tests.
#[derive(Default)]
struct Package {
    tests: Roster,
    /// Without -v, only failures are named.
    is_verbose: bool,
    /// The line of a panic, after which the package's other tests never ran.
    panic: Option<u64>,
    /// The line on which `go test` says that a signal ended the test program.
    signal: Option<u64>,
    /// It panicked for lack of time, and is listing the tests to blame.
    lists_overdue: bool,
}

/// How a package ended.
struct End {
    verdict: Verdict,
    seconds: Option<f64>,
    was_built: bool,
    line: u64,
}

impl Package {
    /// Reads what the test program printed itself.
    fn read_output(&mut self, text: &str, line: u64) {
        if text.starts_with("panic: ") || text.starts_with("fatal error: ") {
            self.panic.get_or_insert(line);
        } else if text.starts_with("signal: ") {
            self.signal = Some(line);
        } else if text.trim_start() == "running tests:" {
            self.lists_overdue = self.panic.is_some();
        } else if self.lists_overdue {
            let (name, seconds) = split_duration(text.trim_start());
            self.lists_overdue = !text.starts_with("goroutine ");
            if seconds.is_some() && text.starts_with('\t') && !name.contains(' ') {
                self.tests.end(name, Verdict::Failed, line).seconds = seconds;
            }
        }
    }

    fn report(mut self, format: &'static str, name: &str, end: Option<End>, out: &mut Output) {
        let failed = end.as_ref().filter(|end| end.verdict == Verdict::Failed);
        match (failed, self.panic) {
            (Some(End { was_built: false, line, .. }), _) => {
                out.note_format(format);
                return out.suite_failure(*line, format!("{name} could not be built"));
            }
            (Some(_), Some(line)) => {
                let message = format!("the tests of {name} ended in a panic");
                out.diagnose(DiagnosticKind::Crashed, Some(line), message);
            }
            _ => {}
        }
        if let Some(line) = failed.and(self.signal) {
            out.interrupted("go test", line);
        }
        if let Some(end) = failed.filter(|_| self.tests.count(Verdict::Failed) == 0) {
            out.suite_failure(end.line, format!("{name} failed, and names no failed test"));
        }
        self.tests.seconds = end.as_ref().and_then(|end| end.seconds);
        match end {
            Some(End { verdict: Verdict::Skipped, .. }) => out.note_format(format),
            Some(End { verdict, seconds, .. }) if !self.is_verbose => {
                let cases = self.tests.tests.into_iter().map(|test| test.name).collect();
                let result =
                    TestResult::of_uncounted_suite(name, verdict == Verdict::Failed, cases);
                out.add_uncounted(format, TestResult { seconds, ..result });
            }
            _ => {
                let first = out.results.len();
                self.tests.report(format, None, out, |case, verdict| {
                    TestResult::of_case(
                        heading(name),
                        without_processors(case),
                        verdict,
                        Granularity::Case,
                    )
                });
                repeats::fold(first, out.has_go_count, out);
            }
        }
    }
}

/// Up to Go 1.4, `TestAdds-2` is `TestAdds` on two processors.
fn without_processors(name: &str) -> &str {
    match name.rsplit_once('-') {
        Some((function, _)) if !function.contains('/') => function,
        _ => name,
    }
}
