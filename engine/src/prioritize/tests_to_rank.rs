//! What a policy may see of a job before it runs. The fields are private, so it cannot see the
//! results.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::keyed_rng::{self, KeyedRng};
use super::predict_durations::Durations;
use super::sort_keys::{sort_key, sorted_indexes};
use super::{Branch, PerTest};
use crate::features::BuildContext;
use crate::history::{TestId, VariantId};
use crate::score::TestBudget;

/// The number of earlier builds, and the test durations and failures seen in them. These are
/// tracked apart from what a policy learns.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Observations {
    pub(super) builds: u64,
    pub(super) durations: Durations,
    pub(super) failures: PerTest<PastFailures>,
}

/// How often a test has failed and whether it is still failing, for test selection.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct PastFailures {
    /// The number of builds in which the test ran and failed.
    pub(super) count: u32,
    pub(super) in_last_run: bool,
}

/// What is known of a job before it runs, besides its tests.
#[derive(Clone, Copy)]
pub(super) struct JobContext<'a> {
    pub(super) variant: Option<VariantId>,
    pub(super) branch: Option<Branch>,
    pub(super) build_context: BuildContext<'a>,
    pub(super) budget: &'a TestBudget,
}

/// The tests of a job that is about to run, and what is known of that job.
///
/// An order is a list of indexes into [`Self::tests`]. The sorting methods return one, and break
/// ties at random in a way that the seed makes repeatable.
pub struct Candidates<'a> {
    tests: &'a [TestId],
    seen: &'a Observations,
    expected_seconds: OnceLock<Vec<f64>>,
    job: JobContext<'a>,
    pub(super) rng: KeyedRng<'a>,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(
        tests: &'a [TestId],
        seen: &'a Observations,
        job: JobContext<'a>,
        rng: KeyedRng<'a>,
    ) -> Self {
        Self { tests, seen, expected_seconds: OnceLock::new(), job, rng }
    }

    /// Returns the tests to order. They are sorted by name, since the order in which they really
    /// ran could reveal which failed.
    pub fn tests(&self) -> &[TestId] {
        self.tests
    }

    /// Returns a test's name.
    pub fn name(&self, test: TestId) -> &'a str {
        &self.job.build_context.tokens.names().test(test).name
    }

    /// Returns the last known duration of the test at this index, or else the median of the other
    /// tests'.
    pub fn expected_seconds(&self, index: usize) -> f64 {
        let JobContext { variant, budget, .. } = self.job;
        let estimate = || self.seen.durations.expected(variant, self.tests, budget);
        self.expected_seconds.get_or_init(estimate)[index]
    }

    pub(super) fn past_failures(&self, index: usize) -> PastFailures {
        self.seen.failures.get(self.tests[index])
    }

    /// Returns the build's start time, code change and coverage.
    pub fn context(&self) -> BuildContext<'a> {
        self.job.build_context
    }

    /// Returns the job's variant (CI configuration), or `None` when the tests of all the build's
    /// variants are being ranked together.
    pub fn variant(&self) -> Option<VariantId> {
        self.job.variant
    }

    /// Returns the build's branch or pull request, if that is known.
    pub fn branch(&self) -> Option<Branch> {
        self.job.branch
    }

    /// Returns the job's test budget, which limits how much of the order will run.
    pub fn budget(&self) -> &TestBudget {
        self.job.budget
    }

    /// Returns the tests' indexes, sorted by `quality` with the highest first. A quality of NaN
    /// goes last.
    pub fn best_first(&self, mut quality: impl FnMut(TestId) -> f64) -> Vec<usize> {
        self.sorted_by_number(|_, test| -quality(test))
    }

    /// Orders the tests by an ascending number, computed from each one's index and id.
    pub fn sorted_by_number(&self, mut value: impl FnMut(usize, TestId) -> f64) -> Vec<usize> {
        let key = |(index, &test): (usize, &TestId)| {
            u128::from(sort_key(value(index, test))) << 64 | u128::from(self.tie_key(index))
        };
        sorted_indexes(self.tests.iter().enumerate().map(key).collect())
    }

    /// Orders the tests by an ascending key, computed from each one's index and id.
    pub fn sorted_by<K: Ord>(&self, key: impl Fn(usize, TestId) -> K) -> Vec<usize> {
        let tests = self.tests.iter().enumerate();
        let mut keyed: Vec<_> =
            tests.map(|(index, &test)| (key(index, test), self.tie_key(index))).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, last)| last as u32 as usize).collect()
    }

    /// Returns the random number that breaks this test's ties. The lower number goes first.
    pub fn tie_break(&self, index: usize) -> u32 {
        self.rng.tie_break(self.tests[index])
    }

    fn tie_key(&self, index: usize) -> u64 {
        u64::from(self.tie_break(index)) << 32 | index as u64
    }

    /// Returns a random number in `0.0..1.0`, which is fixed for this test in this build.
    pub fn uniform(&self, test: TestId) -> f64 {
        self.rng.uniform(test)
    }

    /// Returns a seed for the policy's own random number generator. It differs for each user's
    /// seed, each repetition of a replay, and each build.
    pub fn seed(&self) -> u64 {
        self.rng.key()
    }

    /// Shuffles `indexes`, which are indexes into [`Self::tests`], in a way that the seed makes
    /// repeatable.
    pub fn shuffle(&self, indexes: &mut [usize]) {
        indexes.sort_by_cached_key(|&index| self.rng.draw(self.tests[index], keyed_rng::SHUFFLE));
    }
}
