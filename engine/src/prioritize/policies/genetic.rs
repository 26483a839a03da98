//! The thesis's other oracle: a genetic search for the order with the best NAPFD under the budget.

use crate::learn::evolve;
use crate::prioritize::policy::{Entry, Oracle, Recipe};
use crate::prioritize::{Candidates, Cycle};
use crate::score::BuildScore;

pub(super) const GENETIC: Entry = Entry {
    name: "genetic",
    about: "an oracle that sees the answers, and searches for the best NAPFD",
    configure: |_| Ok(Recipe::Oracle(Oracle { order, bounds_time: false })),
};

fn order<'a>(cycle: &Cycle, candidates: &dyn Fn() -> Candidates<'a>) -> Vec<usize> {
    let answers: Vec<_> = cycle.answers().collect();
    if !cycle.has_scored_faults() {
        return (0..answers.len()).collect();
    }
    let candidates = candidates();
    let allowance = candidates.allowance();
    let cost = |place: usize| match allowance.is_planned() {
        true => candidates.expected_seconds(place),
        false => answers[place].seconds,
    };
    let costs: Vec<_> = (0..answers.len()).map(cost).collect();
    let napfd = |order: &[usize]| {
        let ran = allowance.admit(order.iter().map(|&place| costs[place]));
        let executions = order.iter().zip(ran).map(|(&place, ran)| answers[place].execution(ran));
        BuildScore::of(executions).map_or(0.0, |score| score.napfd)
    };
    evolve(answers.len(), napfd, &mut candidates.dice.generator())
}
