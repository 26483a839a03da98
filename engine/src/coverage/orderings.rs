//! The classic coverage-based test orderings: additional greedy, adaptive random and genetic.
//!
//! Each function takes the set of lines that each test covers and the width of those sets, and
//! returns every test's index, in running order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use rand::RngExt;

use crate::coverage_matrix::{BitMask, BitSet};
use crate::learn::{Generator, evolve};

/// The ratio between successive tiers of lines in the genetic search, which groups lines by how
/// many tests cover them: 1 to 7 tests, 8 to 63, and so on.
const TIER_RATIO: usize = 8;

/// Orders tests by the "additional" strategy (Rothermel and others, 1999): always the test that
/// covers the most new lines, or the earlier of two that tie. When no test adds a line, the covered
/// set is reset.
pub fn additional(tests: &[&BitSet], width: usize) -> Vec<usize> {
    let sizes: Vec<_> = tests.iter().map(|test| test.len()).collect();
    let (covering, empty): (Vec<usize>, Vec<usize>) =
        (0..tests.len()).partition(|&index| sizes[index] > 0);
    // A test adds nothing after an equal one, so it need not be looked at before the next round.
    let mut firsts = HashMap::default();
    let mut next_equal = vec![None; tests.len()];
    for test in covering.into_iter().rev() {
        next_equal[test] = firsts.insert(tests[test], test);
    }
    let mut left: Vec<_> = firsts.into_values().collect();
    let mut order = Vec::with_capacity(tests.len());
    while !left.is_empty() {
        let sized = left.into_iter().map(|test| (test, sizes[test]));
        let covered = &mut BitMask::new(width);
        let (taken, others) = greedy_cover(|test| tests[test], sized, |_, gain| gain, covered);
        left = others;
        left.extend(taken.iter().filter_map(|&test| next_equal[test]));
        order.extend(taken);
    }
    [order, empty].concat()
}

/// Greedily takes the test whose gain (the number of lines or methods that it adds to `covered`)
/// has the highest `value`, until no test adds anything. Returns the tests taken, in order, and the
/// rest.
///
/// `sized` has each test's index and size. A gain starts at the size and only falls, so only the
/// leading test's gain needs to be recomputed.
pub(super) fn greedy_cover<'a, W: Ord>(
    set: impl Fn(usize) -> &'a BitSet,
    sized: impl Iterator<Item = (usize, usize)>,
    value: impl Fn(usize, usize) -> W,
    covered: &mut BitMask,
) -> (Vec<usize>, Vec<usize>) {
    let mut bounds: BinaryHeap<_> = sized.map(|(i, size)| (value(i, size), Reverse(i))).collect();
    let mut taken = Vec::new();
    let mut others = Vec::new();
    while let Some((_, Reverse(index))) = bounds.pop() {
        let gain = set(index).count_outside(covered);
        let bound = (value(index, gain), Reverse(index));
        if gain == 0 {
            others.push(index);
        } else if bounds.peek().is_none_or(|next| bound > *next) {
            covered.add(set(index));
            taken.push(index);
        } else {
            bounds.push(bound);
        }
    }
    (taken, others)
}

/// A test that [`art`] has not yet ordered.
struct Waiting {
    index: usize,
    /// The least Jaccard distance from this test to the first `compared` tests of the order.
    distance: f64,
    compared: usize,
}

/// Orders tests by adaptive random testing (Jiang and others, 2009). The test that covers the most
/// lines is first. Each next test is the one, among some random candidates, whose coverage is
/// farthest from that of its nearest already ordered test.
pub fn art(tests: &[&BitSet], width: usize, generator: &mut Generator) -> Vec<usize> {
    let sizes: Vec<_> = tests.iter().map(|test| test.len()).collect();
    let (covering, empty): (Vec<usize>, Vec<usize>) =
        (0..tests.len()).partition(|&index| sizes[index] > 0);
    let mut order: Vec<_> =
        covering.iter().copied().min_by_key(|&index| Reverse(sizes[index])).into_iter().collect();
    let others = covering.into_iter().filter(|&index| index != order[0]);
    let mut waiting: Vec<_> =
        others.map(|index| Waiting { index, distance: 1.0, compared: 0 }).collect();
    let mut mask = BitMask::new(width);
    while !waiting.is_empty() {
        let drawn = draw_candidates(&mut waiting, tests, &mut mask, generator);
        // A distance only falls, so a candidate is dropped as soon as it is no farther than the
        // best.
        waiting[..drawn].sort_by(|one, other| other.distance.total_cmp(&one.distance));
        let mut best = 0;
        let mut farthest = -1.0;
        for (index, candidate) in waiting[..drawn].iter_mut().enumerate() {
            if candidate.distance <= farthest {
                break;
            }
            mask.clear();
            mask.add(tests[candidate.index]);
            while candidate.distance > farthest
                && let Some(&ordered) = order.get(candidate.compared)
            {
                let shared = tests[ordered].count_within(&mask);
                let either = sizes[ordered] + sizes[candidate.index] - shared;
                candidate.distance = candidate.distance.min(1.0 - shared as f64 / either as f64);
                candidate.compared += 1;
            }
            if candidate.distance > farthest {
                (best, farthest) = (index, candidate.distance);
            }
        }
        order.push(waiting.swap_remove(best).index);
    }
    [order, empty].concat()
}

