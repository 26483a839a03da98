//! What the policies that go by [features](crate::features) share.

use crate::features::{Row, Run, Tracker};
use crate::prioritize::{Candidates, Outcomes, VariantOutcomes};

/// The row of the test at any place. The policy must tell variants apart.
pub fn rows<'a>(
    tracker: &'a Tracker,
    candidates: &'a Candidates<'_>,
) -> impl Fn(usize) -> Row + use<'a> {
    let variant = candidates.variant().expect("the union is not ranked");
    tracker.rows(variant, candidates.tests(), candidates.circumstances())
}

pub fn track(tracker: &mut Tracker, outcomes: &Outcomes<'_>) {
    let job = |VariantOutcomes { variant, ran, .. }| {
        let runs = ran.iter().map(|&(test, ran)| Run {
            test,
            failed: ran.faults > 0,
            seconds: ran.seconds,
        });
        (variant, runs.collect())
    };
    tracker.add(&outcomes.by_variant().map(job).collect::<Vec<_>>(), outcomes.circumstances());
}
