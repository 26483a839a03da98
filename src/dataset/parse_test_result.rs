//! Parses a test's verdict (passed, failed or skipped) and duration from a row of any dataset
//! format.

use failfirst_engine::history::Verdict;

use crate::common::table::{Cell, Row};

/// Reads a test's duration from a cell, without converting a plain number's unit. Fails if it is
/// negative or absurdly long.
pub(super) fn duration(row: &Row<'_>, column: usize) -> Result<Option<f64>, String> {
    /// The longest duration to accept. It is far beyond any test's, in any unit, and small enough
    /// that sums stay finite.
    const LONGEST: f64 = 1e15;
    match row.number(column)? {
        Some(duration) if !(0.0..=LONGEST).contains(&duration) => {
            Err(row.unexpected_value(column, "a duration"))
        }
        duration => Ok(duration),
    }
}

const VERDICT_WORDS: [(Verdict, &[&str]); 3] = [
    (Verdict::Passed, &["passed", "pass", "success", "successful", "succeeded", "ok"]),
    (Verdict::Failed, &["failed", "fail", "failure", "error", "errored", "timeout", "crashed"]),
    (Verdict::Skipped, &["skipped", "skip", "ignored", "disabled"]),
];

/// Reads a test's verdict from a cell that holds a word such as `passed`, or a number below
/// `codes`: 0 is a pass, and any other a failure. Returns `None` for anything else.
pub(super) fn verdict(row: &Row<'_>, column: usize, codes: u64) -> Option<Verdict> {
    match row.cell(column) {
        Cell::Text(text) if text.starts_with(char::is_alphabetic) => {
            let has_text =
                |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
            VERDICT_WORDS.iter().find(|(_, words)| has_text(words)).map(|&(verdict, _)| verdict)
        }
        _ => {
            let code = row.count(column).ok()?.filter(|&code| code < codes)?;
            Some(if code == 0 { Verdict::Passed } else { Verdict::Failed })
        }
    }
}