/// Draws random tests from `waiting` until one covers no line that the earlier draws lack. Moves
/// those earlier draws to the front of `waiting`, and returns their number.
fn draw_candidates(
    waiting: &mut [Waiting],
    tests: &[&BitSet],
    mask: &mut BitMask,
    generator: &mut Generator,
) -> usize {
    mask.clear();
    let count = waiting.len();
    let adds_lines = |&drawn: &usize| {
        waiting.swap(drawn, generator.random_range(drawn..count));
        mask.add(tests[waiting[drawn].index]) > 0
    };
    (0..count).take_while(adds_lines).count()
}

/// Orders tests by a genetic search for the greatest average percentage of statements covered
/// (APSC).
pub fn genetic(tests: &[&BitSet], width: usize, generator: &mut Generator) -> Vec<usize> {
    if tests.is_empty() {
        return Vec::new();
    }
    let mut cover_counts = vec![0_usize; width];
    tests.iter().flat_map(|test| test.iter()).for_each(|line| cover_counts[line] += 1);
    // Lines that many tests cover are all found early, so each tier reads only as much of an order
    // as it needs.
    let tier = |level: u32| {
        let lines = BitMask::from_fn(width, |line| {
            cover_counts[line].checked_ilog(TIER_RATIO) == Some(level)
        });
        (lines.count(), tests.iter().map(|test| test.intersection(&lines)).collect::<Vec<_>>())
    };
    let tiers: Vec<_> = (0..=tests.len().ilog(TIER_RATIO)).map(tier).collect();
    // APSC rises as the sum of the steps at which each line is first covered falls.
    let earliness = |order: &[usize]| {
        let mut covered = BitMask::new(width);
        let mut steps = 0;
        for (lines, tests) in &tiers {
            let mut left = *lines;
            let mut order = order.iter();
            while left > 0
                && let Some(&index) = order.next()
            {
                steps += left;
                left -= covered.add(&tests[index]);
            }
        }
        -(steps as f64)
    };
    evolve(tests.len(), earliness, generator)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rand::SeedableRng;

    use super::*;

    type Set = BTreeSet<usize>;

    fn order(sets: &[Set], ordering: impl Fn(&[&BitSet]) -> Vec<usize>) -> Vec<usize> {
        let bits: Vec<BitSet> = sets.iter().map(|set| set.iter().copied().collect()).collect();
        ordering(&bits.iter().collect::<Vec<_>>())
    }

    fn plain_additional(sets: &[Set]) -> Vec<usize> {
        let mut left: Vec<_> = (0..sets.len()).collect();
        let mut order = vec![];
        let mut covered = Set::new();
        while !left.is_empty() {
            if left.iter().all(|&test| sets[test].is_subset(&covered)) {
                covered.clear();
            }
            let best =
                (0..left.len()).min_by_key(|&index| Reverse((&sets[left[index]] - &covered).len()));
            order.push(left.remove(best.unwrap()));
            covered.extend(&sets[order[order.len() - 1]]);
        }
        order
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn additional_matches_its_definition(sets in vec(btree_set((0..12_usize).prop_map(|n| n * 20), 0..6), 0..25)) {
            prop_assert_eq!(order(&sets, |tests| additional(tests, 240)), plain_additional(&sets));
        }

        /// Checks that adaptive random ordering always takes the test that is farthest from its
        /// nearest ordered test. Each test covers a line of its own, so the random draw includes
        /// every remaining test.
        #[test]
        fn art_takes_the_farthest_from_its_nearest(mut sets in vec(btree_set(0..15_usize, 0..9), 1..20)) {
            sets.iter_mut().zip(100..).for_each(|(set, own)| _ = set.insert(own));
            let got = order(&sets, |tests| art(tests, 120, &mut Generator::seed_from_u64(1)));
            prop_assert_eq!(Set::from_iter(got.clone()), Set::from_iter(0..sets.len()));
            prop_assert!(sets.iter().all(|set| set.len() <= sets[got[0]].len()));
            let distance = |a: &Set, b: &Set| 1.0 - (a & b).len() as f64 / (a | b).len() as f64;
            for step in 1..got.len() {
                let nearest = |test: usize| got[..step].iter().map(|&index| distance(&sets[index], &sets[test])).fold(1.0, f64::min);
                prop_assert!(got[step..].iter().all(|&later| nearest(later) <= nearest(got[step])));
            }
        }
    }

    #[test]
    fn the_genetic_search_beats_the_greedy_start() {
        // The largest test straddles the next two, which together cover everything.
        let sets = [2..9, 0..6, 6..12, 3..4, 0..0, 7..9].map(Set::from_iter);
        let got = order(&sets, |tests| genetic(tests, 12, &mut Generator::seed_from_u64(1)));
        assert_eq!(Set::from_iter(got[..2].to_vec()), Set::from([1, 2]));
    }
}
