//! What the runs of a cell come to.

use failfirst_engine::prioritize::Turn;
use failfirst_engine::score::{BuildScore, Metric, Sums, Tally};
use failfirst_engine::stats::quantile;
use serde::{Deserialize, Serialize};

use super::Slice;
use super::runs::Record;
use super::slice::Stretch;
use super::wait::{ByFailures, WaitSamples};

const STEPS: usize = 100;
/// Quantiles are of every failing job in every run or, past so many, in the first runs.
pub(super) const MOST_SINGLES: usize = 10_000_000;

/// For each hundredth of a job's time, the share of its failing tests that end in it, summed over jobs.
#[derive(Clone, Serialize, Deserialize)]
pub struct FoundCurve(Vec<f64>);

/// One policy's results on one slice.
pub struct Outcome {
    /// Each run's.
    pub(super) runs: Vec<Sums>,
    /// Each stretch's, over all runs.
    pub(super) stretches: Vec<Sums>,
    /// Each failing job's score by the leading metric, as a mean over runs.
    pub scores: Vec<Option<f64>>,
    /// Of those scores in single runs: the quantiles at 5%, 25%, 50%, 75% and 95%.
    pub spread: Option<[f64; 5]>,
    found: FoundCurve,
}

/// What a history's jobs are measured by.
#[derive(Clone, Copy)]
pub(super) struct Measures {
    pub(super) lead: Metric,
    /// Otherwise waits are counted in tests.
    pub(super) is_timed: bool,
}

/// A cell's runs so far.
pub(super) struct Gathering {
    measures: Measures,
    variants: Vec<Gathered>,
    pub(super) waits: ByFailures<WaitSamples>,
}

struct Gathered {
    runs: Vec<Sums>,
    /// Each failing job's, over the runs.
    jobs: Vec<Sums>,
    /// Those of single jobs in single runs.
    scores: Vec<f64>,
    found: FoundCurve,
}

impl Default for FoundCurve {
    fn default() -> Self {
        Self(vec![0.0; STEPS])
    }
}

impl FoundCurve {
    /// In a job that took no time, each test counts as equally long.
    pub(super) fn add(&mut self, score: &BuildScore, turn: &Turn<'_>) {
        let is_timed = score.total_seconds > 0.0;
        let total = if is_timed { score.total_seconds } else { turn.order.len() as f64 };
        let mut used = 0.0;
        for test in turn.executions().filter(|test| test.ran) {
            used += if is_timed { test.seconds } else { 1.0 };
            if test.faults > 0 {
                // A test that ends on a step, but for rounding, belongs to it.
                let step = (used / total * STEPS as f64 - 1e-9) as usize;
                self.0[step.min(STEPS - 1)] += 1.0 / score.failing as f64;
            }
        }
    }

    fn absorb(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, share)| *sum += share);
    }
}

impl Outcome {
    /// A metric in each run that has it.
    pub fn values(&self, metric: Metric) -> Vec<f64> {
        self.runs.iter().filter_map(|run| run.value(metric)).collect()
    }

    /// Shares of a job's time from none to all, each with the share of its failing tests found by then.
    pub fn found(&self) -> Vec<(f64, f64)> {
        let jobs = (self.scores.len() * self.runs.len()) as f64;
        let so_far = self.found.0.iter().zip(1..).scan(0.0, |sum, (share, step)| {
            *sum += share;
            Some((f64::from(step) / STEPS as f64, *sum / jobs))
        });
        [(0.0, 0.0)].into_iter().chain(so_far).collect()
    }
}

impl Gathering {
    pub(super) fn new(optimal: &[Tally], measures: Measures) -> Self {
        let empty = |best: &Tally| Gathered {
            runs: Vec::new(),
            jobs: vec![Sums::default(); best.failing.len()],
            scores: Vec::new(),
            found: FoundCurve::default(),
        };
        Self {
            measures,
            variants: optimal.iter().map(empty).collect(),
            waits: ByFailures::default(),
        }
    }

    pub(super) fn add(&mut self, records: &[Record], optimal: &[Tally]) {
        let singles: usize = self.variants.iter().map(|its| its.jobs.len() * its.runs.len()).sum();
        for ((gathered, record), best) in self.variants.iter_mut().zip(records).zip(optimal) {
            gathered.runs.push(record.tally.sums(best));
            let scores = record.tally.failing.iter().zip(&best.failing);
            for (job, (score, best)) in gathered.jobs.iter_mut().zip(scores) {
                let single = Sums::of_failing(score, best);
                *job += single;
                if singles < MOST_SINGLES {
                    gathered.scores.extend(single.value(self.measures.lead));
                }
            }
            gathered.found.absorb(&record.found);
        }
        let is_timed = self.measures.is_timed;
        self.waits.scored.add(records.iter().map(|record| &record.waits.scored), is_timed);
        self.waits.first.add(records.iter().map(|record| &record.waits.first), is_timed);
    }

    pub(super) fn outcome(&self, slice: &Slice) -> Outcome {
        let mut runs = vec![Sums::default(); self.variants[0].runs.len()];
        let mut found = FoundCurve::default();
        let variants = || slice.variants.iter().map(|variant| &self.variants[variant.index()]);
        for own in variants() {
            runs.iter_mut().zip(&own.runs).for_each(|(sums, &more)| *sums += more);
            found.absorb(&own.found);
        }
        let jobs = slice
            .failing
            .iter()
            .map(|&(variant, place)| &self.variants[variant.index()].jobs[place]);
        let jobs: Vec<_> = jobs.collect();
        let of_stretch = |stretch: &Stretch| {
            let mut sums = Sums::of_passing(stretch.passing * runs.len());
            jobs[stretch.failing.clone()].iter().for_each(|&&job| sums += job);
            sums
        };
        let mut singles: Vec<_> = variants().flat_map(|own| &own.scores).copied().collect();
        let mut at = |share: f64| quantile(&mut singles, share);
        let mut spread = || Some([at(0.05)?, at(0.25)?, at(0.5)?, at(0.75)?, at(0.95)?]);
        Outcome {
            stretches: slice.stretches.iter().map(of_stretch).collect(),
            scores: jobs.iter().map(|job| job.value(self.measures.lead)).collect(),
            spread: spread(),
            runs,
            found,
        }
    }
}
