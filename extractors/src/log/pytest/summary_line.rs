//! Parses the counts with which pytest closes a session.

use crate::Totals;
use crate::log::text_parsing::{Counts, FastSplit};

const PASSED: &[&str] = &["passed", "xpassed"];
const FAILED: &[&str] = &["failed", "error", "errors"];
const SKIPPED: &[&str] = &["skipped", "xfailed"];
const NO_TESTS: &[&str] =
    &["warning", "warnings", "deselected", "rerun", "test collected", "tests collected"];

/// Parses a total with its duration: `1 failed, 2 passed, 3 warnings in 0.12s`.
pub(super) fn timed(text: &str) -> Option<Totals> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == 'n') {
        return None;
    }
    let (counts, _) = split_seconds(text)?;
    let ran_none = counts.starts_with("no tests ") || counts.contains(" tests collected (");
    if ran_none { Some(Totals::default()) } else { counted(counts) }
}

/// Splits a total from its duration, ` in 0.12s` or ` in 62.10s (0:01:02)`.
pub(super) fn split_seconds(text: &str) -> Option<(&str, f64)> {
    let (counts, duration) = text.cut_last(" in ")?;
    let amount = duration.cut(" (").map_or(duration, |(amount, _)| amount);
    let amount = amount.strip_suffix(" seconds").or_else(|| amount.strip_suffix('s'))?;
    Some((counts, amount.parse().ok().filter(|_| amount.contains('.'))?))
}

/// Parses pytest's counts, such as `1 failed, 2 passed`.
pub(super) fn counted(text: &str) -> Option<Totals> {
    let printed = Counts::before_labels(text);
    let failed = printed.sum(FAILED);
    let skipped = printed.sum(SKIPPED);
    let is_total = [PASSED, FAILED, SKIPPED, NO_TESTS].iter().any(|words| printed.has(words));
    is_total.then(|| Totals { tests: printed.sum(PASSED) + failed + skipped, failed, skipped })
}
