//! A compact set of names that loads as one block of bytes, however many names it has.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const HASH_BYTES: usize = 4;

/// A set that keeps only a 4-byte hash of each name, sorted. Like a Bloom filter, it can seem to
/// contain a name that was never added, but never misses one that was.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NameSet(#[serde(with = "serde_bytes")] Vec<u8>);

impl NameSet {
    /// Whether the name may have been added to the set. `true` can be a hash collision, but `false`
    /// is always right.
    pub fn may_contain(&self, name: &str) -> bool {
        self.0.as_chunks().0.binary_search(&short_hash(name)).is_ok()
    }

    /// Returns how many names were added, counting repeats.
    pub fn len(&self) -> usize {
        self.0.len() / HASH_BYTES
    }

    /// Adds names to the set.
    pub fn add(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0.extend(names.into_iter().flat_map(|name| short_hash(name.as_ref())));
        self.0.as_chunks_mut::<HASH_BYTES>().0.sort();
    }
}

/// Hashes a name in the same way on every machine, since a CI cache moves between them.
fn short_hash(name: &str) -> [u8; HASH_BYTES] {
    let hash = Sha256::digest(name);
    std::array::from_fn(|index| hash[index])
}
