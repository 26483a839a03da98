//! Merges the cases that are parts of one run of a test: unittest's subtests, and pytest's
//! tear-down errors.

use foldhash::HashMap;

use super::detect_reporter::Reporter;
use super::suite::{Suite, name_of, set_verdict};
use crate::{TestResult, Verdict};

/// Merges the subtests of each test into one result. unittest's reporters write `test_sub` for a
/// test that passes, and otherwise `test_sub [message] (i=1)` for each subtest that fails or is
/// skipped. xmlrunner writes the skipped ones in a suite of their own.
pub(super) fn merge_subtests(suites: &mut [Suite], results: &mut [TestResult]) {
    let mut suites: Vec<_> =
        suites.iter_mut().filter(|suite| suite.reporter == Reporter::Unittest).collect();
    // The index of each such test's first subtest.
    let mut firsts = HashMap::default();
    for index in suites.iter().flat_map(|suite| suite.indexes()) {
        let result = &mut results[index];
        let Some((class, method)) = test_of_subtest(result) else { continue };
        result.suite.clone_from(&class);
        result.case = Some(method.clone());
        // The subtests that passed are not written.
        set_verdict(result, result.verdict.max(Verdict::Passed));
        firsts.entry((class, method)).or_insert(index);
    }
    for suite in &mut suites {
        suite.cases.retain(|case| {
            let (class, method) = name_of(&results[case.index]);
            match firsts.get(&(class.to_owned(), method.to_owned())) {
                Some(&first) if first != case.index => {
                    merge_part(results, first, case.index);
                    false
                }
                _ => true,
            }
        });
    }
}

/// Returns the class and method that a subtest belongs to, or `None` if the result is not a
/// subtest.
fn test_of_subtest(result: &TestResult) -> Option<(String, String)> {
    // nose2 splits the full name at its last dot, even if that is in a parameter.
    let (class, name) = name_of(result);
    let whole = format!("{class}.{name}");
    let (test, description) = whole.split_once(' ')?;
    let (class, method) = test.rsplit_once('.')?;
    let is_subtest = description.starts_with('[')
        || description == "(<subtest>)"
        || description.starts_with('(') && description.contains('=');
    is_subtest.then(|| (class.to_owned(), method.to_owned()))
}

/// Merges each tear-down error into the failure that it follows. pytest writes a second `testcase`
/// for a test that fails and then has an error in its tear-down.
pub(super) fn merge_teardown_errors(suites: &mut [Suite], results: &mut [TestResult]) {
    for suite in suites.iter_mut().filter(|suite| suite.reporter == Reporter::Pytest) {
        // Under `--dist each`, several failures of one name can come before the first one's
        // tear-down.
        let mut failures: HashMap<_, Vec<usize>> = HashMap::default();
        let mut pairs = Vec::new();
        suite.cases.retain(|case| {
            let name = name_of(&results[case.index]);
            if case.has_failure_element {
                failures.entry(name).or_default().push(case.index);
            } else if case.has_teardown_error
                && let Some(failure) = failures.get_mut(&name).and_then(Vec::pop)
            {
                pairs.push((failure, case.index));
                return false;
            }
            true
        });
        // The header counts both of a pair.
        let merged = pairs.len() as u64;
        suite.declared_tests = suite.declared_tests.map(|tests| tests.saturating_sub(merged));
        for (failure, teardown) in pairs {
            merge_part(results, failure, teardown);
        }
    }
}

/// Merges the result at `part` into the one at `whole`.
fn merge_part(results: &mut [TestResult], whole: usize, part: usize) {
    let TestResult { verdict, seconds, .. } = results[part];
    let details = std::mem::take(&mut results[part].failure_details);
    let whole = &mut results[whole];
    if whole.failure_details.is_empty() {
        whole.failure_details = details;
    }
    set_verdict(whole, verdict.max(whole.verdict));
    whole.seconds = whole.seconds.into_iter().chain(seconds).reduce(|sum, part| sum + part);
}
