//! The subsets that no other beats on every objective.

use std::cmp::Ordering;

use crate::matrix::Mask;

/// Past this, the most crowded are dropped.
const CAPACITY: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Subset {
    pub members: Mask,
    /// In order of preference. More is better.
    pub scores: Vec<f64>,
    size: usize,
}

/// Sorted by preference. Of subsets that score alike, it keeps the smallest.
#[derive(Default)]
pub(super) struct Front(Vec<Subset>);

impl Subset {
    pub(super) fn new(scores: Vec<f64>, members: Mask) -> Self {
        Self { size: members.count(), members, scores }
    }

    pub(super) fn dominates(&self, other: &Self) -> bool {
        let is_no_worse = self.scores.iter().zip(&other.scores).all(|(own, other)| own >= other);
        is_no_worse && (self.scores != other.scores || self.size <= other.size)
    }
}

impl Front {
    pub(super) fn subsets(&self) -> &[Subset] {
        &self.0
    }

    pub(super) fn into_subsets(self) -> Vec<Subset> {
        self.0
    }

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
            // The preferred one stays, wherever it lies.
            let least = (1..self.0.len()).min_by(|&a, &b| crowding[a].total_cmp(&crowding[b]));
            least.map(|least| self.0.remove(least));
        }
    }

    /// Each one's crowding distance (Deb and others, 2002): how far apart its neighbours lie.
    pub(super) fn crowding(&self) -> Vec<f64> {
        let mut distances = vec![0.0; self.0.len()];
        let mut places: Vec<_> = (0..self.0.len()).collect();
        for objective in 0..self.0.first().map_or(0, |first| first.scores.len()) {
            let score = |place: usize| self.0[place].scores[objective];
            places.sort_by(|&one, &other| score(one).total_cmp(&score(other)));
            let least = places[0];
            let greatest = places[places.len() - 1];
            let spread = score(greatest) - score(least);
            if spread > 0.0 {
                (distances[least], distances[greatest]) = (f64::INFINITY, f64::INFINITY);
                for three in places.windows(3) {
                    distances[three[1]] += (score(three[2]) - score(three[0])) / spread;
                }
            }
        }
        distances
    }
}
