//! Connects a policy to a [`FeatureTracker`], for the policies that rank by
//! [features](crate::features).

use crate::features::{FeatureRow, FeatureTracker, TestRun};
use crate::prioritize::{Candidates, Outcomes, RunResult, VariantOutcomes};

/// Returns a function from a test's index to its row of features.
///
/// # Panics
///
/// If the policy is ranking the tests of all variants together. It must rank each variant
/// separately.
pub fn rows<'a>(
    tracker: &'a FeatureTracker,
    candidates: &'a Candidates<'_>,
) -> impl Fn(usize) -> FeatureRow + use<'a> {
    let variant = candidates.variant().expect("the union is not ranked");
    tracker.rows(variant, candidates.tests(), candidates.context())
}

/// Adds a finished build to the tracker.
pub fn track(tracker: &mut FeatureTracker, outcomes: &Outcomes<'_>) {
    let run =
        |(test, RunResult { faults, seconds, .. })| TestRun { test, failed: faults > 0, seconds };
    let job = |job: VariantOutcomes| (job.variant, job.ran.into_iter().map(run).collect());
    tracker.add(&outcomes.by_variant().map(job).collect::<Vec<_>>(), outcomes.context());
}
