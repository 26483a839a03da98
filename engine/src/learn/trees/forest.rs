//! A random forest (Breiman, 2001), which scores a row of features by the share of similar training
//! rows that were labelled relevant.
//!
//! On labels of 0 and 1, the split with the least squared error also has the least Gini impurity.
//! forust-ml cannot sample features for each split, so each tree samples a third of them (Ho,
//! 1998).

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Binned, Ensemble, Queries, TreeOptions};
use crate::learn::Generator;

const SMALLEST_LEAF: f32 = 5.0;

/// The settings for training a random forest.
#[derive(Clone, Copy)]
pub struct Forest {
    /// The number of trees.
    pub trees: usize,
    /// The greatest depth of each decision tree in the model.
    pub depth: usize,
}

impl Forest {
    /// Trains a forest. It has no trees if no feature varies between the rows.
    pub fn fit(&self, queries: &Queries, generator: &mut Generator) -> Ensemble {
        let Some(binned) = Binned::of(queries) else { return Ensemble::default() };
        let rate = (self.trees as f32).recip();
        let options = TreeOptions { depth: self.depth, rate, l2: 0.0, least_weight: SMALLEST_LEAF };
        let grow = |_| {
            // A row's weight is how often the bootstrap drew it.
            let mut weights = vec![0.0; binned.rows];
            (0..binned.rows).for_each(|_| weights[generator.random_range(0..binned.rows)] += 1.0);
            let rows = (0..binned.rows).filter(|&row| weights[row] > 0.0).collect();
            let labelled = weights.iter().zip(&queries.is_relevant);
            let gradients: Vec<_> =
                labelled.map(|(weight, &label)| -weight * f32::from(label)).collect();
            let features = binned.varying.sample(generator, binned.varying.len().div_ceil(3));
            let mut features: Vec<_> = features.copied().collect();
            features.sort_unstable();
            binned.grow(rows, &features, &gradients, &weights, &options).0
        };
        Ensemble((0..self.trees).map(grow).collect())
    }
}
