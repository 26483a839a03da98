//! The logistic model from which `auto` gets each test's chance of failing.

use serde::{Deserialize, Serialize};

use super::constants::Constants;
use super::features::{FEATURES, TestContext};
use super::project_stats::ProjectStats;
use crate::history::{Renumber, Renumbering};
use crate::learn::{Logistic, sigmoid};
use crate::prioritize::{Outcomes, RunResult};

/// The prior variance of the bias. It is large, since projects differ most in how often anything
/// fails.
const BIAS_VARIANCE: f64 = 4.0;
/// The variance of a logit offset that all of a job's tests share, which is how much the failure
/// rate varies from job to job. It makes a job in which all tests fail teach little about any one.
const JOB_SPREAD: f64 = 1.5;
/// The number of tests in a job for which the prior's rate of failure holds.
const PRIOR_JOB_SIZE: f64 = 100.0;
const NO_SPREAD: f64 = 1e-9;
/// The most newly failing, or previously failing, tests that one job counts for in training. A job
/// with more is weighted down, since hundreds of tests that break together are one event, not
/// hundreds.
const MAX_FAILURES_PER_JOB: f64 = 3.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Model {
    pub(super) past: ProjectStats,
    /// Predicts the logit of a test failing in a typical job.
    pub(super) odds: Logistic<{ FEATURES.len() }>,
    /// Turns the logit that `odds` predicts for a typical job into a test's chance of failing over
    /// all jobs, including those in which many tests fail (Platt scaling).
    calibration: Logistic<2>,
}

impl Model {
    pub(super) fn new(constants: &Constants) -> Self {
        let mut variances = [constants.variance; FEATURES.len()];
        variances[0] = BIAS_VARIANCE;
        Self {
            past: ProjectStats::default(),
            odds: Logistic::new(constants.prior, variances),
            calibration: Logistic::new([0.0, 1.0], [0.1, 0.01]),
        }
    }

    /// Returns a function from what is known of a test to its chance of failing, in a job of this
    /// many tests.
    pub(super) fn chances(&self, tests: usize) -> impl Fn(&TestContext) -> f64 {
        // Until the project's own rate is learned, a larger job is not taken to fail more often.
        let size = (tests as f64 / PRIOR_JOB_SIZE).max(1.0);
        let shift = if self.past.builds(None) < 2 { size.ln() } else { 0.0 };
        move |context| {
            sigmoid(self.calibration.logit(&[1.0, self.odds.logit(&context.features())]) - shift)
        }
    }

    pub(super) fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let mut variants: Vec<_> = outcomes.by_variant().collect();
        for job in &mut variants {
            // A pass of only part of a suite says nothing about the case that failed before.
            let context = self.past.before(Some(job.variant), None);
            let is_part = |test, ran: &RunResult| ran.extent.is_partial(context(test).own.cases);
            job.ran.retain(|(test, ran)| ran.faults > 0 || !is_part(*test, ran));
        }
        let branch = outcomes.branch();
        // In the first build every test is new, which says nothing of tests that are added later.
        // A partial list holds little but failures, so it would teach that most tests fail.
        for job in variants.iter().filter(|job| self.past.builds(None) > 0 && !job.is_partial) {
            let tests = job.tests();
            let variant = Some(job.variant);
            let context = self.past.with_change(variant, branch, &tests, outcomes.context());
            let mut rows = Vec::with_capacity(job.ran.len());
            let mut were_failing = 0;
            let mut broke = 0;
            for (index, ran) in job.indexed(&tests) {
                let context = context(index);
                let failed = ran.faults > 0;
                were_failing += u32::from(context.own.failed);
                broke += u32::from(failed && !context.own.failed);
                rows.push((context.features(), failed));
            }
            let weight = (MAX_FAILURES_PER_JOB / f64::from(were_failing.max(broke))).min(1.0);
            let predictions =
                rows.iter().map(|(row, failed)| ([1.0, self.odds.logit(row)], *failed));
            self.calibration.learn(&predictions.collect::<Vec<_>>(), NO_SPREAD, weight);
            self.odds.learn(&rows, JOB_SPREAD, weight);
        }
        self.past.add(&variants, branch);
    }
}

impl Renumber for Model {
    fn renumber(&mut self, ids: &Renumbering) {
        self.past.renumber(ids);
    }
}
