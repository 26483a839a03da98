//! Connects a policy to a feature [`FeatureTracker`], for the policies that rank by
//! [features](crate::features).

use crate::features::{FeatureRow, FeatureTracker, TestRun};
use crate::prioritize::{Candidates, Outcomes, VariantOutcomes};

/// Returns a function from a test's index to its row of features.
///
/// # Panics
///
/// If the policy is ranking the union of the variants. It must rank each variant separately.
pub fn rows<'a>(
    tracker: &'a FeatureTracker,
    candidates: &'a Candidates<'_>,
) -> impl Fn(usize) -> FeatureRow + use<'a> {
    let variant = candidates.variant().expect("the union is not ranked");
    tracker.rows(variant, candidates.tests(), candidates.context())
}

/// Adds a finished build to the tracker.
pub fn track(tracker: &mut FeatureTracker, outcomes: &Outcomes<'_>) {
    let job = |VariantOutcomes { variant, ran, .. }| {
        let runs = ran.iter().map(|&(test, ran)| TestRun {
            test,
            failed: ran.faults > 0,
            seconds: ran.seconds,
        });
        (variant, runs.collect())
    };
    tracker.add(&outcomes.by_variant().map(job).collect::<Vec<_>>(), outcomes.context());
}
