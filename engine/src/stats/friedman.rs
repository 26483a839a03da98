//! Whether treatments rank alike in every block (Friedman, 1940), and which pairs differ (Conover).

use super::ranks::Ranks;
use super::{Significance, tails};

pub struct Friedman {
    /// Each treatment's mean rank, where 1 is the least value of a block.
    pub mean_ranks: Vec<f64>,
    blocks: f64,
    /// The ranks' scatter, and the part of it that lies between the treatments.
    total: f64,
    between: f64,
}

impl Friedman {
    /// Each block has a value for each treatment.
    pub fn of(blocks: &[Vec<f64>]) -> Self {
        let ranked: Vec<_> = blocks.iter().map(|block| Ranks::of(block)).collect();
        let count = blocks.len() as f64;
        let treatments = blocks.first().map_or(0, Vec::len);
        let mean_rank =
            |place: usize| ranked.iter().map(|block| block.ranks[place]).sum::<f64>() / count;
        let mean_ranks: Vec<_> = (0..treatments).map(mean_rank).collect();
        let between =
            mean_ranks.iter().map(|rank| count * (rank - ranked[0].middle()).powi(2)).sum();
        Self { blocks: count, total: ranked.iter().map(Ranks::scatter).sum(), between, mean_ranks }
    }

    pub fn test(&self) -> Option<Significance> {
        let freedom = self.mean_ranks.len() as f64 - 1.0;
        let statistic = self.blocks * freedom * self.between / self.total;
        tails::chi_squared(statistic, freedom).filter(|_| self.blocks > 1.0)
    }

    /// Of two treatments, by their places. Not adjusted for the number of pairs.
    pub fn conover(&self, one: usize, other: usize) -> Option<Significance> {
        let freedom = (self.blocks - 1.0) * (self.mean_ranks.len() as f64 - 1.0);
        let within = (self.total - self.between).max(0.0) / freedom;
        let gap = self.mean_ranks[one] - self.mean_ranks[other];
        tails::student_of_gap(gap, (2.0 * within / self.blocks).sqrt(), freedom)
    }
}
