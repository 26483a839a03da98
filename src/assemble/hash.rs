//! A hash that stands for a name, where keeping the name itself would cost too much.

use std::hash::{BuildHasher, Hash};

/// The same in every process.
pub(super) fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
