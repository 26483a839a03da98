//! The three ways to combine two results of one test: as independent runs, as a run and its retry,
//! or as parts that add up, such as the cases of a suite.

use failfirst_engine::history::ResultValues;
use failfirst_extractors::{TestResult, Verdict};

/// Combines results from jobs that are not retries of each other. A test that failed in either has
/// failed, but is not flaky for having passed in the other.
pub fn take_worst(first: &mut TestResult, other: &TestResult) {
    let values = |&TestResult { verdict, flaky, seconds, count, failures, .. }: &TestResult| {
        ResultValues { verdict, flaky, seconds, count, failures }
    };
    if other.failures > first.failures || first.failure_details.is_empty() && other.failures > 0 {
        first.failed_cases.clone_from(&other.failed_cases);
        first.failure_details.clone_from(&other.failure_details);
    }
    if other.count > first.count {
        first.uncounted = other.uncounted;
    }
    let worst = values(first).merge_repeat(values(other));
    first.verdict = worst.verdict;
    first.flaky = worst.flaky;
    first.seconds = worst.seconds;
    first.count = worst.count;
    first.failures = worst.failures;
    let fixtures = first.fixture_seconds.into_iter().chain(other.fixture_seconds);
    first.fixture_seconds = fixtures.reduce(f64::max);
}

/// Combines two attempts at one test. A failure in either stands, and the test is flaky if the
/// other attempt passed.
pub fn take_worst_attempt(first: &mut TestResult, other: &TestResult) {
    let verdicts = [first.verdict, other.verdict];
    first.flaky |= verdicts.contains(&Verdict::Passed) && verdicts.contains(&Verdict::Failed);
    take_worst(first, other);
}

/// Adds the duration and counts of `part`, such as one test case, to `sum`, such as its suite's
/// result. `sum` takes the worse of the two verdicts.
pub fn add_up(sum: &mut TestResult, part: &TestResult) {
    // A part that ran for an unknown time leaves the sum unknown. A skipped part took no time.
    let spent = |of: &TestResult| of.seconds.or((of.verdict == Verdict::Skipped).then_some(0.0));
    let any_known = sum.seconds.or(part.seconds).is_some();
    sum.seconds = spent(sum).zip(spent(part)).map(|(one, other)| one + other).filter(|_| any_known);
    let fixtures = sum.fixture_seconds.into_iter().chain(part.fixture_seconds);
    sum.fixture_seconds = fixtures.reduce(|one, other| one + other);
    sum.flaky |= part.flaky;
    sum.uncounted |= part.uncounted;
    sum.verdict = sum.verdict.max(part.verdict);
    sum.count += part.count;
    sum.failures += part.failures;
    sum.skipped += part.skipped;
    sum.failed_cases.extend_from_slice(&part.failed_cases);
    sum.failure_details.extend_from_slice(&part.failure_details);
}
