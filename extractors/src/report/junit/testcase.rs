//! Reads one JUnit `testcase` element into one result.

use super::detect_reporter::Reporter;
use super::failure::CaseFailure;
use super::playwright_retries::OutputTail;
use super::suite::{Case, Skip, Suite};
use super::{assign_case_packages, case_names};
use crate::report::{Element, ReportBuilder};
use crate::{Granularity, TestResult, Verdict};

/// The reasons for which CTest fails a test but writes it as skipped.
pub(super) const CTEST_COULD_NOT_START: &[&str] =
    &["Unable to find executable", "Required Files Missing", "Fixture dependency failed"];

/// An estimate of the bytes that a test case takes, beyond its result, in the hash tables that
/// compare it with other cases. It counts towards the report's memory limit.
const TABLE_BYTES: usize = 160;

/// A `testcase` that has not ended.
#[derive(Default)]
pub(super) struct TestCase {
    class: String,
    name: String,
    package: Option<String>,
    duration: Option<String>,
    reporter: Reporter,
    failed: bool,
    /// The details that are kept after the case ends.
    details: Case,
    has_skipped_status: bool,
    skipped_elements: u64,
    /// Whether an earlier attempt failed.
    failed_before: bool,
    /// Whether Flank marked the test as passing in the end, so that its `failure` elements are
    /// earlier attempts.
    is_marked_flaky: bool,
    /// Whether Playwright's `test.fail()` applies. Such a test is written as passed when it fails.
    is_expected_to_fail: bool,
    /// The end of the text read so far in the case's current `system-out` element. It is kept only
    /// for Playwright, which lists the attachments of failed attempts there.
    output: Option<OutputTail>,
    failure: CaseFailure,
}

impl TestCase {
    /// Starts a case from its start tag. `enclosing` names the open suites, of which `suite` is the
    /// last.
    pub(super) fn new<'a>(
        element: &Element<'_>,
        suite: &Suite,
        enclosing: impl Iterator<Item = &'a str>,
    ) -> Self {
        let (class, name) = case_names::of_case(element, suite, enclosing);
        Self {
            class,
            name,
            package: element
                .get("file")
                .or(suite.file.as_deref())
                .map(assign_case_packages::of_file),
            // Old Bazel writes `duration`, in seconds.
            duration: element.get("time").or_else(|| element.get("duration")).map(str::to_owned),
            reporter: suite.reporter,
            failed: element.has("status", &["fail", "failed", "failure", "error"]),
            has_skipped_status: element.has("status", &["disabled", "notrun", "skipped"])
                || element.has("result", &["skipped"]),
            is_marked_flaky: element.has("flaky", &["true"]),
            ..Self::default()
        }
    }

    /// Reads the start tag of an element inside the case.
    pub(super) fn read_child(&mut self, element: &Element<'_>) {
        let message = element.get("message").unwrap_or_default();
        let is_playwright = self.reporter == Reporter::Playwright;
        self.failure.open(element, self.reporter);
        match element.name {
            "failure" | "error" if self.is_marked_flaky => {}
            "failure" => {
                self.failed = true;
                self.details.has_failure_element = true;
            }
            "error" => {
                self.failed = true;
                // The second is pytest's wording before version 6.
                self.details.has_teardown_error |=
                    message.starts_with("failed on teardown") || message == "test teardown failure";
            }
            "skipped" if element.has("message", CTEST_COULD_NOT_START) => self.failed = true,
            "skipped" => {
                self.skipped_elements += 1;
                self.details.skip = Some(if message.ends_with("!mayfail") {
                    Skip::MayFail
                } else if element.has("type", &["todo"]) {
                    Skip::Todo
                } else {
                    Skip::Plain
                });
            }
            "flakyFailure" | "flakyError" => self.failed_before = true,
            "property" if is_playwright => {
                self.is_expected_to_fail |= element.has("name", &["fail"])
            }
            "system-out" if is_playwright => self.output = Some(OutputTail::default()),
            _ => {}
        }
    }

    /// Returns whether an element inside the case has the stack trace of its failure.
    pub(super) fn wants_text_start(&self, element: &Element<'_>) -> bool {
        self.failure.has_trace_in(element.name)
    }

    /// Reads a piece of text inside the case. Only Playwright's output is kept.
    pub(super) fn read_text(&mut self, text: &[u8]) {
        if let Some(output) = &mut self.output {
            output.push(text);
        }
    }

    /// Handles the end of an element inside the case.
    pub(super) fn close_child(&mut self, name: &str, text: &str) {
        self.failure.close(name, text);
        self.failed_before |=
            self.output.take().is_some_and(|output| output.shows_failed_attempt());
    }

    fn verdict(&self) -> Verdict {
        // pytest skips a test once at most, so several skips are those of subtests.
        let skips_subtests = self.reporter == Reporter::Pytest && self.skipped_elements > 1;
        let is_skipped = self.details.skip.is_some() && !skips_subtests;
        if self.failed {
            Verdict::Failed
        } else if is_skipped || self.has_skipped_status || self.is_expected_to_fail {
            Verdict::Skipped
        } else {
            Verdict::Passed
        }
    }

    /// Adds the case's result to the report, and returns the details to keep.
    pub(super) fn add_to(self, report: &mut ReportBuilder) -> Case {
        let verdict = self.verdict();
        let index = report.results.len();
        let mut result = TestResult {
            suite: self.class,
            case: Some(self.name),
            package: self.package,
            flaky: (self.failed_before || self.is_marked_flaky) && verdict == Verdict::Passed,
            ..TestResult::of_case("", "", verdict, Granularity::Case)
        };
        self.failure.add_to(&mut result, self.reporter);
        report.add(result, self.duration.as_deref());
        report.count_bytes(size_of::<Case>() + TABLE_BYTES);
        Case { index, ..self.details }
    }
}
