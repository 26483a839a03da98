//! Sums up the repeated replays (runs) of one policy under one set of conditions.

use failfirst_engine::score::{Metric, MetricSums, RunScores};
use failfirst_engine::stats::quantile;

use super::replayer::{DetectionCurve, VariantRun};
use super::scored_jobs::{BuildRange, JobSet};
use super::time_to_first_failure::{ByFailureKind, MAX_SAMPLES, WaitSamples};

/// One policy's results on one set of jobs, over all its runs.
pub struct PolicyResults {
    /// For each run, the sums over jobs from which the metrics are computed.
    pub(super) runs: Vec<MetricSums>,
    /// For each range of consecutive builds, the sums over its jobs and all runs from which the
    /// metrics are computed. The bootstrap resamples these.
    pub(super) ranges: Vec<MetricSums>,
    /// Each failing job's score by the metric that picks the best policy, as a mean over runs.
    pub job_scores: Vec<Option<f64>>,
    /// The 5%, 25%, 50%, 75% and 95% quantiles of single jobs' scores in single runs.
    pub quantiles: Option<[f64; 5]>,
    detection: DetectionCurve,
}

/// Running totals over the repeated replays (runs) of one policy under one set of conditions.
pub(super) struct CellTotals<'a> {
    primary_metric: Metric,
    /// Whether the wait for a job's first failure is measured in seconds, and not in tests run.
    is_timed: bool,
    /// The optimal order's scores in each variant, which some metrics are relative to.
    optimal: &'a [RunScores],
    variants: Vec<VariantTotals>,
    pub(super) waits: ByFailureKind<WaitSamples>,
}

/// One variant's part of [`CellTotals`].
#[derive(Default)]
struct VariantTotals {
    runs: Vec<MetricSums>,
    /// For each failing job, the sums over all runs from which its metrics are computed.
    jobs: Vec<MetricSums>,
    /// Each failing job's score in each run, by the metric that picks the best policy. Quantiles
    /// are taken from these.
    samples: Vec<f64>,
    detection: DetectionCurve,
}

impl PolicyResults {
    /// Returns a metric's value in each run for which it is defined.
    pub fn values(&self, metric: Metric) -> Vec<f64> {
        self.runs.iter().filter_map(|run| run.value(metric)).collect()
    }

    /// Returns the points of the failure detection curve: a share of a job's time, from 0 to 1, and
    /// the mean share of its failing tests that have been found by then.
    pub fn detection_curve(&self) -> Vec<(f64, f64)> {
        self.detection.points(self.job_scores.len() * self.runs.len())
    }
}

impl<'a> CellTotals<'a> {
    pub(super) fn new(optimal: &'a [RunScores], primary_metric: Metric, is_timed: bool) -> Self {
        let variants = optimal.iter().map(|_| VariantTotals::default()).collect();
        Self { primary_metric, is_timed, optimal, variants, waits: ByFailureKind::default() }
    }

    /// Adds one replay of the history to the totals, given its results in each variant.
    pub(super) fn add(&mut self, run: &[VariantRun]) {
        let samples: usize = self.variants.iter().map(|one| one.jobs.len() * one.runs.len()).sum();
        for ((totals, variant), optimal) in self.variants.iter_mut().zip(run).zip(self.optimal) {
            totals.runs.push(variant.scores.sums(optimal));
            totals.jobs.resize(optimal.failing.len(), MetricSums::default());
            let scores = variant.scores.failing.iter().zip(&optimal.failing);
            for (job, (score, optimal)) in totals.jobs.iter_mut().zip(scores) {
                let sums = MetricSums::of_failing(score, optimal);
                *job += sums;
                if samples < MAX_SAMPLES {
                    totals.samples.extend(sums.value(self.primary_metric));
                }
            }
            totals.detection.merge(&variant.detection);
        }
        self.waits.scored.add(run.iter().map(|variant| &variant.waits.scored), self.is_timed);
        self.waits.first.add(run.iter().map(|variant| &variant.waits.first), self.is_timed);
    }

    /// Returns the policy's results on `jobs`, by combining the totals of the variants that they
    /// span.
    pub(super) fn results(&self, jobs: &JobSet) -> PolicyResults {
        let mut runs = vec![MetricSums::default(); self.variants[0].runs.len()];
        let mut detection = DetectionCurve::default();
        let mut samples = Vec::new();
        for totals in jobs.variants.iter().map(|variant| &self.variants[variant.index()]) {
            runs.iter_mut().zip(&totals.runs).for_each(|(sums, &more)| *sums += more);
            detection.merge(&totals.detection);
            samples.extend(&totals.samples);
        }
        let failing = jobs.failing.iter().map(|&(id, job)| &self.variants[id.index()].jobs[job]);
        let failing: Vec<_> = failing.collect();
        let range_sums = |range: &BuildRange| {
            let mut sums = MetricSums::of_passing(range.passing * runs.len());
            failing[range.failing.clone()].iter().for_each(|&&job| sums += job);
            sums
        };
        let mut at = |share: f64| quantile(&mut samples, share);
        let mut quantiles = || Some([at(0.05)?, at(0.25)?, at(0.5)?, at(0.75)?, at(0.95)?]);
        PolicyResults {
            ranges: jobs.ranges.iter().map(range_sums).collect(),
            job_scores: failing.iter().map(|job| job.value(self.primary_metric)).collect(),
            quantiles: quantiles(),
            runs,
            detection,
        }
    }
}
