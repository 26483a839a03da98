//! A Pareto front: the subsets that no other subset beats on every objective.

use std::cmp::Ordering;

use crate::coverage_matrix::BitMask;

/// The most subsets that a Pareto front keeps. Beyond this, those whose scores are closest to their
/// neighbours' are dropped.
const CAPACITY: usize = 100;

/// A subset of the items, with its score on each objective.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Subset {
    pub members: BitMask,
    /// The score on each objective, in order of preference. Higher is better.
    pub scores: Vec<f64>,
    size: usize,
}

/// A Pareto front: the subsets that no other dominates, with the best by the objectives in their
/// order of preference first. Of subsets with equal scores, only the smallest is kept.
#[derive(Default)]
pub(super) struct ParetoFront(pub(super) Vec<Subset>);

impl Subset {
    pub(super) fn new(scores: Vec<f64>, members: BitMask) -> Self {
        Self { size: members.count(), members, scores }
    }

    /// Returns whether this subset makes `other` redundant: it scores no worse on any objective
    /// and, if all scores are equal, is no larger.
    pub(super) fn dominates(&self, other: &Self) -> bool {
        let is_no_worse = self.scores.iter().zip(&other.scores).all(|(own, other)| own >= other);
        is_no_worse && (self.scores != other.scores || self.size <= other.size)
    }
}

impl ParetoFront {
    /// Adds the subsets that nothing on the front dominates, and removes those that they dominate.
    pub(super) fn add(&mut self, found: &[Subset]) {
        for new in found {
            if !self.0.iter().any(|kept| kept.dominates(new)) {
                self.0.retain(|kept| !new.dominates(kept));
                let is_preferred =
                    |kept: &Subset| kept.scores.partial_cmp(&new.scores) == Some(Ordering::Greater);
                self.0.insert(self.0.partition_point(is_preferred), new.clone());
            }
        }
        while self.0.len() > CAPACITY {
            let crowding = self.crowding();
            // The preferred subset is kept, however crowded it is.
            let least = (1..self.0.len()).min_by(|&a, &b| crowding[a].total_cmp(&crowding[b]));
            least.map(|least| self.0.remove(least));
        }
    }

    /// Returns each subset's crowding distance (Deb and others, 2002): how far apart its neighbours
    /// on the front are.
    pub(super) fn crowding(&self) -> Vec<f64> {
        let mut distances = vec![0.0; self.0.len()];
        let mut indexes: Vec<_> = (0..self.0.len()).collect();
        for objective in 0..self.0.first().map_or(0, |first| first.scores.len()) {
            let score = |index: usize| self.0[index].scores[objective];
            indexes.sort_by(|&one, &other| score(one).total_cmp(&score(other)));
            let least = indexes[0];
            let greatest = indexes[indexes.len() - 1];
            let spread = score(greatest) - score(least);
            if spread > 0.0 {
                (distances[least], distances[greatest]) = (f64::INFINITY, f64::INFINITY);
                for three in indexes.windows(3) {
                    distances[three[1]] += (score(three[2]) - score(three[0])) / spread;
                }
            }
        }
        distances
    }
}
