//! All that a policy may see. The fields are private, so it cannot reach past them.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::dice::{self, Dice};
use super::durations::Durations;
use super::failures::{Failures, PastFailures};
use super::{Answer, Cycle, Extent, Picked};
use crate::features::Circumstances;
use crate::history::{TestId, VariantId};
use crate::score::Allowance;

/// A line of development: a pull request, or else a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch(pub u64);

impl Branch {
    /// Travis gives a pull request the name of the branch that it is aimed at.
    pub fn of(name: Option<&str>, pull_request: Option<u64>) -> Option<Self> {
        pull_request.or(name.map(dice::hash)).map(Self)
    }
}

/// What is known of a job before it runs, besides its tests.
#[derive(Clone, Copy)]
pub(super) struct Occasion<'a> {
    pub(super) variant: Option<VariantId>,
    pub(super) branch: Option<Branch>,
    pub(super) circumstances: Circumstances<'a>,
    pub(super) allowance: &'a Allowance,
}

/// A build before it runs.
pub struct Candidates<'a> {
    tests: &'a [TestId],
    durations: &'a Durations,
    expected_seconds: OnceLock<Vec<f64>>,
    failures: &'a Failures,
    occasion: Occasion<'a>,
    pub(super) dice: Dice<'a>,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(
        tests: &'a [TestId],
        durations: &'a Durations,
        failures: &'a Failures,
        occasion: Occasion<'a>,
        dice: Dice<'a>,
    ) -> Self {
        Self { tests, durations, expected_seconds: OnceLock::new(), failures, occasion, dice }
    }

    /// Sorted by name, since the order in which they really ran could give failures away.
    pub fn tests(&self) -> &[TestId] {
        self.tests
    }

    /// The last duration seen of the test at this place, or else the median of the others'.
    pub fn expected_seconds(&self, place: usize) -> f64 {
        let Occasion { variant, allowance, .. } = self.occasion;
        self.expected_seconds
            .get_or_init(|| self.durations.expected(variant, self.tests, allowance))[place]
    }

    pub(super) fn past_failures(&self, place: usize) -> PastFailures {
        self.failures.of(self.tests[place])
    }

    /// The build's time, change and coverage.
    pub fn circumstances(&self) -> Circumstances<'a> {
        self.occasion.circumstances
    }

    /// None for the union of the variants.
    pub fn variant(&self) -> Option<VariantId> {
        self.occasion.variant
    }

    pub fn branch(&self) -> Option<Branch> {
        self.occasion.branch
    }

    /// The budget that the order will be run under.
    pub fn allowance(&self) -> &Allowance {
        self.occasion.allowance
    }

    /// The places, highest quality first, with ties broken at random.
    pub fn best_first(&self, mut quality: impl FnMut(TestId) -> f64) -> Vec<usize> {
        self.sorted_by_number(|_, test| -quality(test))
    }

    /// The places, lowest value first, with ties broken at random.
    pub fn sorted_by_number(&self, mut value: impl FnMut(usize, TestId) -> f64) -> Vec<usize> {
        let key = |(place, &test): (usize, &TestId)| {
            u128::from(ordered(value(place, test))) << 64 | u128::from(self.last_key(place))
        };
        sorted_places(self.tests.iter().enumerate().map(key).collect())
    }

    /// The same for any key.
    pub fn sorted_by<K: Ord>(&self, key: impl Fn(usize, TestId) -> K) -> Vec<usize> {
        let tests = self.tests.iter().enumerate();
        let mut keyed: Vec<_> =
            tests.map(|(place, &test)| (key(place, test), self.last_key(place))).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, last)| last as u32 as usize).collect()
    }

    /// Of two equal tests, the one with the lower value goes first, and then the first by name.
    pub fn tie_break(&self, place: usize) -> u32 {
        self.dice.tie_break(self.tests[place])
    }

    fn last_key(&self, place: usize) -> u64 {
        u64::from(self.tie_break(place)) << 32 | place as u64
    }

    /// A draw from 0 up to 1 for this test in this build.
    pub fn uniform(&self, test: TestId) -> f64 {
        self.dice.uniform(test)
    }

    /// For a generator of the policy's own. It differs with the seed, the run and the build.
    pub fn seed(&self) -> u64 {
        self.dice.key()
    }

    pub fn shuffle(&self, places: &mut [usize]) {
        places.sort_by_cached_key(|&place| self.dice.roll(self.tests[place], dice::SHUFFLE));
    }
}

