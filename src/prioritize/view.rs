//! All that a policy may see. The fields are private, so it cannot reach past them.

use jiff::Timestamp;

use super::dice::Dice;
use super::{Answer, Cycle};
use crate::history::{TestId, VariantId};

const TIE_STREAM: u64 = 0;
const UNIFORM_STREAM: u64 = 1;
const SHUFFLE_STREAM: u64 = 2;

/// A build before it runs.
pub struct Candidates<'a> {
    tests: &'a [TestId],
    expected_seconds: &'a [f64],
    started_at: Option<Timestamp>,
    dice: Dice<'a>,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(
        tests: &'a [TestId],
        expected_seconds: &'a [f64],
        started_at: Option<Timestamp>,
        dice: Dice<'a>,
    ) -> Self {
        Self { tests, expected_seconds, started_at, dice }
    }

    /// Sorted by name, since the order in which they really ran could give failures away.
    pub fn tests(&self) -> &[TestId] {
        self.tests
    }

    /// The last duration seen of the test at this place, or else the median of the others'.
    pub fn expected_seconds(&self, place: usize) -> f64 {
        self.expected_seconds[place]
    }

    pub fn started_at(&self) -> Option<Timestamp> {
        self.started_at
    }

    /// The places, highest quality first, with ties broken at random.
    pub fn best_first(&self, quality: impl Fn(TestId) -> f64) -> Vec<usize> {
        self.sorted_by(|_, test| ordered(-quality(test)))
    }

    /// The places, lowest key first, with ties broken at random.
    pub fn sorted_by<K: Ord>(&self, key: impl Fn(usize, TestId) -> K) -> Vec<usize> {
        let tests = self.tests.iter().enumerate();
        let mut keyed: Vec<_> = tests
            .map(|(place, &test)| (key(place, test), self.dice.roll(test, TIE_STREAM), place))
            .collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(.., place)| place).collect()
    }

    /// A draw from 0 up to 1 for this test in this build.
    pub fn uniform(&self, test: TestId) -> f64 {
        const BITS: u32 = f64::MANTISSA_DIGITS;
        (self.dice.roll(test, UNIFORM_STREAM) >> (u64::BITS - BITS)) as f64 / (1_u64 << BITS) as f64
    }

    pub fn shuffle(&self, places: &mut [usize]) {
        places.sort_by_cached_key(|&place| self.dice.roll(self.tests[place], SHUFFLE_STREAM));
    }
}

/// An integer that sorts as `value` does, for use in a key.
pub(super) fn ordered(value: f64) -> u64 {
    // Adding 0 makes -0 equal to 0.
    let bits = (value + 0.0).to_bits();
    if value < 0.0 { !bits } else { bits | 1 << 63 }
}

/// A build after it ran: the whole order, with results only for the tests that ran.
pub struct Outcomes<'a> {
    cycle: &'a Cycle,
    order: &'a [usize],
    ran: &'a [bool],
    variants: &'a [(VariantId, &'a Cycle)],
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
}

impl Outcome {
    /// Whether it ran and failed.
    pub fn failed(&self) -> bool {
        self.ran.is_some_and(|ran| ran.faults > 0)
    }
}

impl Ran {
    fn of(answer: &Answer) -> Self {
        Self {
            faults: answer.faults,
            seconds: answer.measured_seconds(),
            position: answer.position,
        }
    }
}

impl<'a> Outcomes<'a> {
    pub(super) fn new(
        cycle: &'a Cycle,
        order: &'a [usize],
        ran: &'a [bool],
        variants: &'a [(VariantId, &'a Cycle)],
    ) -> Self {
        Self { cycle, order, ran, variants }
    }

    /// In the order that the policy gave. Under WTS, these are the union's outcomes.
    pub fn in_order(&self) -> impl ExactSizeIterator<Item = Outcome> + Clone {
        self.order.iter().zip(self.ran).map(|(&place, &ran)| Outcome {
            test: self.cycle.tests[place],
            ran: ran.then(|| Ran::of(&self.cycle.answers[place])),
        })
    }

    /// Each variant's own result for each test that ran.
    pub fn by_variant(&self) -> impl Iterator<Item = (VariantId, TestId, Ran)> {
        self.in_order().filter(|outcome| outcome.ran.is_some()).flat_map(
            |Outcome { test, .. }| {
                self.variants.iter().filter_map(move |&(variant, cycle)| {
                    let place = cycle.tests.binary_search(&test).ok()?;
                    Some((variant, test, Ran::of(&cycle.answers[place])))
                })
            },
        )
    }
}
