//! Computes the time that a class spends outside its cases, in its set-up and tear-down.

use crate::{TestResult, Verdict};

/// Records a class's set-up and tear-down time: `class_seconds` minus the durations of its cases,
/// which are the `results` at `indexes`. Does nothing if those are of several classes, or if one
/// that ran has no duration.
pub(super) fn add_remainder(
    results: &mut [TestResult],
    indexes: impl Iterator<Item = usize> + Clone,
    class_seconds: f64,
) {
    let cases = indexes.clone().map(|index| &results[index]);
    let is_one_class = cases.clone().zip(cases.clone().skip(1)).all(|(a, b)| a.suite == b.suite);
    let seconds =
        |case: &TestResult| case.seconds.or((case.verdict == Verdict::Skipped).then_some(0.0));
    let sum: Option<f64> = cases.map(seconds).sum();
    if let Some(sum) = sum.filter(|_| is_one_class) {
        add(results, indexes, class_seconds - sum);
    }
}

/// Records `seconds`, if above 0, as a class's set-up and tear-down time. It is stored in
/// `fixture_seconds` of the first case at `indexes` that was not skipped.
pub(super) fn add(
    results: &mut [TestResult],
    mut indexes: impl Iterator<Item = usize>,
    seconds: f64,
) {
    // Rounding to microseconds drops the error of the sum.
    let seconds = (seconds * 1e6).round() / 1e6;
    if seconds > 0.0
        && seconds.is_finite()
        && let Some(index) = indexes.find(|&index| results[index].verdict != Verdict::Skipped)
    {
        results[index].fixture_seconds = Some(seconds);
    }
}