/// Takes keys whose lowest 32 bits are their places. Whole numbers sort faster than tuples.
pub(super) fn sorted_places(mut keys: Vec<u128>) -> Vec<usize> {
    // Most tests tie in the upper half, and those sort faster by the lower half alone.
    let usual = keys.get(keys.len() / 2).map_or(0, |key| key >> 64);
    let mut tied = Vec::with_capacity(keys.len());
    tied.extend(keys.extract_if(.., |key| *key >> 64 == usual).map(|key| key as u64));
    tied.sort_unstable();
    keys.sort_unstable();
    let (before, after) = keys.split_at(keys.partition_point(|key| key >> 64 < usual));
    let lower = |key: &u128| *key as u64;
    let all = before.iter().map(lower).chain(tied).chain(after.iter().map(lower));
    all.map(|key| key as u32 as usize).collect()
}

/// An integer that sorts as `value` does, for use in a key.
pub(super) fn ordered(value: f64) -> u64 {
    // Adding 0 makes -0 equal to 0.
    let bits = (value + 0.0).to_bits();
    if value < 0.0 { !bits } else { bits | 1 << 63 }
}

/// A build after it ran: the whole order, with results only for the tests that ran.
pub struct Outcomes<'a> {
    whole: &'a Played<'a>,
    variants: &'a [Played<'a>],
    circumstances: Circumstances<'a>,
    /// Those that the build was ranked with.
    pub(super) dice: Dice<'a>,
}

/// One cycle, as it was ordered and run.
pub(super) struct Played<'a> {
    /// None for the union of the variants.
    pub(super) variant: Option<VariantId>,
    pub(super) cycle: &'a Cycle<'a>,
    /// Places in the cycle's tests.
    pub(super) order: Vec<usize>,
    /// For each step of the order, whether that test ran.
    pub(super) ran: Vec<bool>,
    /// The same places in an order that the runner could follow, if that was asked for.
    pub(super) runner_order: Option<Vec<usize>>,
    /// What a selector would have run, if one was asked.
    pub(super) selection: Option<Picked>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub test: TestId,
    /// None if the budget left the test out.
    pub ran: Option<Ran>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ran {
    pub faults: u32,
    pub seconds: Option<f64>,
    /// Its place in the job as CI really ran it.
    pub position: u32,
    pub extent: Extent,
}

impl Played<'_> {
    pub(super) fn that_ran(&self) -> impl Iterator<Item = (TestId, Answer)> + Clone {
        let steps = self.order.iter().zip(&self.ran).filter(|&(_, &ran)| ran);
        steps.map(|(&place, _)| (self.cycle.tests[place], self.cycle.answer(place)))
    }
}

impl Outcome {
    /// Whether it ran and failed.
    pub fn failed(&self) -> bool {
        self.ran.is_some_and(|ran| ran.faults > 0)
    }
}

impl Ran {
    fn of(answer: Answer) -> Self {
        Self {
            faults: answer.faults,
            seconds: answer.measured_seconds(),
            position: answer.position,
            extent: answer.extent,
        }
    }
}

