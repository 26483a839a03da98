//! Merges the second `testcase` that pytest writes for a test that fails and then has an error in
//! its tear-down.

use foldhash::HashMap;

use super::reporter::Reporter;
use super::suite::{Suite, merge_part, name_of};
use crate::TestResult;

/// Merges each tear-down error's `testcase` into the failure that it follows.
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
