//! `genetic`, a reference policy that sees the build's results, and searches for the order with the
//! best NAPFD (normalized average percentage of faults detected) under the budget.

use crate::learn::evolve;
use crate::prioritize::policy_factory::{Factory, Oracle, PolicyEntry};
use crate::prioritize::{Candidates, Cycle};
use crate::score::BuildScore;

pub(super) const GENETIC: PolicyEntry = PolicyEntry {
    name: "genetic",
    about: "an oracle that sees the results, and searches for the best NAPFD",
    configure: |_| Ok(Factory::Oracle(Oracle { order, bounds_time: false })),
};

fn order<'a>(cycle: &Cycle, candidates: &dyn Fn() -> Candidates<'a>) -> Vec<usize> {
    let results: Vec<_> = cycle.results().collect();
    if !cycle.has_scored_faults() {
        return (0..results.len()).collect();
    }
    let candidates = candidates();
    let budget = candidates.budget();
    let cost = |index: usize| match budget.is_planned() {
        true => candidates.expected_seconds(index),
        false => results[index].seconds,
    };
    let costs: Vec<_> = (0..results.len()).map(cost).collect();
    let napfd = |order: &[usize]| {
        let ran = budget.admit(order.iter().map(|&index| costs[index]));
        let executions = order.iter().zip(ran).map(|(&index, ran)| results[index].execution(ran));
        BuildScore::of(executions).map_or(0.0, |score| score.napfd)
    };
    evolve(results.len(), napfd, &mut candidates.rng.generator())
}
