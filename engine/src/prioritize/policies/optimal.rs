//! The oracles that sort by the answers: the thesis's, and the bound by time.

use crate::prioritize::policy::{Entry, Oracle, Recipe};
use crate::prioritize::view::{ordered, sorted_places};
use crate::prioritize::{Answer, Candidates, Cycle};

pub(super) const OPTIMAL: Entry = Entry {
    name: "optimal",
    about: "an oracle that sees the answers (objective=count or time)",
    configure: |options| {
        let by_count = Oracle { order: most_faults_first, bounds_time: false };
        let by_time = Oracle { order: quickest_failure_first, bounds_time: true };
        options.choice("objective", &[("count", by_count), ("time", by_time)]).map(Recipe::Oracle)
    },
};

fn most_faults_first<'a>(cycle: &Cycle, _: &dyn Fn() -> Candidates<'a>) -> Vec<usize> {
    heaviest_then_shortest(cycle, Answer::scored_faults)
}

/// No order ends its k-th failing test sooner, for any k, so none fits more of them in a budget
/// either. APFDc and NTR depend only on those times, and give no weight to a test's number of faults.
fn quickest_failure_first<'a>(cycle: &Cycle, _: &dyn Fn() -> Candidates<'a>) -> Vec<usize> {
    heaviest_then_shortest(cycle, |answer| answer.scored_faults().min(1))
}

/// Ties fall by name, so that the order is the same in every run.
fn heaviest_then_shortest(cycle: &Cycle, weight: impl Fn(&Answer) -> u32) -> Vec<usize> {
    let key = |(answer, place): (Answer, u128)| {
        u128::from(!weight(&answer)) << 96 | u128::from(ordered(answer.seconds)) << 32 | place
    };
    sorted_places(cycle.answers().zip(0..).map(key).collect())
}
