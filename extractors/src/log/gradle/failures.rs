//! Reads the exception that Gradle prints under a failed test, in its short or full format.

use crate::FailureKind;
use crate::log::Test;
use crate::log::text_parsing::{FastSplit, split_count};

/// The names under which Gradle reports the failure of a whole class.
const CLASS_FAILURES: &[&str] = &[" > classMethod", " > initializationError", " > executionError"];

/// Reads an indented line under a failed test, such as
/// `java.lang.AssertionError at CartTest.java:7`.
pub(super) fn read_line(test: &mut Test, text: &str) {
    let is_first = test.failure.is_none();
    let failure = test.failure.get_or_insert_default();
    if is_first && CLASS_FAILURES.iter().any(|name| test.name.ends_with(name)) {
        failure.set_kind(FailureKind::Setup);
    }
    let Some((exception, file)) = split_short_format(text) else { return failure.line(text) };
    failure.line(exception);
    failure.thrown_in(file);
    // If the trace has no frame of the test's class, Gradle prints any other.
    let stem = file.split('.').next().unwrap_or(file);
    let is_class = || test.name.split(['.', ' ', '$']).any(|part| part == stem);
    if is_first && (["Test", "Tests", "Spec", "IT"].iter().any(|e| stem.ends_with(e)) || is_class())
    {
        failure.set_file(file);
    }
}

/// Splits `Caused by: java.io.IOException at Cart.java:7` into the text before `at`, and the file.
fn split_short_format(text: &str) -> Option<(&str, &str)> {
    let (exception, place) = text.cut_last(" at ")?;
    let (file, line) = place.split_once(':').unwrap_or((place, "0"));
    let type_name = exception.trim_start().trim_start_matches("Caused by: ");
    let is_short =
        !type_name.is_empty() && !type_name.contains([' ', ':']) && !file.contains([' ', '(']);
    (is_short && matches!(split_count(line), Some((_, "")))).then_some((exception, file))
}
