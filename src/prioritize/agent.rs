//! An agent drives one policy through builds. It sees the answers, and keeps them from the policy.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::dice::Dice;
use super::policy::Ranker;
use super::{Candidates, Cycle, Outcomes, PerTest, Policy, Seed};
use crate::history::{TestId, VariantId};
use crate::score::Allowance;
use crate::stats::median;

pub(super) struct Agent<'t> {
    ranker: Ranker,
    planner: Planner,
    seed: Seed,
    earlier_builds: u64,
    name_hashes: &'t [u64],
}

/// One build as an agent played it.
pub(super) struct Played {
    /// Places in the cycle's tests.
    pub(super) order: Vec<usize>,
    /// For each step of the order, whether that test ran.
    pub(super) ran: Vec<bool>,
    /// Time spent ranking and learning.
    pub(super) took: Duration,
}

impl<'t> Agent<'t> {
    pub(super) fn new(policy: &Policy, seed: Seed, name_hashes: &'t [u64]) -> Self {
        Self {
            ranker: policy.ranker(),
            planner: Planner::default(),
            seed,
            earlier_builds: 0,
            name_hashes,
        }
    }

    /// Orders a build that has not run. An oracle cannot.
    pub(super) fn rank(
        &self,
        tests: &[TestId],
        started_at: Option<Timestamp>,
    ) -> Option<Vec<usize>> {
        let Ranker::Learner(policy) = &self.ranker else { return None };
        let dice = Dice::new(self.seed, self.earlier_builds, self.name_hashes);
        let expected = self.planner.expected_seconds(tests);
        Some(policy.rank(&Candidates::new(tests, &expected, started_at, dice)))
    }

    /// Orders a build, runs it under the allowance, and learns from what ran. `variants` are the
    /// cycles that `cycle` is made of.
    pub(super) fn play(
        &mut self,
        cycle: &Cycle,
        variants: &[(VariantId, &Cycle)],
        allowance: &Allowance,
    ) -> Played {
        let clock = Instant::now();
        let order = match self.ranker {
            Ranker::Oracle(order) => order(cycle),
            Ranker::Learner(_) => self.rank(&cycle.tests, cycle.started_at).unwrap_or_default(),
        };
        let ranking = clock.elapsed();
        let ran = self.planner.admit(cycle, &order, allowance);
        self.planner.remember(cycle, &order, &ran);

        let clock = Instant::now();
        if let Ranker::Learner(policy) = &mut self.ranker {
            policy.observe(&Outcomes::new(cycle, &order, &ran, variants));
        }
        self.earlier_builds += 1;
        Played { order, ran, took: ranking + clock.elapsed() }
    }
}

/// Runs orders under a budget, and remembers how long the tests that ran took.
#[derive(Clone, Default)]
pub(super) struct Planner {
    last_seconds: PerTest<Option<f64>>,
}

impl Planner {
    /// For each step of the order, whether that test runs.
    pub(super) fn admit(&self, cycle: &Cycle, order: &[usize], allowance: &Allowance) -> Vec<bool> {
        if allowance.is_planned() {
            let expected = self.expected_seconds(&cycle.tests);
            allowance.admit(order.iter().map(|&place| expected[place]))
        } else {
            allowance.admit(order.iter().map(|&place| cycle.answers[place].seconds))
        }
    }

    pub(super) fn remember(&mut self, cycle: &Cycle, order: &[usize], ran: &[bool]) {
        for (&place, _) in order.iter().zip(ran).filter(|&(_, &ran)| ran) {
            let last = self.last_seconds.get_mut(cycle.tests[place]);
            *last = cycle.answers[place].measured_seconds().or(*last);
        }
    }

    /// Each test's last duration, or else the median of the others'. With nothing known, all are 0
    /// and so all fit.
    fn expected_seconds(&self, tests: &[TestId]) -> Vec<f64> {
        let known = tests.iter().map(|&test| self.last_seconds.get(test));
        let mut usual = None;
        let mut usual =
            || *usual.get_or_insert_with(|| median(known.clone().flatten()).unwrap_or(0.0));
        known.clone().map(|seconds| seconds.unwrap_or_else(&mut usual)).collect()
    }
}
