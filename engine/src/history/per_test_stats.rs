//! Per-test statistics over a whole history: runs, failures, flakiness and durations.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use super::{History, Job, ResultClassifier, Test, TestId, VariantId};

/// How one test has behaved over a history. A run is one result in one build and variant, unless
/// the test was skipped.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct TestProfile {
    /// The test's name.
    pub test: String,
    /// The number of times that the test ran.
    pub runs: usize,
    /// The number of runs that failed.
    pub failures: usize,
    /// The number of runs in which the test both failed and passed, or had the opposite verdict to
    /// its last run on the same commit.
    pub flaky: usize,
    /// Whether the test's file, class or other group had a different verdict when the tests were
    /// reordered than in the runner's default order. A history alone does not show this, so it is
    /// false unless reordered runs were checked.
    pub depends_on_order: bool,
    /// The number of runs whose verdict differed from the previous run's in the same variant.
    pub verdict_changes: usize,
    /// The mean duration of the runs that were timed, if any were.
    pub mean_seconds: Option<f64>,
    /// The longest duration of the runs that were timed, if any were.
    pub max_seconds: Option<f64>,
    /// The total duration of the runs that were timed, if any were.
    pub total_seconds: Option<f64>,
    /// The test's failures in each variant in which it failed, by the variant's name.
    pub variants: BTreeMap<String, VariantFailures>,
}

/// How often a test failed in one variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct VariantFailures {
    /// The number of builds in which the test failed in this variant.
    pub failures: usize,
    /// The number of builds in which the test failed in this variant, and passed in every other
    /// variant that ran it. A build in which no other variant ran it does not count.
    pub alone: usize,
}

impl TestProfile {
    /// Returns the profile of each test that ran at least once, sorted by name.
    pub fn for_each_test(history: &History) -> Vec<Self> {
        let named = |test: &Test| Self { test: test.name.clone(), ..Self::default() };
        let mut profiles: Vec<_> = history.tests().iter().map(named).collect();
        add_durations(history, &mut profiles);
        history.variants().for_each(|variant| add_verdicts(history, variant, &mut profiles));
        for jobs in history.jobs().chunk_by(|one, next| one.build == next.build) {
            add_variants(history, jobs, &mut profiles);
        }
        profiles.retain(|profile| profile.runs > 0);
        profiles
    }
}

fn add_durations(history: &History, profiles: &mut [TestProfile]) {
    let mut timed = vec![0.0; profiles.len()];
    for result in history.jobs().iter().flat_map(Job::candidates) {
        let Some(seconds) = result.seconds() else { continue };
        let profile = &mut profiles[result.test.index()];
        let timed = &mut timed[result.test.index()];
        let total = profile.total_seconds.unwrap_or(0.0) + seconds;
        *timed += 1.0;
        (profile.total_seconds, profile.mean_seconds) = (Some(total), Some(total / *timed));
        profile.max_seconds = Some(profile.max_seconds.unwrap_or(0.0).max(seconds));
    }
}

fn add_verdicts(history: &History, variant: VariantId, profiles: &mut [TestProfile]) {
    let mut classifier = ResultClassifier::new(history, variant);
    for (result, flags) in history.jobs_of(variant).flat_map(|job| classifier.classify(job)) {
        let profile = &mut profiles[result.test.index()];
        profile.runs += 1;
        profile.failures += usize::from(flags.failed);
        profile.flaky += usize::from(flags.flaky);
        profile.verdict_changes += usize::from(flags.failed_before == Some(!flags.failed));
    }
}

/// Counts the failures in one build's `jobs` toward each test's per-variant totals.
fn add_variants(history: &History, jobs: &[Job], profiles: &mut [TestProfile]) {
    let results =
        || jobs.iter().flat_map(|job| job.candidates().map(|result| (job.variant, result)));
    // For each test that failed: the variants in which it did, and whether it passed in any.
    let mut failing: HashMap<TestId, (Vec<VariantId>, bool)> = HashMap::default();
    for (variant, result) in results().filter(|(_, result)| result.faults() > 0) {
        failing.entry(result.test).or_default().0.push(variant);
    }
    for (_, result) in results().filter(|(_, result)| result.faults() == 0) {
        failing.entry(result.test).and_modify(|(_, passed)| *passed = true);
    }
    for (test, (variants, passed)) in failing {
        for &variant in &variants {
            let name = history.variant_name(variant).to_owned();
            let counts = profiles[test.index()].variants.entry(name).or_default();
            counts.failures += 1;
            counts.alone += usize::from(passed && variants.len() == 1);
        }
    }
}
