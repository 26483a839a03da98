//! Drops the duplicate cases of JUnit suites that list their nested suites' cases a second time.

use foldhash::HashMap;

use super::suite::{Suite, name_of};
use crate::TestResult;

/// Drops each case that a nested suite holds too, with the same class, name, verdict and time.
pub(super) fn drop_repeated_cases(suites: &mut [Suite], results: &[TestResult]) {
    if suites.iter().all(|suite| suite.cases.is_empty() || suite.descendants.is_empty()) {
        return;
    }
    let key = |index: usize| {
        let result = &results[index];
        (name_of(result), result.verdict.as_str(), result.seconds.map(f64::to_bits))
    };
    // The indexes of the suites that hold each case, in rising order.
    let mut holders: HashMap<_, Vec<usize>> = HashMap::default();
    for (holder, suite) in suites.iter().enumerate() {
        for index in suite.indexes() {
            holders.entry(key(index)).or_default().push(holder);
        }
    }
    for Suite { cases, descendants, .. } in suites {
        cases.retain(|case| {
            let holders = &holders[&key(case.index)];
            let next = holders.partition_point(|&holder| holder < descendants.start);
            !holders.get(next).is_some_and(|holder| descendants.contains(holder))
        });
    }
}
