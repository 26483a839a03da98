//! Shard numbers such as `2/4`, for parallel jobs that divide one set of tests between them, and
//! the hash that assigns tests to shards.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const MAX_SHARDS: usize = 10_000;

/// One of several parallel jobs that divide a set of tests between them, written as `2/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// The shard's number, counted from 0.
    pub(super) index: usize,
    pub(super) count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.replace(' ', "").to_lowercase().replace("of", "/");
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((number @ 1.., count @ ..=MAX_SHARDS)) if number <= count => {
                Ok(Self { index: number - 1, count })
            }
            _ => Err(format!(
                "write a shard as 2/4: its number from 1, then the number of shards, up to {MAX_SHARDS}"
            )),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index + 1, self.count)
    }
}

/// Hashes a name to one of `count` buckets, counted from 0, as when assigning a test to a shard.
/// This rule must never change, since shards that run different versions of failfirst must agree,
/// and so must the plugins for pytest and Jest.
pub(super) fn bucket(name: &str, count: usize) -> usize {
    let digest = Sha256::digest(name);
    let number = digest.iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte));
    (number % count as u64) as usize
}
