//! The Kruskal-Wallis test (1952) of whether any of several independent samples tends to be higher,
//! with Conover and Iman's test (1979) of which pairs differ.

use super::ranks::Ranks;
use super::{Significance, p_values};

/// The Kruskal-Wallis test, which compares several independent samples by their ranks.
pub struct KruskalWallis {
    /// Each sample's size and mean rank.
    samples: Vec<(f64, f64)>,
    values: f64,
    /// The sum of the ranks' squared deviations.
    total: f64,
    /// The part of `total` that is due to differences between the samples.
    between: f64,
}

impl KruskalWallis {
    /// Ranks the values of all the samples together.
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

    /// Tests whether any sample tends to be higher than another.
    pub fn test(&self) -> Option<Significance> {
        let h = (self.values - 1.0) * self.between / self.total;
        p_values::chi_squared(h, self.samples.len() as f64 - 1.0)
    }

    /// Tests whether the samples at two indexes differ, by the Conover-Iman test. The p-value is
    /// not adjusted for the number of pairs.
    pub fn conover(&self, one: usize, other: usize) -> Option<Significance> {
        let (size, rank) = self.samples[one];
        let (other_size, other_rank) = self.samples[other];
        let freedom = self.values - self.samples.len() as f64;
        let within = (self.total - self.between).max(0.0) / freedom;
        let error = (within * (size.recip() + other_size.recip())).sqrt();
        p_values::student_of_gap(rank - other_rank, error, freedom)
    }
}
