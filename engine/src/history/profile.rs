//! How each test has behaved over a history.

use std::collections::BTreeMap;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{History, Job, Precedents, TestId, VariantId};

/// A line of `stats --tests --json`. A run is one result in one build and variant, unless skipped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct TestProfile {
    pub test: String,
    pub runs: usize,
    pub failures: usize,
    /// Runs in which it both failed and passed, or went against its last run on the same commit.
    pub flaky: usize,
    /// Its unit, such as its file, had another verdict when `order` moved it than in the runner's own
    /// order. Only a store knows this.
    pub depends_on_order: bool,
    /// Runs whose verdict was not that of the variant's run before.
    pub verdict_changes: usize,
    /// Over the runs that were timed. Null if there is none.
    pub mean_seconds: Option<f64>,
    pub max_seconds: Option<f64>,
    pub total_seconds: Option<f64>,
    /// For each variant in which it failed.
    pub variants: BTreeMap<String, VariantFailures>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct VariantFailures {
    pub failures: usize,
    /// The builds in which it failed here, and passed in each of the other variants that ran it.
    /// A build in which no other variant ran it does not count.
    pub alone: usize,
}

impl TestProfile {
    /// Of each test that ran, by name.
    pub fn of_each(history: &History) -> Vec<Self> {
        let named =
            |test: &crate::history::Test| Self { test: test.name.clone(), ..Self::default() };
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
    let mut precedents = Precedents::new(history, variant);
    for (result, marks) in history.jobs_of(variant).flat_map(|job| precedents.add(job)) {
        let profile = &mut profiles[result.test.index()];
        profile.runs += 1;
        profile.failures += usize::from(marks.failed);
        profile.flaky += usize::from(marks.flaky);
        profile.verdict_changes += usize::from(marks.failed_before == Some(!marks.failed));
    }
}

/// `jobs` are those of one build.
fn add_variants(history: &History, jobs: &[Job], profiles: &mut [TestProfile]) {
    let results =
        || jobs.iter().flat_map(|job| job.candidates().map(|result| (job.variant, result)));
    // For each test that failed: where, and whether it passed anywhere.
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
