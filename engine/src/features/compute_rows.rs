//! Computes feature rows in one pass over a history's builds.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::definitions::Inputs;
use super::file_history::FileHistory;
use super::past_runs::Runs;
use super::time_windows::WindowClock;
use super::{BuildContext, FEATURES, FeatureRow, Proximity, TestRun};
use crate::history::{Change, Renumber, Renumbering, TestId, VariantId};

/// Accumulates a history build by build, and computes the features of the next build's tests.
///
/// For each build, call [`Self::rows`] for its jobs first, and then [`Self::add`] with its results.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FeatureTracker {
    builds: u32,
    variants: BTreeMap<VariantId, VariantHistory>,
    all_variants: HashMap<TestId, AllVariants>,
    files: FileHistory,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct VariantHistory {
    clock: WindowClock,
    /// Each test's runs in this variant (CI configuration), and the number of the last build that
    /// ran it here. That number counts the builds of all variants.
    tests: HashMap<TestId, (Runs, u32)>,
}

/// One test's runs and failures, summed over all variants.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct AllVariants {
    ever: RunCounts,
    last_build: u32,
    in_last_build: RunCounts,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct RunCounts {
    runs: u32,
    failures: u32,
}

impl FeatureTracker {
    /// Returns a function from an index in `tests` to that test's feature row. `tests` must be all
    /// those of a job whose build has not been added yet.
    pub fn rows<'a>(
        &'a self,
        variant: VariantId,
        tests: &'a [TestId],
        context @ BuildContext { started_at, change, coverage, tokens, .. }: BuildContext<'_>,
    ) -> impl Fn(usize) -> FeatureRow + use<'a> {
        let past = self.variants.get(&variant);
        let (build, starts) =
            past.map_or((0, [0; 3]), |past| (past.clock.build, past.clock.windows(started_at)));
        let proximity = change.map(|change| Proximity::of_each(tests, change, tokens));
        let shares = coverage.and_then(|handle| handle.change_coverage(tests));
        let evidence: Vec<_> =
            tests.iter().map(|&test| context.evidence_for(test).copied()).collect();
        let with_files = change.and_then(|change| self.files.rates(change));
        let changed_files = change.map(|change| change.files.len() as f64);
        let changed_lines = change.and_then(Change::lines).map(|lines| lines as f64);
        move |index| {
            let test = tests[index];
            let own = past.and_then(|past| past.tests.get(&test));
            let runs = own.map(|(runs, _)| runs);
            let window = |first| runs.map(|runs| runs.window(first, build)).unwrap_or_default();
            let everywhere = self.all_variants.get(&test).copied().unwrap_or_default();
            // This variant's own runs are subtracted from the totals over all variants.
            let own_ever = runs.map(|runs| (runs.count, runs.totals.failures));
            let own_last = own.filter(|&&(_, build)| build == everywhere.last_build);
            let own_last = own_last.map(|(runs, _)| (1, runs.failed_last().into()));
            let inputs = Inputs {
                build,
                runs,
                windows: [window(starts[0]), window(starts[1]), window(starts[2])],
                others_last_failed: everywhere.in_last_build.fail_rate_without(own_last),
                others_fail_rate: everywhere.ever.fail_rate_without(own_ever),
                proximity: proximity.as_ref().and_then(|each| each[index]),
                change_coverage: shares.as_ref().and_then(|each| each[index]),
                source: evidence[index],
                with_files: with_files.as_ref().map(|rates| rates(test)),
                changed_files,
                changed_lines,
            };
            let mut row = [f64::NAN; FEATURES.len()];
            for (value, feature) in row.iter_mut().zip(&FEATURES) {
                *value = feature.value(&inputs).unwrap_or(f64::NAN);
            }
            row
        }
    }

    /// Records the next build. `jobs` has each of its variants, with the tests that ran there.
    pub fn add(&mut self, jobs: &[(VariantId, Vec<TestRun>)], context: BuildContext<'_>) {
        self.builds += 1;
        let mut failures = Vec::new();
        for (variant, ran) in jobs {
            let VariantHistory { clock, tests } = self.variants.entry(*variant).or_default();
            for &run in ran {
                let (runs, last_build) = tests.entry(run.test).or_default();
                let passed_last = runs.count > 0 && !runs.failed_last();
                failures.extend(run.failed.then_some((run.test, passed_last)));
                runs.add(run, clock.build, clock.horizon);
                *last_build = self.builds;
                self.all_variants.entry(run.test).or_default().add(run.failed, self.builds);
            }
            clock.add(context.started_at);
        }
        context.change.inspect(|change| self.files.add(change, failures));
    }
}

impl AllVariants {
    fn add(&mut self, failed: bool, build: u32) {
        if self.last_build != build {
            (self.last_build, self.in_last_build) = (build, RunCounts::default());
        }
        for counts in [&mut self.ever, &mut self.in_last_build] {
            counts.runs += 1;
            counts.failures += u32::from(failed);
        }
    }
}

impl RunCounts {
    /// Returns a test's failure rate without the `(runs, failures)` in `own`, which are one
    /// variant's part of the totals. Returns `None` if no runs are left.
    fn fail_rate_without(self, own: Option<(u32, u32)>) -> Option<f64> {
        let (runs, failures) = own.unwrap_or_default();
        (self.runs > runs)
            .then(|| f64::from(self.failures - failures) / f64::from(self.runs - runs))
    }
}

impl Renumber for FeatureTracker {
    fn renumber(&mut self, ids: &Renumbering) {
        self.variants.renumber(ids);
        self.all_variants.renumber(ids);
        self.files.renumber(ids);
    }
}

impl Renumber for VariantHistory {
    fn renumber(&mut self, ids: &Renumbering) {
        self.tests.renumber(ids);
    }
}
