//! The classic orders by coverage. Each takes the tests' sets and their width, and gives every place.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use rand::RngExt;

use crate::learn::{Generator, evolve};
use crate::matrix::{Bits, Mask};

/// Each tier has the lines that so many times as many tests cover as those of the tier before.
const TIER_RATIO: usize = 8;

/// The test with the most new lines first, and the earlier of two that tie. When none adds a line,
/// what is covered is forgotten (Rothermel and others, 1999).
pub fn additional(tests: &[&Bits], width: usize) -> Vec<usize> {
    let sizes: Vec<_> = tests.iter().map(|test| test.len()).collect();
    let (busy, idle): (Vec<usize>, Vec<usize>) = (0..tests.len()).partition(|&at| sizes[at] > 0);
    // A test adds nothing after an equal one, so it need not be looked at before the next round.
    let mut firsts = HashMap::default();
    let mut next_equal = vec![None; tests.len()];
    busy.into_iter().rev().for_each(|at| next_equal[at] = firsts.insert(tests[at], at));
    let mut left: Vec<_> = firsts.into_values().collect();
    let mut order = Vec::with_capacity(tests.len());
    while !left.is_empty() {
        let sized = left.into_iter().map(|at| (at, sizes[at]));
        let (taken, others) = cover(|at| tests[at], sized, |_, gain| gain, &mut Mask::new(width));
        left = others.into_iter().chain(taken.iter().filter_map(|&at| next_equal[at])).collect();
        order.extend(taken);
    }
    [order, idle].concat()
}

/// Takes the test whose gain to `covered` is worth the most, until none adds anything. Gives those
/// and the others. A gain only falls from the test's size, so only the leader's is worked out again.
pub(super) fn cover<'a, W: Ord>(
    set: impl Fn(usize) -> &'a Bits,
    sized: impl Iterator<Item = (usize, usize)>,
    worth: impl Fn(usize, usize) -> W,
    covered: &mut Mask,
) -> (Vec<usize>, Vec<usize>) {
    let mut bounds = BinaryHeap::from_iter(sized.map(|(at, size)| (worth(at, size), Reverse(at))));
    let mut taken = Vec::new();
    let mut others = Vec::new();
    while let Some((_, Reverse(at))) = bounds.pop() {
        let gain = set(at).count_outside(covered);
        let bound = (worth(at, gain), Reverse(at));
        if gain == 0 {
            others.push(at);
        } else if bounds.peek().is_none_or(|next| bound > *next) {
            covered.add(set(at));
            taken.push(at);
        } else {
            bounds.push(bound);
        }
    }
    (taken, others)
}

/// A test that `art` has yet to place.
struct Waiting {
    place: usize,
    /// The least Jaccard distance to the first so many placed tests.
    distance: f64,
    compared: usize,
}

/// The largest test first, and then of some random candidates the one farthest from its nearest
/// placed test. Candidates are drawn until one adds no line to the others (Jiang and others, 2009).
pub fn art(tests: &[&Bits], width: usize, generator: &mut Generator) -> Vec<usize> {
    let sizes: Vec<_> = tests.iter().map(|test| test.len()).collect();
    let (busy, idle): (Vec<usize>, Vec<usize>) = (0..tests.len()).partition(|&at| sizes[at] > 0);
    let mut order: Vec<_> =
        busy.iter().copied().min_by_key(|&at| Reverse(sizes[at])).into_iter().collect();
    let others = busy.into_iter().filter(|&place| place != order[0]);
    let mut waiting: Vec<_> =
        others.map(|place| Waiting { place, distance: 1.0, compared: 0 }).collect();
    let mut mask = Mask::new(width);
    while !waiting.is_empty() {
        let drawn = draw(&mut waiting, tests, &mut mask, generator);
        // A distance only falls, so a candidate is given up as soon as it is no farther than the best.
        waiting[..drawn].sort_by(|one, other| other.distance.total_cmp(&one.distance));
        let mut best = 0;
        let mut farthest = -1.0;
        for (at, candidate) in waiting[..drawn].iter_mut().enumerate() {
            if candidate.distance <= farthest {
                break;
            }
            mask.clear();
            mask.add(tests[candidate.place]);
            while let Some(&placed) =
                order.get(candidate.compared).filter(|_| candidate.distance > farthest)
            {
                let shared = tests[placed].count_within(&mask);
                let either = sizes[placed] + sizes[candidate.place] - shared;
                candidate.distance = candidate.distance.min(1.0 - shared as f64 / either as f64);
                candidate.compared += 1;
            }
            if candidate.distance > farthest {
                (best, farthest) = (at, candidate.distance);
            }
        }
        order.push(waiting.swap_remove(best).place);
    }
    [order, idle].concat()
}

