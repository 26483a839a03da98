//! Sorts tests by integer keys, which is faster than sorting by floats or tuples.

/// Sorts keys whose lowest 32 bits are their own indexes, and returns those indexes.
pub(super) fn sorted_indexes(mut keys: Vec<u128>) -> Vec<usize> {
    // Most tests tie in the upper half, and those sort faster by the lower half alone.
    let common = keys.get(keys.len() / 2).map_or(0, |key| key >> 64);
    let mut tied = Vec::with_capacity(keys.len());
    tied.extend(keys.extract_if(.., |key| *key >> 64 == common).map(|key| key as u64));
    tied.sort_unstable();
    keys.sort_unstable();
    let (before, after) = keys.split_at(keys.partition_point(|key| key >> 64 < common));
    let lower = |key: &u128| *key as u64;
    let all = before.iter().map(lower).chain(tied).chain(after.iter().map(lower));
    all.map(|key| key as u32 as usize).collect()
}

/// Returns an integer that sorts as `value` does.
pub(super) fn sort_key(value: f64) -> u64 {
    // Adding 0 makes -0 equal to 0.
    let bits = (value + 0.0).to_bits();
    if value < 0.0 { !bits } else { bits | 1 << 63 }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::sorted_indexes;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn indexes_come_in_the_order_of_their_keys(parts in prop::collection::vec((0..4_u128, 0..4_u128), 0..40)) {
            let keys: Vec<_> = parts.iter().zip(0..).map(|((value, tie), index)| value << 64 | tie << 32 | index).collect();
            let mut expected: Vec<_> = (0..parts.len()).collect();
            expected.sort_by_key(|&index| parts[index]);
            prop_assert_eq!(sorted_indexes(keys), expected);
        }
    }
}
