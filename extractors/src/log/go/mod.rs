//! Parses the output of `go test`. A test's suite is its package, and subtests count as tests.
//!
//! `text` and `json` read the two output formats, and both collect each package's tests in a
//! [`Package`]. `gotestsum` reads the lines that this wrapper adds, and `repeated_names` merges the
//! executions of a test under `-count` or `-cpu`.

mod gotestsum;
mod json;
mod repeated_names;
mod test_log;
mod text;

pub(super) use json::FORMAT as JSON;
pub(super) use repeated_names::has_count;
pub(super) use text::FORMAT as TEXT;

use super::TestList;
use super::text_parsing::split_duration;
use crate::log::Output;
use crate::log::suite_headings::{MAX_TITLE_BYTES, truncate_name};
use crate::{DiagnosticKind, FailureKind, Granularity, TestResult, Verdict};

const TEXT_FORMAT_NAME: &str = "go";
const JSON_FORMAT_NAME: &str = "go-json";

/// The tests of one Go package, while its output is being read.
#[derive(Default)]
struct Package {
    tests: TestList,
    /// Whether `-v` is in effect. Without it, only failures are named.
    is_verbose: bool,
    /// The line of a panic, after which the package's other tests never ran.
    panic: Option<u64>,
    /// The line on which `go test` says that a signal ended the test program.
    signal: Option<u64>,
    /// Whether the package timed out, and its panic is listing the tests that were still running.
    lists_timed_out: bool,
    /// The name of the test that is printing, or empty.
    printing: String,
}

/// How a Go package's tests ended, from the line that closes the package.
struct PackageEnd {
    verdict: Verdict,
    seconds: Option<f64>,
    was_built: bool,
    line: u64,
}

impl Package {
    /// Reads a line that a Go test program printed itself, and records any panic, fatal signal or
    /// timed-out test that it shows.
    fn read_output(&mut self, text: &str, line: u64) {
        if text.starts_with("panic: ") || text.starts_with("fatal error: ") {
            // The panic of another goroutine is not the test's own.
            let is_own = text.contains(" [recovered") && self.panic.is_none();
            if is_own && let Some(test) = self.tests.find(&self.printing) {
                test.failure.insert(Box::default()).line(text);
            }
            self.panic.get_or_insert(line);
        } else if text.starts_with("signal: ") {
            self.signal = Some(line);
        } else if text.trim_start() == "running tests:" {
            self.lists_timed_out = self.panic.is_some();
        } else if self.lists_timed_out {
            let (name, seconds) = split_duration(text.trim_start());
            self.lists_timed_out = !text.starts_with("goroutine ");
            if seconds.is_some() && text.starts_with('\t') && !name.contains(' ') {
                let test = self.tests.end(name, Verdict::Failed, line);
                test.seconds = seconds;
                test.failure.insert(Box::default()).set_kind(FailureKind::Timeout);
            }
        } else if self.is_log(text)
            && let Some(test) = self.tests.find(&self.printing)
        {
            test_log::read(&mut test.failure, text);
        }
    }

    /// Returns whether a line belongs to the log of the test that is printing.
    fn is_log(&self, text: &str) -> bool {
        // A name is looked up for each line, so a very long one would take quadratic time.
        (1..MAX_TITLE_BYTES).contains(&self.printing.len())
            && self.panic.is_none()
            && test_log::is_log(text)
    }

    /// Records a test's verdict, and drops its log unless it failed.
    fn end_test(&mut self, name: &str, verdict: Verdict, seconds: Option<f64>, line: u64) {
        let test = self.tests.end(name, verdict, line);
        test.seconds = seconds;
        self.printing.clear();
        if verdict == Verdict::Failed {
            // Without `-v`, and before Go 1.14, the log follows the verdict.
            self.printing.push_str(name);
        } else {
            test.failure = None;
        }
    }

    /// Adds the package's results to the output. `end` is `None` if no line closed the package.
    fn emit(mut self, format: &'static str, name: &str, end: Option<PackageEnd>, out: &mut Output) {
        let failed = end.as_ref().filter(|end| end.verdict == Verdict::Failed);
        match (failed, self.panic) {
            (Some(PackageEnd { was_built: false, line, .. }), _) => {
                out.note_format(format);
                return out.suite_failure(*line, &format!("{name} could not be built"));
            }
            (Some(_), Some(line)) => {
                let message = format!("the tests of {name} ended in a panic");
                out.diagnose(DiagnosticKind::Crashed, Some(line), &message);
            }
            _ => {}
        }
        if let Some(line) = failed.and(self.signal) {
            out.interrupted("go test", line);
        }
        if let Some(end) = failed.filter(|_| self.tests.count(Verdict::Failed) == 0) {
            out.suite_failure(end.line, &format!("{name} failed, and names no failed test"));
        }
        self.tests.seconds = end.as_ref().and_then(|end| end.seconds);
        match end {
            Some(PackageEnd { verdict: Verdict::Skipped, .. }) => out.note_format(format),
            Some(PackageEnd { verdict, seconds, .. }) if !self.is_verbose => {
                let cases = self.tests.iter().map(|test| test.name.clone()).collect();
                let mut result =
                    TestResult::of_uncounted_suite(name, verdict == Verdict::Failed, cases);
                for test in self.tests.iter() {
                    test.failure.iter().for_each(|text| text.add_to(&mut result, Some(&test.name)));
                }
                out.add_uncounted(format, TestResult { seconds, ..result });
            }
            _ => {
                let first = out.results.len();
                self.tests.emit(format, None, out, |case, verdict| {
                    let case = without_processors(case);
                    TestResult::of_case(truncate_name(name), case, verdict, Granularity::Case)
                });
                repeated_names::merge(first, out.has_go_count, out);
            }
        }
    }
}

/// Parses the word with which Go and gotestsum print a test's verdict.
fn verdict_of(word: &str) -> Option<Verdict> {
    match word {
        "PASS" => Some(Verdict::Passed),
        "FAIL" => Some(Verdict::Failed),
        "SKIP" => Some(Verdict::Skipped),
        _ => None,
    }
}

/// Strips the processor count from a test's name. Up to Go 1.4, `TestAdds-2` is `TestAdds` on two
/// processors.
fn without_processors(name: &str) -> &str {
    match name.rsplit_once('-') {
        Some((function, _)) if !function.contains('/') => function,
        _ => name,
    }
}
