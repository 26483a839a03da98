//! Finds why a Rust test failed among what it printed.

use crate::FailureKind;
use crate::failure::FailureText;

/// The starts of libtest's messages for a test that should have panicked in some way.
const UNMET_PANICS: &[&str] = &["note: test did not panic", "note: panic did not contain"];

/// Returns the thread, which is named after its test, on the first line of a panic.
pub(super) fn panicking_thread(text: &str) -> Option<&str> {
    let (name, rest) = text.strip_prefix("thread '")?.split_once("' ")?;
    rest.contains("panicked at ").then_some(name)
}

/// Reads a line of a failed test's output. The last panic or returned error is the reason.
pub(super) fn read(failure: &mut FailureText, text: &str) {
    let text = text.trim_start();
    if panicking_thread(text).is_some() {
        failure.restart();
        failure.line(text);
    } else if let Some(error) = text.strip_prefix("Error: ").filter(|_| !failure.is_panic()) {
        failure.restart();
        failure.hint_kind(FailureKind::Error);
        failure.message_line(error);
    } else if UNMET_PANICS.iter().any(|start| text.starts_with(start)) {
        failure.restart();
        failure.hint_kind(FailureKind::Assertion);
        failure.message_line(text);
    } else if failure.is_panic() {
        failure.line(text);
    }
}
