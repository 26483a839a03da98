//! The words with which pytest prints the outcome of a test or subtest.

use crate::Verdict;

/// Each outcome word with its verdict, or `None` if the test will be run again. The short summary
/// of early versions uses the shorter words.
pub(super) const OUTCOMES: &[(&str, Option<Verdict>)] = &[
    ("PASSED", Some(Verdict::Passed)),
    ("FAILED", Some(Verdict::Failed)),
    ("ERROR", Some(Verdict::Failed)),
    ("SKIPPED", Some(Verdict::Skipped)),
    ("XFAIL", Some(Verdict::Skipped)),
    ("xfail", Some(Verdict::Skipped)),
    ("XPASS", Some(Verdict::Passed)),
    ("FAIL", Some(Verdict::Failed)),
    ("RERUN", None),
    ("RETRY", None),
];

/// Finds a subtest's outcome in a line, such as pytest's `SUBFAILED(i=1)` or pytest-subtests'
/// `(i=1) SUBFAIL`, and returns it in the shorter spelling, such as `SUBFAIL`.
pub(super) fn subtest_outcome(text: &str) -> Option<&'static str> {
    let outcomes = ["SUBPASS", "SUBFAIL", "SUBSKIP", "SUBXFAIL"];
    text.split(' ').find_map(|word| outcomes.into_iter().find(|outcome| word.starts_with(outcome)))
}

/// Returns the outcome word that `text` ends with, before any reason in brackets.
pub(super) fn outcome_ending(text: &str) -> Option<&'static str> {
    let with_reason = |word: &str| text.contains(&format!("{word} ("));
    let mut words = OUTCOMES.iter().map(|&(word, _)| word).filter(|&word| word != "FAIL");
    if text.ends_with(')') {
        ["SKIPPED", "XFAIL", "XPASS"].into_iter().find(|word| with_reason(word))
    } else {
        words.find(|word| text.ends_with(word))
    }
}

/// Returns the outcome word that `text` starts with, if other text follows it.
pub(super) fn outcome_starting(text: &str) -> Option<&'static str> {
    let (first, _) = text.trim_start().split_once(' ')?;
    OUTCOMES.iter().map(|&(word, _)| word).find(|&word| word == first && word != "FAIL")
}
