//! Reads what a Go test logs. `t.Log` and `t.Error` print alike, so the last message is taken as
//! the reason for a failure.

use crate::failure::FailureText;
use crate::log::text_parsing::FastSplit;

/// Returns whether a line is indented like a test's log, and is not a subtest's result.
pub(super) fn is_log(text: &str) -> bool {
    (text.starts_with("    ") || text.starts_with('\t'))
        && !(text.ends_with("s)") && text.contains("--- "))
}

/// Reads a line of a test's log, such as `cart_test.go:11: got 4`, into its `failure`.
pub(super) fn read(failure: &mut Option<Box<FailureText>>, text: &str) {
    let words = text.trim_ascii_start();
    if words
        .cut(".go:")
        .is_some_and(|(file, rest)| !file.contains([' ', '\t']) && rest.contains(':'))
    {
        let failure = failure.get_or_insert_default();
        failure.restart();
        failure.line(words);
    } else if let Some(failure) = failure {
        // testify prints a table whose first rows are a trace.
        let is_trace = || words.starts_with("Error Trace:") || words.contains(".go:");
        if !(failure.is_empty() && is_trace()) {
            failure.message_line(words.strip_prefix("Error:").unwrap_or(words));
        }
    }
}
