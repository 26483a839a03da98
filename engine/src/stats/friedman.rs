//! The Friedman test (1940) of whether some treatments rank higher than others across blocks, with
//! Conover's test of which pairs differ.

use super::ranks::Ranks;
use super::{Significance, p_values};

/// The Friedman test, which compares treatments (such as policies) that were each measured in the
/// same blocks (such as projects).
pub struct Friedman {
    /// Each treatment's mean rank, where the least value of a block has rank 1.
    pub mean_ranks: Vec<f64>,
    blocks: f64,
    /// The sum of the ranks' squared deviations.
    total: f64,
    /// The part of `total` that is due to differences between the treatments.
    between: f64,
}

impl Friedman {
    /// Ranks the values within each block. Every block must have a value for each treatment.
    pub fn of(blocks: &[Vec<f64>]) -> Self {
        let ranked: Vec<_> = blocks.iter().map(|block| Ranks::of(block)).collect();
        let count = blocks.len() as f64;
        let treatments = blocks.first().map_or(0, Vec::len);
        let mean_rank = |treatment: usize| {
            ranked.iter().map(|block| block.ranks[treatment]).sum::<f64>() / count
        };
        let mean_ranks: Vec<_> = (0..treatments).map(mean_rank).collect();
        let between =
            mean_ranks.iter().map(|rank| count * (rank - ranked[0].middle()).powi(2)).sum();
        Self { blocks: count, total: ranked.iter().map(Ranks::scatter).sum(), between, mean_ranks }
    }

    /// Tests whether any treatment differs from the others.
    pub fn test(&self) -> Option<Significance> {
        let freedom = self.mean_ranks.len() as f64 - 1.0;
        let statistic = self.blocks * freedom * self.between / self.total;
        p_values::chi_squared(statistic, freedom).filter(|_| self.blocks > 1.0)
    }

    /// Tests whether the treatments at two indexes differ, by Conover's test. The p-value is not
    /// adjusted for the number of pairs.
    pub fn conover(&self, one: usize, other: usize) -> Option<Significance> {
        let freedom = (self.blocks - 1.0) * (self.mean_ranks.len() as f64 - 1.0);
        let within = (self.total - self.between).max(0.0) / freedom;
        let gap = self.mean_ranks[one] - self.mean_ranks[other];
        p_values::student_of_gap(gap, (2.0 * within / self.blocks).sqrt(), freedom)
    }
}
