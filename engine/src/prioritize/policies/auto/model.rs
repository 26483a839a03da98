//! Each test's chance of failing now.

use serde::{Deserialize, Serialize};

use super::Constants;
use super::context::{Context, FEATURES};
use super::past::Past;
use crate::history::{Renumber, Renumbering};
use crate::learn::{Logistic, sigmoid};
use crate::prioritize::{Outcomes, Ran};

/// Projects differ most in how often anything fails.
const BIAS_VARIANCE: f64 = 4.0;
/// How much jobs differ in that. A job in which all tests fail then teaches little about any.
const JOB_SPREAD: f64 = 1.5;
const NO_SPREAD: f64 = 1e-9;
/// Hundreds of tests that break, or are mended, together are one event and not hundreds. So a job
/// counts for at most so many such tests.
const FAULTS_IN_A_JOB: f64 = 3.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Model {
    pub(super) past: Past,
    /// The logit in a typical job.
    pub(super) odds: Logistic<{ FEATURES.len() }>,
    /// Turns that into the chance over all jobs, bad ones included (Platt scaling).
    calibration: Logistic<2>,
}

impl Model {
    pub(super) fn new(constants: &Constants) -> Self {
        let mut variances = [constants.variance; FEATURES.len()];
        variances[0] = BIAS_VARIANCE;
        Self {
            past: Past::default(),
            odds: Logistic::new(constants.prior, variances),
            calibration: Logistic::new([0.0, 1.0], [0.1, 0.01]),
        }
    }

    pub(super) fn chance(&self, context: &Context) -> f64 {
        sigmoid(self.calibration.logit(&[1.0, self.odds.logit(&context.features())]))
    }

    pub(super) fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let mut variants: Vec<_> = outcomes.by_variant().collect();
        for job in &mut variants {
            // That part of a suite passed says nothing of the case that failed.
            let context = self.past.before(Some(job.variant), None);
            let is_part = |test, ran: &Ran| ran.extent.is_part_of(context(test).own.cases);
            job.ran.retain(|(test, ran)| ran.faults > 0 || !is_part(*test, ran));
        }
        // In the first build every test is new, which says nothing of tests that are added later.
        for job in variants.iter().filter(|_| self.past.builds(None) > 0) {
            let tests = job.tests();
            let place = (Some(job.variant), outcomes.branch());
            let context = self.past.with_change(place, &tests, outcomes.circumstances());
            let mut rows = Vec::with_capacity(job.ran.len());
            let mut were_failing = 0;
            let mut broke = 0;
            for (place, ran) in job.places(&tests) {
                let context = context(place);
                let failed = ran.faults > 0;
                were_failing += u32::from(context.own.failed);
                broke += u32::from(failed && !context.own.failed);
                rows.push((context.features(), failed));
            }
            let worth = (FAULTS_IN_A_JOB / f64::from(were_failing.max(broke))).min(1.0);
            let foreseen = rows.iter().map(|(row, failed)| ([1.0, self.odds.logit(row)], *failed));
            self.calibration.learn(&foreseen.collect::<Vec<_>>(), NO_SPREAD, worth);
            self.odds.learn(&rows, JOB_SPREAD, worth);
        }
        self.past.add(&variants, outcomes.branch());
    }
}

impl Renumber for Model {
    fn renumber(&mut self, ids: &Renumbering) {
        self.past.renumber(ids);
    }
}
