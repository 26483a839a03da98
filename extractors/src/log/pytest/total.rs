//! The closing counts.

use crate::Totals;
use crate::log::words::{Cut, Tally};

const PASSED: &[&str] = &["passed", "xpassed"];
const FAILED: &[&str] = &["failed", "error", "errors"];
const SKIPPED: &[&str] = &["skipped", "xfailed"];
const NO_TESTS: &[&str] =
    &["warning", "warnings", "deselected", "rerun", "test collected", "tests collected"];

/// Reads `1 failed, 2 passed, 3 warnings in 0.12s`.
pub(super) fn timed(text: &str) -> Option<Totals> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == 'n') {
        return None;
    }
    let (counts, _) = split_seconds(text)?;
    let ran_none = counts.starts_with("no tests ") || counts.contains(" tests collected (");
    if ran_none { Some(Totals::default()) } else { counted(counts) }
}

/// Splits off the ` in 0.12s` or ` in 62.10s (0:01:02)`.
pub(super) fn split_seconds(text: &str) -> Option<(&str, f64)> {
    let (counts, duration) = text.cut_last(" in ")?;
    let amount = duration.cut(" (").map_or(duration, |(amount, _)| amount);
    let amount = amount.strip_suffix(" seconds").or_else(|| amount.strip_suffix('s'))?;
    Some((counts, amount.parse().ok().filter(|_| amount.contains('.'))?))
}

/// Reads `1 failed, 2 passed`.
pub(super) fn counted(text: &str) -> Option<Totals> {
    let tally = Tally::counts_first(text);
    let failed = tally.sum(FAILED);
    let skipped = tally.sum(SKIPPED);
    let is_total = [PASSED, FAILED, SKIPPED, NO_TESTS].iter().any(|words| tally.has(words));
    is_total.then(|| Totals { tests: tally.sum(PASSED) + failed + skipped, failed, skipped })
}
