//! A random forest (Breiman, 2001), whose score is the share of like rows that were relevant.
//!
//! On labels of 0 and 1, the split with the least squared error is that with the least Gini
//! impurity. forust-ml cannot draw features for each split, so each tree draws a third of them
//! (Ho, 1998).

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Binned, Ensemble, Growth, Queries};
use crate::learn::Generator;

const SMALLEST_LEAF: f32 = 5.0;

#[derive(Clone, Copy)]
pub struct Forest {
    pub trees: usize,
    pub depth: usize,
}

impl Forest {
    pub fn fit(&self, queries: &Queries, generator: &mut Generator) -> Ensemble {
        let Some(binned) = Binned::of(queries) else { return Ensemble::default() };
        let rate = (self.trees as f32).recip();
        let growth = Growth { depth: self.depth, rate, l2: 0.0, least_weight: SMALLEST_LEAF };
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
            binned.grow(rows, &features, (&gradients, &weights), &growth).0
        };
        Ensemble((0..self.trees).map(grow).collect())
    }
}
