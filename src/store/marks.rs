//! A large set of names that loads at once.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const MARK_BYTES: usize = 4;

/// Has the first bytes of each name's hash, sorted. So it may seem to have a name that it was not given.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Marks(#[serde(with = "serde_bytes")] Vec<u8>);

impl Marks {
    pub fn may_have(&self, name: &str) -> bool {
        self.0.as_chunks().0.binary_search(&mark(name)).is_ok()
    }

    /// How many names it was given, a repeated one each time.
    pub fn count(&self) -> usize {
        self.0.len() / MARK_BYTES
    }

    pub fn add(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0.extend(names.into_iter().flat_map(|name| mark(name.as_ref())));
        self.0.as_chunks_mut::<MARK_BYTES>().0.sort();
    }
}

/// The same on every machine, since a cache travels.
fn mark(name: &str) -> [u8; MARK_BYTES] {
    let hash = Sha256::digest(name);
    std::array::from_fn(|place| hash[place])
}
