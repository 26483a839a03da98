//! Handles Go tests that share a name. They are repeats under `-count` or `-cpu`, or two tests, in
//! `package a` and `package a_test`. The two options print the same, but only `-count` repeats a
//! test unchanged.

use foldhash::{HashMap, HashSet};

use crate::TestResult;
use crate::log::{Output, pattern};

/// Returns whether a command repeats Go tests with `-count` and without `-cpu`, or `None` if it
/// runs no Go tests.
pub(in crate::log) fn has_count(command: &str) -> Option<bool> {
    let count = || pattern!(r#" --?count[= ]["']?(?:[2-9]|1[0-9])"#).is_match(command);
    let processors = || pattern!(r#" --?cpu[= ]["']?[0-9]+,"#).is_match(command);
    (command.contains("go test ") || command.contains("gotestsum "))
        .then(|| count() && !processors())
}

/// Merges the repeated executions of each Go test into one result, among the results from index
/// `first` on. A test that both passed and failed is marked flaky only if `has_count` says that
/// `-count` repeated it.
pub(super) fn merge(first: usize, has_count: bool, out: &mut Output) {
    let packages = repeated_packages(out.results_from(first));
    if !packages.is_empty() {
        out.merge_repeats(first, has_count, |result| packages.contains(&result.suite));
    }
}

/// Returns the packages whose top-level tests all ran equally often, and more than once.
fn repeated_packages(results: &[TestResult]) -> HashSet<String> {
    let mut runs: HashMap<&str, HashMap<&str, usize>> = HashMap::default();
    for result in results {
        // Examples run once, whatever the options.
        let test =
            result.case.as_deref().filter(|case| case.starts_with("Test") && !case.contains('/'));
        if let Some(test) = test {
            *runs.entry(&result.suite).or_default().entry(test).or_default() += 1;
        }
    }
    runs.retain(|_, tests| {
        let fewest = tests.values().min();
        fewest > Some(&1) && fewest == tests.values().max()
    });
    runs.into_keys().map(str::to_owned).collect()
}
