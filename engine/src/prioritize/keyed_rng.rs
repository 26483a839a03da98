//! Random numbers that are a hash of the seed, the replay's repetition number, the number of
//! earlier builds and the test's name.
//!
//! With no generator to advance, a draw cannot depend on the order of rows, on threads, or on how
//! many draws came before it.

use rand::SeedableRng;

use crate::history::{Names, TestId};
use crate::learn::Generator;

/// The id of the stream of random numbers that breaks ties between tests. Each purpose has its own
/// independent stream.
const TIES: u64 = 0;
const UNIFORM: u64 = 1;
pub(super) const SHUFFLE: u64 = 2;
pub(super) const ACTIONS: u64 = 3;
pub(super) const SAMPLE: u64 = 4;

/// The user's seed and the number of the replay's repetition, which together fix every random
/// number.
#[derive(Clone, Copy)]
pub(crate) struct Seed {
    pub seed: u64,
    /// Which repetition of the replay this is, counted from 0. Orders for real CI jobs use 0.
    pub run: u64,
}

/// The source of one build's random numbers, which gives each test its own by hashing its name.
#[derive(Clone, Copy)]
pub(super) struct KeyedRng<'a> {
    key: u64,
    name_hashes: &'a [u64],
}

impl<'a> KeyedRng<'a> {
    pub(super) fn new(seed: Seed, earlier_builds: u64, name_hashes: &'a [u64]) -> Self {
        Self { key: mix(mix(mix(seed.seed) ^ seed.run) ^ earlier_builds), name_hashes }
    }

    /// Returns a test's random number in one stream. Different streams are independent.
    pub(super) fn draw(self, test: TestId, stream: u64) -> u64 {
        mix(mix(self.key ^ stream) ^ self.name_hashes[test.index()])
    }

    pub(super) fn tie_break(self, test: TestId) -> u32 {
        (self.draw(test, TIES) >> 32) as u32
    }

    /// Returns a test's random number in `0.0..1.0`.
    pub(super) fn uniform(self, test: TestId) -> f64 {
        const BITS: u32 = f64::MANTISSA_DIGITS;
        (self.draw(test, UNIFORM) >> (u64::BITS - BITS)) as f64 / (1_u64 << BITS) as f64
    }

    pub(super) fn key(self) -> u64 {
        self.key
    }

    /// Returns a generator for draws that belong to no test, such as a model's. Each build seeds it
    /// afresh.
    pub(super) fn generator(self) -> Generator {
        Generator::seed_from_u64(self.key)
    }
}

pub(super) fn name_hashes(names: &Names) -> Vec<u64> {
    names.tests().map(|(_, test)| hash(&test.name)).collect()
}

/// Hashes a name, with the same result on every machine and in every release.
pub(super) fn hash(text: &str) -> u64 {
    text.bytes().fold(0, |hash, byte| mix(hash ^ u64::from(byte)))
}

/// One step of SplitMix64 (Steele, Lea and Flood, 2014).
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
