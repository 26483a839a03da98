//! LambdaMART (Burges, 2010): boosted trees that learn to rank from pairs of a relevant and an
//! irrelevant row in the same group.
//!
//! A pair's weight is how far swapping it would move the mean rank of the group's relevant rows.

use super::{Binned, Ensemble, Queries, TreeOptions};

/// The settings for training a LambdaMART ranking model.
#[derive(Clone, Copy)]
pub struct LambdaMart {
    /// The number of trees.
    pub trees: usize,
    /// The greatest depth of each decision tree in the model.
    pub depth: usize,
    /// The learning rate, which scales each tree's contribution.
    pub rate: f32,
}

impl LambdaMart {
    /// Trains a model. It has no trees if no feature varies between the rows.
    pub fn fit(&self, queries: &Queries) -> Ensemble {
        let Some(binned) = Binned::of(queries) else { return Ensemble::default() };
        // The weights of a group's pairs add up to at most 1.
        let options =
            TreeOptions { depth: self.depth, rate: self.rate, l2: 0.5, least_weight: 0.02 };
        let mut scores = vec![0.0; binned.rows];
        let mut gradients = vec![0.0; binned.rows];
        let mut hessians = vec![0.0; binned.rows];
        // Each group's rows, best first. The order changes little from tree to tree, so it sorts
        // quickly.
        let mut ranked: Vec<_> = (0..binned.rows).collect();
        let grow = |_| {
            gradients.fill(0.0);
            hessians.fill(0.0);
            for group in &queries.groups {
                let ranked = &mut ranked[group.clone()];
                let is_relevant = &queries.is_relevant;
                // A tie counts against the relevant row, or the first tree would have nothing to
                // fix.
                ranked.sort_by(|&one, &other| {
                    f32::total_cmp(&scores[other], &scores[one])
                        .then(is_relevant[one].cmp(&is_relevant[other]))
                });
                add_lambdas(ranked, &scores, is_relevant, &mut gradients, &mut hessians);
            }
            let rows = (0..binned.rows).collect();
            let (tree, leaves) =
                binned.grow(rows, &binned.varying, &gradients, &hessians, &options);
            binned.add_scores(&tree, leaves, &mut scores);
            tree
        };
        Ensemble((0..self.trees).map(grow).collect())
    }
}

/// Computes the gradients and hessians of one group's rows, which `ranked` lists best first.
fn add_lambdas(
    ranked: &[usize],
    scores: &[f32],
    is_relevant: &[bool],
    gradients: &mut [f32],
    hessians: &mut [f32],
) {
    let mut relevant = Vec::new();
    let mut others = Vec::with_capacity(ranked.len());
    for (rank, &row) in ranked.iter().enumerate() {
        // One exponential for each row saves one for each pair.
        let odds = (scores[row] - scores[ranked[0]]).exp().max(f32::MIN_POSITIVE);
        if is_relevant[row] { &mut relevant } else { &mut others }.push((row, rank as f32, odds));
    }
    let scale = (relevant.len() as f32 * others.len() as f32 * ranked.len() as f32).recip();
    for &(high, high_rank, high_odds) in &relevant {
        let mut lambdas = 0.0;
        let mut curvatures = 0.0;
        for &(low, low_rank, low_odds) in &others {
            let chance_wrong = low_odds / (low_odds + high_odds);
            let lambda = scale * (high_rank - low_rank).abs() * chance_wrong;
            let curvature = lambda * (1.0 - chance_wrong);
            (gradients[low], hessians[low]) = (gradients[low] + lambda, hessians[low] + curvature);
            (lambdas, curvatures) = (lambdas + lambda, curvatures + curvature);
        }
        (gradients[high], hessians[high]) = (-lambdas, curvatures);
    }
}
