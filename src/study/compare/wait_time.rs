//! Measures how long a failing job takes to show a failure, in an order that its runner could
//! follow.

use failfirst_engine::prioritize::{ReplayedJob, Timeline};
use failfirst_engine::score::Fraction;
use failfirst_engine::stats::median;
use serde::{Deserialize, Serialize};

use super::scored_jobs::JobSet;

/// The limit on the values kept for a median or a quantile. There is one for every failing job in
/// every run, and past this limit later runs add none.
pub(super) const MAX_SAMPLES: usize = 10_000_000;

/// A value for each of the two kinds of failure whose wait is measured.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ByFailureKind<T> {
    /// The value for the failures that the scoring filter keeps.
    pub(super) scored: T,
    /// The value for first failures: those that are neither repeats nor known flakes, whatever the
    /// scoring filter.
    pub(super) first: T,
}

/// One job's wait in one run: the time and the number of tests up to the end of the first test that
/// fails.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct JobWait {
    seconds: f64,
    tests: u32,
}

/// The mean and median wait for a failure, over failing jobs and runs.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WaitSummary {
    pub mean: f64,
    pub median: f64,
}

/// A policy's wait for a failure, with the sums that an interval over builds needs.
#[derive(Clone)]
pub(super) struct PolicyWait {
    pub(super) summary: WaitSummary,
    /// The sum and the count of the waits in each range of builds.
    pub(super) ranges: Vec<Fraction>,
}

/// Collects the waits of a cell's runs as they finish.
#[derive(Default)]
pub(super) struct WaitSamples {
    /// The sum of each failing job's waits over the runs, for each variant.
    sums: Vec<Vec<f64>>,
    /// Single jobs' waits in single runs, for the median.
    samples: Vec<f64>,
    runs: usize,
}

impl ByFailureKind<Vec<JobWait>> {
    /// Adds a replayed job's wait for each kind of failure that the job has.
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
    /// Measures the wait for the first test whose index `fails` accepts. Returns `None` if the job
    /// has no such test.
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
    /// Adds one run, given each variant's waits. They are measured in seconds if `is_timed`, and
    /// otherwise in tests.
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

    /// Sums up the runs over `jobs`, which must span all variants. Returns `None` if no wait was
    /// measured.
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
