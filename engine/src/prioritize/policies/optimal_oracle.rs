//! `optimal`, the oracles that sort by the build's real results. They bound what any policy can
//! score.

use crate::prioritize::policy_factory::{Factory, Oracle, PolicyEntry};
use crate::prioritize::sort_keys::{sort_key, sorted_indexes};
use crate::prioritize::{ActualResult, Candidates, Cycle};

pub(super) const OPTIMAL: PolicyEntry = PolicyEntry {
    name: "optimal",
    about: "an oracle that sees the results (objective=count or time)",
    configure: |options| {
        let by_count = Oracle { order: most_faults_first, bounds_time: false };
        let by_time = Oracle { order: quickest_failure_first, bounds_time: true };
        options.choice("objective", &[("count", by_count), ("time", by_time)]).map(Factory::Oracle)
    },
};

fn most_faults_first<'a>(cycle: &Cycle, _: &dyn Fn() -> Candidates<'a>) -> Vec<usize> {
    heaviest_then_shortest(cycle, ActualResult::scored_faults)
}

/// Puts the failing tests first, the quickest leading. That is best for the time-based metrics:
/// cost-aware average percentage of faults detected (APFDc) and normalized time reduction (NTR).
///
/// No order ends its k-th failing test sooner, for any k, so none fits more of them in a budget
/// either. Both metrics depend only on those times, and give no weight to a test's number of
/// faults.
fn quickest_failure_first<'a>(cycle: &Cycle, _: &dyn Fn() -> Candidates<'a>) -> Vec<usize> {
    heaviest_then_shortest(cycle, |actual| actual.scored_faults().min(1))
}

/// Sorts a build's tests by descending `weight`, then by ascending duration, then by name, so that
/// the order is the same in every replay.
fn heaviest_then_shortest(cycle: &Cycle, weight: impl Fn(&ActualResult) -> u32) -> Vec<usize> {
    let key = |(actual, index): (ActualResult, u128)| {
        u128::from(!weight(&actual)) << 96 | u128::from(sort_key(actual.seconds)) << 32 | index
    };
    sorted_indexes(cycle.results().zip(0..).map(key).collect())
}
