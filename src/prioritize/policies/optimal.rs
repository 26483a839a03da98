//! The oracle: most faults first, then shortest.

use std::cmp::Reverse;

use crate::prioritize::policy::{Entry, Recipe};
use crate::prioritize::view::ordered;
use crate::prioritize::{Candidates, Cycle};

pub(super) const OPTIMAL: Entry = Entry {
    name: "optimal",
    about: "an oracle that sees the answers: most faults first, then shortest",
    configure: |_| Ok(Recipe::Oracle(order)),
};

/// Ties fall by name, so that the bound is the same in every run.
fn order<'a>(cycle: &Cycle, _: &dyn Fn() -> Candidates<'a>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..cycle.tests.len()).collect();
    order.sort_by_cached_key(|&place| {
        let answer = &cycle.answers[place];
        (Reverse(answer.scored_faults()), ordered(answer.seconds))
    });
    order
}
