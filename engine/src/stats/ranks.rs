//! Ranks values, with ties, for the tests that use ranks.

/// The ranks of some values, with the least ranked 1. Equal values share their mean rank.
pub(super) struct Ranks {
    /// Each value's rank, in the order of the values.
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
            equal.iter().for_each(|&index| ranks[index] = rank);
            before += equal.len();
            has_ties |= equal.len() > 1;
        }
        Self { ranks, has_ties }
    }

    /// Returns the mean of all the ranks.
    pub(super) fn middle(&self) -> f64 {
        (self.ranks.len() + 1) as f64 / 2.0
    }

    /// Returns the sum of the ranks' squared deviations from their mean. Ties shrink it, so a
    /// statistic that divides by it needs no further correction for ties.
    pub(super) fn scatter(&self) -> f64 {
        self.ranks.iter().map(|rank| (rank - self.middle()).powi(2)).sum()
    }
}
