//! Merges unittest's subtests into their tests. Its reporters write `test_sub` for a test that
//! passes, and otherwise `test_sub [message] (i=1)` for each subtest that fails or is skipped.

use foldhash::HashMap;

use super::reporter::Reporter;
use super::suite::{Suite, merge_part, name_of, set_verdict};
use crate::{TestResult, Verdict};

/// Merges the subtests of each test into one result. xmlrunner writes the skipped ones in a suite
/// of their own.
pub(super) fn merge(suites: &mut [Suite], results: &mut [TestResult]) {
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
