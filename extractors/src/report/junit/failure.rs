//! Reads why a JUnit `testcase` failed.

use super::detect_reporter::Reporter;
use super::testcase::CTEST_COULD_NOT_START;
use crate::FailureKind;
use crate::report::{Element, FailureParts, ctest};

/// The starts of pytest's messages for an error outside a test, in its present and former wording.
const PYTEST_SETUP: &[&str] = &[
    "failed on setup",
    "failed on teardown",
    "collection failure",
    "test setup failure",
    "test teardown failure",
];

/// The first failure of a case, which for a flaky one is that of its first attempt.
#[derive(Default)]
pub(super) struct CaseFailure {
    parts: Option<Box<FailureParts>>,
    /// Whether the failure's element has not ended.
    is_open: bool,
}

impl CaseFailure {
    /// Reads the start tag of an element inside the case.
    pub(super) fn open(&mut self, element: &Element<'_>, reporter: Reporter) {
        if self.parts.is_none() && is_failure(element.name) {
            self.parts = Some(Box::new(start(element, reporter)));
            self.is_open = true;
        } else if element.name == "skipped" && element.has("message", CTEST_COULD_NOT_START) {
            let message = element.get("message").unwrap_or_default();
            let parts = FailureParts::stated(FailureKind::Setup).with_text(message, "");
            self.parts = Some(Box::new(parts));
        }
    }

    /// Returns whether the element of this name, which is open, may hold the stack trace. Surefire
    /// gives that of a flaky test an element of its own.
    pub(super) fn has_trace_in(&self, name: &str) -> bool {
        self.is_open && (is_failure(name) || name == "stackTrace")
    }

    /// Reads the end of an element inside the case.
    pub(super) fn close(&mut self, name: &str, text: &str) {
        if self.has_trace_in(name)
            && let Some(parts) = &mut self.parts
        {
            parts.trace += text;
            self.is_open = !is_failure(name);
        }
    }

    /// Returns the failure, if the case has one.
    pub(super) fn finish(self) -> Option<Box<FailureParts>> {
        self.parts
    }
}

fn is_failure(name: &str) -> bool {
    matches!(name, "failure" | "error" | "flakyFailure" | "flakyError")
}

/// Starts a failure from its element's attributes.
fn start(element: &Element<'_>, reporter: Reporter) -> FailureParts {
    let message = element.get("message").unwrap_or_default();
    if let Some(parts) = ctest::failure(message) {
        return parts;
    }
    let is_pytest = reporter == Reporter::Pytest;
    let parts = match element.name {
        _ if is_pytest && message.contains("crashed while running") => {
            FailureParts::stated(FailureKind::Crash)
        }
        "error" if PYTEST_SETUP.iter().any(|start| message.starts_with(start)) => {
            FailureParts::stated(FailureKind::Setup)
        }
        "error" | "flakyError" => FailureParts::hinted(FailureKind::Error),
        // Most other reporters write `failure` whatever the cause.
        _ if matches!(reporter, Reporter::Surefire | Reporter::Unittest) => {
            FailureParts::hinted(FailureKind::Assertion)
        }
        _ => FailureParts::default(),
    };
    // gotestsum, CTest and others give every failure this message.
    let mut parts = parts.with_text(if message == "Failed" { "" } else { message }, "");
    parts.set_type(element.get("type"));
    parts
}
