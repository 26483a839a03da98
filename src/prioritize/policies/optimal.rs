//! The oracle: most faults first, then shortest.

use crate::prioritize::policy::{Entry, Recipe};
use crate::prioritize::view::{ordered, sorted_places};
use crate::prioritize::{Answer, Candidates, Cycle};

pub(super) const OPTIMAL: Entry = Entry {
    name: "optimal",
    about: "an oracle that sees the answers: most faults first, then shortest",
    configure: |_| Ok(Recipe::Oracle(order)),
};

/// Ties fall by name, so that the bound is the same in every run.
fn order<'a>(cycle: &Cycle, _: &dyn Fn() -> Candidates<'a>) -> Vec<usize> {
    let key = |(answer, place): (Answer, u128)| {
        u128::from(!answer.scored_faults()) << 96
            | u128::from(ordered(answer.seconds)) << 32
            | place
    };
    sorted_places(cycle.answers().zip(0..).map(key).collect())
}
