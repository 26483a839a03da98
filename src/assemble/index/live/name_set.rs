//! A large set of names that loads at once.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const HASH_BYTES: usize = 4;

/// Has the first bytes of each name's hash, sorted. So it may seem to have a name that it was not given.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NameSet(#[serde(with = "serde_bytes")] Vec<u8>);

impl NameSet {
    pub fn may_contain(&self, name: &str) -> bool {
        self.0.as_chunks().0.binary_search(&short_hash(name)).is_ok()
    }

    /// How many names it was given, a repeated one each time.
    pub fn len(&self) -> usize {
        self.0.len() / HASH_BYTES
    }

    pub fn add(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0.extend(names.into_iter().flat_map(|name| short_hash(name.as_ref())));
        self.0.as_chunks_mut::<HASH_BYTES>().0.sort();
    }
}

/// The same on every machine, since a cache travels.
fn short_hash(name: &str) -> [u8; HASH_BYTES] {
    let hash = Sha256::digest(name);
    std::array::from_fn(|index| hash[index])
}