impl<'a> Outcomes<'a> {
    pub(super) fn new(
        whole: &'a Played<'a>,
        variants: &'a [Played<'a>],
        circumstances: Circumstances<'a>,
        dice: Dice<'a>,
    ) -> Self {
        Self { whole, variants, circumstances, dice }
    }

    /// In the order that the policy gave. Under WTS, these are the union's outcomes; if the policy
    /// ranked each variant instead, they are by name, and a test ran if any variant ran it.
    pub fn in_order(&self) -> impl ExactSizeIterator<Item = Outcome> + Clone {
        let Played { cycle, order, ran, .. } = self.whole;
        order.iter().zip(ran).map(|(&place, &ran)| Outcome {
            test: cycle.tests[place],
            ran: ran.then(|| Ran::of(cycle.answer(place))),
        })
    }

    /// The same tests, by name.
    pub fn tests(&self) -> &[TestId] {
        &self.whole.cycle.tests
    }

    /// Those of them that ran and failed, in no order.
    pub fn failures(&self) -> Vec<TestId> {
        let Played { cycle, ran, .. } = self.whole;
        if cycle.failing.is_empty() || ran.iter().fold(true, |all, &ran| all & ran) {
            return cycle.failing.clone();
        }
        self.in_order().filter(Outcome::failed).map(|outcome| outcome.test).collect()
    }

    /// What each variant ran, under its own budget.
    pub fn by_variant(&self) -> impl Iterator<Item = VariantOutcomes> {
        self.variants.iter().filter_map(VariantOutcomes::of)
    }

    pub fn branch(&self) -> Option<Branch> {
        self.whole.cycle.branch
    }

    /// The same as the build's [`Candidates::seed`].
    pub fn seed(&self) -> u64 {
        self.dice.key()
    }

    /// The same as the build's [`Candidates::tie_break`] of this test.
    pub fn tie_break(&self, test: TestId) -> u32 {
        self.dice.tie_break(test)
    }

    pub fn circumstances(&self) -> Circumstances<'a> {
        self.circumstances
    }
}

/// One variant's part in a build. It says nothing of the order.
pub struct VariantOutcomes {
    pub variant: VariantId,
    /// Sorted by name.
    pub ran: Vec<(TestId, Ran)>,
    /// By the replay's budget, or by that of the real job.
    pub left_out: Vec<TestId>,
}

impl VariantOutcomes {
    /// Those that ran and those that did not, sorted by name.
    pub fn tests(&self) -> Vec<TestId> {
        let ran = self.ran.iter().map(|&(test, _)| test);
        let mut tests: Vec<_> = ran.chain(self.left_out.iter().copied()).collect();
        tests.sort();
        tests
    }

    /// Each result, with its test's place among those.
    pub fn places(&self, tests: &[TestId]) -> impl Iterator<Item = (usize, Ran)> {
        let mut tests = tests.iter().enumerate();
        self.ran
            .iter()
            .filter_map(move |(test, ran)| Some((tests.find(|(_, t)| *t == test)?.0, *ran)))
    }

    fn of(Played { variant, cycle, order, ran, .. }: &Played<'_>) -> Option<Self> {
        let mut did_run = vec![false; ran.len()];
        order.iter().zip(ran).for_each(|(&place, &ran)| did_run[place] = ran);
        let mut outcomes =
            Self { variant: (*variant)?, ran: Vec::new(), left_out: cycle.deferred.clone() };
        for ((&test, answer), ran) in cycle.tests.iter().zip(cycle.answers()).zip(did_run) {
            if ran {
                outcomes.ran.push((test, Ran::of(answer)))
            } else {
                outcomes.left_out.push(test)
            }
        }
        Some(outcomes)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::sorted_places;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn places_come_in_the_order_of_their_keys(parts in prop::collection::vec((0..4_u128, 0..4_u128), 0..40)) {
            let keys: Vec<_> = parts.iter().zip(0..).map(|((value, tie), place)| value << 64 | tie << 32 | place).collect();
            let mut expected: Vec<_> = (0..parts.len()).collect();
            expected.sort_by_key(|&place| parts[place]);
            prop_assert_eq!(sorted_places(keys), expected);
        }
    }
}
