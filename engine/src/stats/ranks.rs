//! Ranks with ties, and the tests of several independent samples that go by them.

use super::{Significance, tails};

/// Values ranked from 1, the least first. Equal values share their mean rank.
pub(super) struct Ranks {
    /// In the order of the values.
    pub(super) ranks: Vec<f64>,
    pub(super) has_ties: bool,
}

impl Ranks {
    pub(super) fn of(values: &[f64]) -> Self {
        let mut order: Vec<_> = (0..values.len()).collect();
        order.sort_unstable_by(|&one, &other| values[one].total_cmp(&values[other]));
        let mut ranks = vec![0.0; values.len()];
        let mut before = 0;
        let mut has_ties = false;
        for equal in order.chunk_by(|&one, &other| values[one] == values[other]) {
            let rank = before as f64 + (equal.len() + 1) as f64 / 2.0;
            equal.iter().for_each(|&place| ranks[place] = rank);
            before += equal.len();
            has_ties |= equal.len() > 1;
        }
        Self { ranks, has_ties }
    }

    pub(super) fn middle(&self) -> f64 {
        (self.ranks.len() + 1) as f64 / 2.0
    }

    /// The sum of squared distances from the middle. Ties shrink it, so a statistic that divides by
    /// it needs no further correction for them.
    pub(super) fn scatter(&self) -> f64 {
        self.ranks.iter().map(|rank| (rank - self.middle()).powi(2)).sum()
    }
}

/// Whether any of several samples tends to be higher (Kruskal and Wallis, 1952), and which pairs
/// differ (Conover and Iman, 1979).
pub struct KruskalWallis {
    /// Each sample's size and mean rank.
    samples: Vec<(f64, f64)>,
    values: f64,
    /// The ranks' scatter, and the part of it that lies between the samples.
    total: f64,
    between: f64,
}

impl KruskalWallis {
    pub fn of(samples: &[&[f64]]) -> Self {
        let all = Ranks::of(&samples.concat());
        let mut ranks = all.ranks.iter();
        let size_and_rank = |sample: &&[f64]| {
            let size = sample.len() as f64;
            (size, ranks.by_ref().take(sample.len()).sum::<f64>() / size)
        };
        let samples: Vec<_> = samples.iter().map(size_and_rank).collect();
        let between = samples.iter().map(|(size, rank)| size * (rank - all.middle()).powi(2)).sum();
        Self { samples, values: all.ranks.len() as f64, total: all.scatter(), between }
    }

    pub fn test(&self) -> Option<Significance> {
        let h = (self.values - 1.0) * self.between / self.total;
        tails::chi_squared(h, self.samples.len() as f64 - 1.0)
    }

    /// Of two samples, by their places. Not adjusted for the number of pairs.
    pub fn conover(&self, one: usize, other: usize) -> Option<Significance> {
        let (size, rank) = self.samples[one];
        let (other_size, other_rank) = self.samples[other];
        let freedom = self.values - self.samples.len() as f64;
        let within = (self.total - self.between).max(0.0) / freedom;
        let error = (within * (size.recip() + other_size.recip())).sqrt();
        tails::student_of_gap(rank - other_rank, error, freedom)
    }
}
