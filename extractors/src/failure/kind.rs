//! Tells the kind of a failure from its exception and message.

use super::FailureKind;
use super::exception::Exception;

/// The types that runners throw when a test runs past its time limit.
const TIMEOUT_TYPES: &[&str] =
    &["TestTimedOutException", "ThreadTimeoutException", "SpockTimeoutError"];

/// The starts of runners' messages for a test that ran past its time limit, in lower case.
const TIMEOUT_MESSAGES: &[&str] = &[
    "test timed out",
    "test timeout of",
    "timeout of ",
    "thrown: \"exceeded timeout of",
    "timeout - async",
    ": timeout - async",
    "timeout >",
    "timeout (>",
    "timeout occurred",
    "test exceeded timeout",
    "test execution timed out",
    "execution timed out after",
];

/// The starts of the messages of Ant and pytest-xdist for a test that killed its process.
const CRASH_MESSAGES: &[&str] = &["forked java vm exited abnormally", "worker 'gw"];

/// Parts of the types of failed assertions and of mocks' failed expectations.
const ASSERTION_TYPES: &[&str] = &[
    "Assert",
    "Comparison",
    "Expectation",
    "MultipleFailures",
    "TestFailedException",
    "mockito.exceptions.verification.",
    "NotSatisfiedError",
    "Xunit.Sdk.",
];

/// The starts of the messages of failed assertions that have no type of their own.
const ASSERTION_MESSAGES: &[&str] =
    &["assert ", "assert.", "assertion ", "expect(", "expect.", "expected ", "expected:"];

/// Returns the kind that an exception shows, if any.
pub(super) fn of(exception: &Exception) -> Option<FailureKind> {
    let starts_with_any = |starts: &[&str]| {
        starts.iter().any(|start| {
            exception.message.get(..start.len()).is_some_and(|s| s.eq_ignore_ascii_case(start))
        })
    };
    if starts_with_any(CRASH_MESSAGES) {
        return Some(FailureKind::Crash);
    }
    let name = exception.simple_name();
    // `Failed` is pytest's. Another type with such a message is the time-out of some library.
    let is_plain = matches!(name, "" | "Error" | "Exception" | "Failed");
    if TIMEOUT_TYPES.contains(&name)
        || (is_plain || name.starts_with("Assertion")) && starts_with_any(TIMEOUT_MESSAGES)
        || name == "TimeoutException" && exception.message.contains(") timed out after ")
    {
        return Some(FailureKind::Timeout);
    }
    let type_name = exception.type_name.as_deref();
    if type_name.is_some_and(|name| ASSERTION_TYPES.iter().any(|part| name.contains(part)))
        || name == "Failed"
        || matches!(name, "" | "Error") && starts_with_any(ASSERTION_MESSAGES)
    {
        return Some(FailureKind::Assertion);
    }
    type_name.map(|_| FailureKind::Error)
}
