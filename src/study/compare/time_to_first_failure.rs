//! Measures how long a failing job takes to show a failure, in an order that its runner could
//! follow.

use failfirst_engine::prioritize::{ReplayedJob, Timeline};
use failfirst_engine::score::Fraction;
use failfirst_engine::stats::median;
use serde::{Deserialize, Serialize};

use super::scored_jobs::JobSet;

/// The limit on the samples kept for a median or a quantile. There is a sample for every failing
/// job in every replay of a history, and past this limit later replays add none.
pub(super) const MAX_SAMPLES: usize = 10_000_000;

/// A pair of values about the wait until a job shows a failure: one for the failures that are
/// scored, and one for those that are neither repeats nor known flakes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ByFailureKind<T> {
    /// The value for the failures that count towards the policies' scores.
    pub(super) scored: T,
    /// The value for first failures: those that are neither repeats nor known flakes, whatever the
    /// scoring filter.
    pub(super) first: T,
}

/// How long one replayed job takes to show a failure: the time and the number of tests up to the
/// end of the first test that fails.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct JobWait {
    seconds: f64,
    tests: u32,
}

/// The mean and median wait from the start of a failing job's tests to its first failure, over all
/// failing jobs and replays.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WaitSummary {
    pub mean: f64,
    pub median: f64,
}

/// How long failing jobs take to show a failure under one policy, with the sums needed to bootstrap
/// a confidence interval.
#[derive(Clone)]
pub(super) struct PolicyWait {
    pub(super) summary: WaitSummary,
    /// For each range of consecutive builds, the sum and the count of its jobs' waits for a
    /// failure.
    pub(super) ranges: Vec<Fraction>,
}

/// Collects how long each failing job takes to show a failure, over the repeated replays (runs) of
/// one policy.
#[derive(Default)]
pub(super) struct WaitSamples {
    /// For each variant and failing job, the wait for a failure summed over the runs.
    sums: Vec<Vec<f64>>,
    /// Each failing job's wait for a failure in each run, kept for the median.
    samples: Vec<f64>,
    runs: usize,
}

impl ByFailureKind<Vec<JobWait>> {
    /// Records how long a replayed job took to show a scored failure, and to show one that is
    /// neither a repeat nor a known flake. A kind that the job lacks is left out.
    pub(super) fn add(&mut self, job: &ReplayedJob<'_>, timeline: &Timeline<'_>) {
        let cycle = job.cycle;
        if cycle.has_scored_faults() {
            self.scored.extend(JobWait::of(job, |index| cycle.result(index).scored_faults() > 0));
        }
        if let Some(first) = timeline.first_failures(job.variant, cycle) {
            let is_first = |index: usize| first.binary_search(&cycle.tests[index]).is_ok();
            self.first.extend(JobWait::of(job, is_first));
        }
    }
}

impl JobWait {
    /// Measures the time and the number of tests in a job up to the end of the first test whose
    /// index `fails` accepts. Returns `None` if the job has no such test.
    fn of(job: &ReplayedJob<'_>, fails: impl Fn(usize) -> bool) -> Option<Self> {
        let mut wait = Self::default();
        for &index in job.runner_order? {
            wait.seconds += job.cycle.result(index).seconds;
            wait.tests += 1;
            if fails(index) {
                return Some(wait);
            }
        }
        None
    }
}

impl WaitSamples {
    /// Adds one replay of the history, given each variant's failing jobs' waits for a failure. They
    /// are measured in seconds if `is_timed`, and otherwise in tests.
    pub(super) fn add<'a>(
        &mut self,
        variants: impl ExactSizeIterator<Item = &'a Vec<JobWait>>,
        is_timed: bool,
    ) {
        let keeps_samples = self.samples.len() < MAX_SAMPLES;
        self.sums.resize(variants.len(), Vec::new());
        for (sums, waits) in self.sums.iter_mut().zip(variants) {
            sums.resize(waits.len(), 0.0);
            for (sum, wait) in sums.iter_mut().zip(waits) {
                let wait = if is_timed { wait.seconds } else { f64::from(wait.tests) };
                *sum += wait;
                self.samples.extend(keeps_samples.then_some(wait));
            }
        }
        self.runs += 1;
    }

    /// Returns the mean and median wait for a failure in `jobs`, with its sums in each range of
    /// builds. `jobs` must span all variants. Returns `None` if no wait was measured.
    pub(super) fn summarize(&self, jobs: &JobSet) -> Option<PolicyWait> {
        let median = median(self.samples.iter().copied())?;
        let mut total = Fraction::default();
        let mut ranges = Vec::new();
        for range in &jobs.ranges {
            let failing = &jobs.failing[range.failing.clone()];
            let part = failing.iter().map(|&(id, job)| self.sums[id.index()][job]).sum();
            let sum = Fraction { part, whole: (failing.len() * self.runs) as f64 };
            total += sum;
            ranges.push(sum);
        }
        Some(PolicyWait { summary: WaitSummary { mean: total.ratio()?, median }, ranges })
    }
}
