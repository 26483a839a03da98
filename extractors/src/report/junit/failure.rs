//! Reads why a JUnit `testcase` failed.

use super::detect_reporter::Reporter;
use super::suite::name_of;
use super::testcase::CTEST_COULD_NOT_START;
use crate::report::{Element, FailureParts, ctest, is_packaged_class};
use crate::{FailureKind, TestResult};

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

    /// Adds the failure, if the case has one, to its result.
    pub(super) fn add_to(self, result: &mut TestResult, reporter: Reporter) {
        let Some(mut parts) = self.parts else { return };
        drop_framing(&mut parts, reporter);
        if stands_for_class(result) {
            parts.stated = Some(FailureKind::Setup);
        }
        parts.add_to(result);
    }
}

/// Returns whether a case is one that a JVM runner adds when a class's fixture fails.
fn stands_for_class(result: &TestResult) -> bool {
    let (class, name) = name_of(result);
    ["classMethod", "executionError", "initializationError"].contains(&name)
        || class == "junit.framework.TestSuite"
        || is_packaged_class(class) && (name == class || name.is_empty())
}

/// Removes what a reporter writes around a failure, so that its text is as in the runner's log.
fn drop_framing(parts: &mut FailureParts, reporter: Reporter) {
    let FailureParts { message, trace, .. } = parts;
    if reporter == Reporter::Go || trace.starts_with("=== RUN") {
        let is_own =
            |line: &&str| !["=== ", "--- "].iter().any(|mark| line.trim_start().starts_with(mark));
        *trace = trace.split_inclusive('\n').filter(is_own).collect();
    } else if matches!(reporter, Reporter::MochaXunit | Reporter::Playwright) {
        let names_error = |line: &str| {
            line.trim_start().split([' ', ':']).next().is_some_and(|word| word.ends_with("Error"))
        };
        let before = trace.split_inclusive('\n').take_while(|line| !names_error(line));
        let length = before.map(str::len).sum();
        trace.drain(..if length < trace.len() { length } else { 0 });
    } else if message.starts_with("thread '") && trace.starts_with("thread '") {
        // nextest's message is only the place of the panic.
        message.clear();
    } else if let Some((place, rest)) = message.split_once('\n')
        && let Some(file) = gtest_file(place)
    {
        let kind =
            if rest.contains(" thrown in ") { FailureKind::Error } else { FailureKind::Assertion };
        *parts = FailureParts::hinted(kind).with_text(rest, "").in_file(file).thrown_in(file);
    }
}

/// Returns the file on the first line of GoogleTest's message, which is empty if it is unknown.
fn gtest_file(place: &str) -> Option<&str> {
    let (file, line) =
        if place == "unknown file" { return Some("") } else { place.rsplit_once(':')? };
    let (_, extension) = file.rsplit_once('.')?;
    let is_source = ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "mm"].contains(&extension);
    (is_source && line.parse::<u32>().is_ok()).then_some(file)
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
        // Catch2 gives the macro as the type.
        _ if element
            .get("type")
            .is_some_and(|name| name.starts_with("CHECK") || name.starts_with("REQUIRE")) =>
        {
            return FailureParts::hinted(FailureKind::Assertion).with_text(message, "");
        }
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
