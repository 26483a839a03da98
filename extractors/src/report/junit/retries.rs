//! Detects retries that a JUnit report writes as cases of one name. Most reporters also give
//! distinct tests one name, so cases are marked as attempts only where the report shows that they
//! are.

use super::detect_reporter::Reporter;
use super::go_reruns;
use super::suite::{Suite, name_of, set_verdict};
use crate::report::ReportBuilder;
use crate::{TestResult, Verdict};

/// Marks as `retried` each result in a JUnit report that is an earlier attempt at a test that ran
/// again.
pub(super) fn mark(suites: &[Suite], report: &mut ReportBuilder) {
    for attempts in go_reruns::retried_tests(suites, report) {
        mark_earlier(&attempts, &mut report.results);
    }
    let results = &mut report.results;
    for suite in suites {
        if suite.reporter == Reporter::Pytest {
            mark_pytest(suite, results);
        } else if suite.is_jvm {
            mark_jvm(suite, results);
        }
    }
}

/// Returns every attempt but the last.
fn earlier(attempts: &[usize]) -> &[usize] {
    attempts.split_last().map_or(&[], |(_, earlier)| earlier)
}

fn has_failed(results: &[TestResult], index: usize) -> bool {
    results[index].verdict == Verdict::Failed
}

fn mark_earlier(attempts: &[usize], results: &mut [TestResult]) {
    for &index in earlier(attempts) {
        results[index].retried = true;
    }
}

/// Marks the retries of pytest-rerunfailures and flaky, which write a failed attempt as an empty
/// case that the suite's `tests` attribute does not count. `--dist each` and `--keep-duplicates`
/// repeat names too, but that attribute counts those.
fn mark_pytest(suite: &Suite, results: &mut [TestResult]) {
    let cases = suite.cases.len() as u64;
    let Some(declared) = suite.declared_tests.filter(|&declared| declared != cases) else { return };
    let tests = suite.group_by_name(results);
    // Subtests and tear-down errors raise the count. A test that ran once then rules out
    // `--dist each`.
    if declared != tests.len() as u64 && tests.iter().all(|attempts| attempts.len() > 1) {
        return;
    }
    for attempts in tests {
        mark_earlier(&attempts, results);
        // An empty attempt is only presumed to have failed, which must not outweigh a final skip.
        let ends_skipped =
            attempts.last().is_some_and(|&last| results[last].verdict == Verdict::Skipped);
        let presumed = if ends_skipped { Verdict::Skipped } else { Verdict::Failed };
        for &index in earlier(&attempts) {
            if results[index].verdict == Verdict::Passed {
                set_verdict(&mut results[index], presumed);
            }
        }
    }
}

/// Marks the retries of Gradle's test-retry plugin. A method with no parameters runs once, unless
/// the plugin repeats it after a failure. If one is repeated after a pass, the whole class ran
/// several times.
fn mark_jvm(suite: &Suite, results: &mut [TestResult]) {
    if !suite.indexes().any(|index| has_failed(results, index)) {
        return;
    }
    let tests = suite.group_by_name(results);
    let last_to_start = tests.last().map_or(0, |attempts| attempts[0]);
    let is_method = |attempts: &&Vec<usize>| {
        let (_, name) = name_of(&results[attempts[0]]);
        match name.strip_suffix("()") {
            Some(method) => !method.is_empty(),
            // JUnit 4's methods have no brackets, but neither have the rows of a parameterized
            // test. Retries are told from those by coming after every other test.
            None => {
                suite.reporter == Reporter::Gradle
                    && name.chars().all(|c| c.is_alphanumeric() || c == '_')
                    && attempts.get(1).is_some_and(|&retry| retry > last_to_start)
            }
        }
    };
    let methods: Vec<_> = tests.iter().filter(is_method).collect();
    let mut repeated = methods.iter().flat_map(|attempts| earlier(attempts));
    if repeated.all(|&index| has_failed(results, index)) {
        methods.into_iter().for_each(|attempts| mark_earlier(attempts, results));
    }
}
