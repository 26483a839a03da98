//! A fast 64-bit hash, used as a key where keeping the names themselves would cost too much.

use std::hash::{BuildHasher, Hash};

/// Hashes a value with a fixed seed, so the result is the same in every process.
pub(super) fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
