//! How long a failing job takes to show a failure, in an order that its runner could follow.

use failfirst_engine::prioritize::{Timeline, Turn};
use failfirst_engine::score::Fraction;
use failfirst_engine::stats::median;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Slice;
use super::outcome::MOST_SINGLES;

/// A value for each of the two sets of failures whose wait is measured.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ByFailures<T> {
    /// For the failures that the scoring filter leaves in.
    pub(super) scored: T,
    /// For those that are neither repeats nor known flakes, whatever the filter.
    pub(super) first: T,
}

/// One job's wait in one run: its tests up to the end of the first one that fails.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct JobWait {
    seconds: f64,
    tests: u32,
}

/// The wait over failing jobs and runs.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Wait {
    pub mean: f64,
    pub median: f64,
}

/// A policy's wait, and what an interval over builds needs.
#[derive(Clone)]
pub(super) struct Waits {
    pub(super) wait: Wait,
    /// The sum and the count of the waits in each of the slice's stretches.
    pub(super) stretches: Vec<Fraction>,
}

/// The waits of a cell's runs so far.
#[derive(Default)]
pub(super) struct WaitSamples {
    /// For each variant, each failing job's sum over the runs.
    sums: Vec<Vec<f64>>,
    /// Those of single jobs in single runs.
    singles: Vec<f64>,
    runs: usize,
}

impl ByFailures<Vec<JobWait>> {
    /// Adds the turn's wait for each set of failures that its job has.
    pub(super) fn add(&mut self, turn: &Turn<'_>, timeline: &Timeline<'_>) {
        let cycle = turn.cycle;
        if cycle.has_scored_faults() {
            self.scored.extend(JobWait::of(turn, |place| cycle.answer(place).scored_faults() > 0));
        }
        if let Some(first) = timeline.first_failures(turn.variant, cycle) {
            let is_first = |place: usize| first.binary_search(&cycle.tests[place]).is_ok();
            self.first.extend(JobWait::of(turn, is_first));
        }
    }
}

impl JobWait {
    /// None unless the job has a test at a place that `fails`.
    fn of(turn: &Turn<'_>, fails: impl Fn(usize) -> bool) -> Option<Self> {
        let mut wait = Self::default();
        for &place in turn.runner_order? {
            wait.seconds += turn.cycle.answer(place).seconds;
            wait.tests += 1;
            if fails(place) {
                return Some(wait);
            }
        }
        None
    }
}

impl WaitSamples {
    /// Adds one run, given each variant's waits. They count in seconds if `is_timed`, or else in tests.
    pub(super) fn add<'a>(
        &mut self,
        variants: impl ExactSizeIterator<Item = &'a Vec<JobWait>>,
        is_timed: bool,
    ) {
        let keeps_singles = self.singles.len() < MOST_SINGLES;
        self.sums.resize(variants.len(), Vec::new());
        for (sums, waits) in self.sums.iter_mut().zip(variants) {
            sums.resize(waits.len(), 0.0);
            for (sum, wait) in sums.iter_mut().zip(waits) {
                let wait = if is_timed { wait.seconds } else { f64::from(wait.tests) };
                *sum += wait;
                self.singles.extend(keeps_singles.then_some(wait));
            }
        }
        self.runs += 1;
    }

    /// Sums up the runs. `slice` holds the failing jobs of all variants. None if no wait was measured.
    pub(super) fn waits(&self, slice: &Slice) -> Option<Waits> {
        let median = median(self.singles.iter().copied())?;
        let mut total = Fraction::default();
        let mut stretches = Vec::new();
        for stretch in &slice.stretches {
            let jobs = &slice.failing[stretch.failing.clone()];
            let part = jobs.iter().map(|&(variant, job)| self.sums[variant.index()][job]).sum();
            let sum = Fraction { part, whole: (jobs.len() * self.runs) as f64 };
            total += sum;
            stretches.push(sum);
        }
        Some(Waits { wait: Wait { mean: total.ratio()?, median }, stretches })
    }
}
