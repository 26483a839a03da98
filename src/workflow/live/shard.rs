//! One of several jobs that share a variant's tests.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::str::FromStr;

use super::Step;

const MAX_SHARDS: usize = 10_000;

/// `2/4`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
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
            _ => Err(format!("a shard is like 2/4, counted from 1, and of at most {MAX_SHARDS}")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index + 1, self.count)
    }
}

/// Each test's name, and its shard from 0.
pub(super) type Deal = Vec<(String, usize)>;

/// The longest test that is left goes to the shard with the least to do, which is within a third of
/// the best balance (Graham, 1969). The order of the steps plays no part.
pub(super) fn deal<'a>(steps: impl Iterator<Item = &'a Step>, count: usize) -> Deal {
    // No test that runs is free, so those with no duration are shared out too.
    let microseconds = |step: &Step| match step.runs {
        true => ((step.expected_seconds.unwrap_or(0.0) * 1e6) as u64).max(1),
        false => 0,
    };
    let mut tests =
        Vec::from_iter(steps.map(|step| (Reverse(microseconds(step)), &step.test.name)));
    tests.sort_unstable();
    let mut loads = BinaryHeap::from_iter((0..count).map(|shard| Reverse((0_u64, shard))));
    let deal_one = |(Reverse(time), name): (Reverse<u64>, &String)| {
        let Reverse((load, shard)) = &mut *loads.peek_mut()?;
        *load = load.saturating_add(time);
        Some((name.clone(), *shard))
    };
    tests.into_iter().filter_map(deal_one).collect()
}