/// Moves the candidates to the front, and gives their count.
fn draw(
    waiting: &mut [Waiting],
    tests: &[&Bits],
    mask: &mut Mask,
    generator: &mut Generator,
) -> usize {
    mask.clear();
    let count = waiting.len();
    let adds_lines = |&drawn: &usize| {
        waiting.swap(drawn, generator.random_range(drawn..count));
        mask.add(tests[waiting[drawn].place]) > 0
    };
    (0..count).take_while(adds_lines).count()
}

/// A genetic search for the order with the greatest average percentage of statements covered.
pub fn genetic(tests: &[&Bits], width: usize, generator: &mut Generator) -> Vec<usize> {
    if tests.is_empty() {
        return Vec::new();
    }
    let mut coverers = vec![0_usize; width];
    tests.iter().flat_map(|test| test.iter()).for_each(|line| coverers[line] += 1);
    // Lines that many tests cover are all found early, so each tier is followed only as far as it must be.
    let tier = |level: u32| {
        let lines =
            Mask::from_fn(width, |line| coverers[line].checked_ilog(TIER_RATIO) == Some(level));
        (lines.count(), tests.iter().map(|test| test.within(&lines)).collect::<Vec<_>>())
    };
    let tiers: Vec<_> = (0..=tests.len().ilog(TIER_RATIO)).map(tier).collect();
    // APSC rises as the sum of the steps at which each line is first covered falls.
    let earliness = |order: &[usize]| {
        let mut covered = Mask::new(width);
        let mut steps = 0;
        for (lines, tests) in &tiers {
            let mut left = *lines;
            let mut order = order.iter();
            while let Some(&place) = order.next().filter(|_| left > 0) {
                steps += left;
                left -= covered.add(&tests[place]);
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

    fn order(sets: &[Set], technique: impl Fn(&[&Bits]) -> Vec<usize>) -> Vec<usize> {
        let bits: Vec<_> = sets.iter().map(|set| Bits::from_iter(set.iter().copied())).collect();
        technique(&bits.iter().collect::<Vec<_>>())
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
                (0..left.len()).min_by_key(|&at| Reverse((&sets[left[at]] - &covered).len()));
            order.push(left.remove(best.unwrap()));
            covered.extend(&sets[order[order.len() - 1]]);
        }
        order
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn additional_is_its_definition(sets in vec(btree_set((0..12_usize).prop_map(|n| n * 20), 0..6), 0..25)) {
            prop_assert_eq!(order(&sets, |tests| additional(tests, 240)), plain_additional(&sets));
        }

        /// With a line of its own in each test, every test that is left is a candidate.
        #[test]
        fn art_takes_the_farthest_from_its_nearest(mut sets in vec(btree_set(0..15_usize, 0..9), 1..20)) {
            sets.iter_mut().zip(100..).for_each(|(set, own)| _ = set.insert(own));
            let got = order(&sets, |tests| art(tests, 120, &mut Generator::seed_from_u64(1)));
            prop_assert_eq!(Set::from_iter(got.clone()), Set::from_iter(0..sets.len()));
            prop_assert!(sets.iter().all(|set| set.len() <= sets[got[0]].len()));
            let distance = |a: &Set, b: &Set| 1.0 - (a & b).len() as f64 / (a | b).len() as f64;
            for step in 1..got.len() {
                let nearest = |test: usize| got[..step].iter().map(|&at| distance(&sets[at], &sets[test])).fold(1.0, f64::min);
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
