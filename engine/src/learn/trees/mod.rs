//! Ensembles of decision trees that rank rows: a random forest and LambdaMART.
//!
//! forust-ml bins the features and grows each tree. Its booster has no ranking objective, so the
//! gradients are computed here.

mod forest;
mod lambdamart;

use std::ops::Range;

use forust_ml::Matrix;
use forust_ml::binning::{TiledBins, bin_matrix};
use forust_ml::constraints::ConstraintMap;
use forust_ml::data::JaggedMatrix;
use forust_ml::gradientbooster::GrowPolicy;
use forust_ml::sampler::SampleMethod;
use forust_ml::splitter::MissingImputerSplitter;
use forust_ml::tree::{Tree, TreeRows, split_bins};
use serde::{Deserialize, Serialize};

pub use forest::Forest;
pub use lambdamart::LambdaMart;

/// The most bins that one feature's values are grouped into.
const BINS: u16 = 32;
const MISSING_BIN: u16 = 0;

/// Training data for a ranking model: labelled rows of features, in groups (queries) that are each
/// ranked separately. NaN is a missing value.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Queries {
    /// The feature values, row after row.
    values: Vec<f32>,
    is_relevant: Vec<bool>,
    groups: Vec<Range<usize>>,
}

/// A trained model that scores a row by summing its trees. With no trees, every score is 0.
#[derive(Default, Serialize, Deserialize)]
pub struct Ensemble(Vec<Tree>);

/// Training data with each feature's values grouped into bins, ready for growing trees.
struct Binned {
    rows: usize,
    /// Each value's bin, feature after feature.
    bins: Vec<u16>,
    /// Each value's bin, row after row.
    tiles: TiledBins,
    cuts: JaggedMatrix<f64>,
    /// The features that are not the same in every row.
    varying: Vec<usize>,
}

/// The settings for growing one tree.
struct TreeOptions {
    depth: usize,
    rate: f32,
    l2: f32,
    /// The least sum of hessians in a leaf.
    least_weight: f32,
}

impl Queries {
    /// Adds a group of rows, each with whether it is relevant. Every group must have the same
    /// number of features.
    pub fn add<const D: usize>(&mut self, group: impl Iterator<Item = ([f64; D], bool)>) {
        let start = self.is_relevant.len();
        for (row, is_relevant) in group {
            self.values.extend(row.map(|value| value as f32));
            self.is_relevant.push(is_relevant);
        }
        self.groups.push(start..self.is_relevant.len());
    }

    /// Returns the number of rows in all groups.
    pub fn rows(&self) -> usize {
        self.is_relevant.len()
    }
}

impl Ensemble {
    /// Scores a row of features. The higher the score, the likelier the row is to be relevant.
    pub fn score<const D: usize>(&self, row: [f64; D]) -> f64 {
        // The trees split at values that were stored in single precision.
        let row = row.map(|value| f64::from(value as f32));
        self.0.iter().map(|tree| tree.predict_row_from_row_slice(&row, &f64::NAN)).sum()
    }
}

impl Binned {
    /// Bins the training data. Returns `None` if no feature varies between the rows.
    fn of(queries: &Queries) -> Option<Self> {
        let rows = queries.rows();
        let width = queries.values.len().checked_div(rows)?;
        let column = |column: usize| queries.values[column..].iter().step_by(width);
        let values: Vec<_> = (0..width).flat_map(column).map(|&value| f64::from(value)).collect();
        let matrix = Matrix::new(&values, rows, width);
        let binned = bin_matrix(&matrix, &vec![1.0; rows], BINS, f64::NAN, false).ok()?;
        let columns = binned.binned_data.chunks(rows).enumerate();
        let varying = columns.filter(|(_, bins)| bins.iter().any(|&bin| bin != bins[0]));
        let varying: Vec<_> = varying.map(|(column, _)| column).collect();
        let bins = binned.binned_data;
        let cuts = binned.cuts;
        let tiles = TiledBins::new(&Matrix::new(&bins, rows, width), &cuts, false);
        (!varying.is_empty()).then_some(Self { rows, bins, tiles, cuts, varying })
    }

    /// Grows one tree on these rows and features. Also returns the rows in each leaf, if forust-ml
    /// can provide them.
    fn grow(
        &self,
        rows: Vec<usize>,
        features: &[usize],
        gradients: &[f32],
        hessians: &[f32],
        &TreeOptions { depth, rate, l2, least_weight }: &TreeOptions,
    ) -> (Tree, Option<TreeRows>) {
        let splitter = MissingImputerSplitter {
            l1: 0.0,
            l2,
            max_delta_step: 0.0,
            // A gain that is only rounding error must not split a pure leaf.
            gamma: 1e-4,
            min_leaf_weight: least_weight,
            learning_rate: rate,
            allow_missing_splits: true,
            constraints_map: ConstraintMap::new(),
        };
        let sample =
            if rows.len() == self.rows { SampleMethod::None } else { SampleMethod::Random };
        let data = Matrix::new(&self.bins, self.rows, self.cuts.cols);
        let mut tree = Tree::new();
        // Use one thread, since a replay's runs and variants already keep the others busy.
        let leaves = tree.fit_with_tiles(
            &data,
            rows,
            features,
            &self.cuts,
            gradients,
            hessians,
            &splitter,
            usize::MAX,
            depth,
            false,
            &sample,
            &GrowPolicy::DepthWise,
            Some(&self.tiles),
        );
        (tree, leaves)
    }

    /// Adds a tree's prediction to each row's score. The tree must have been grown on all the rows.
    fn add_scores(&self, tree: &Tree, leaves: Option<TreeRows>, scores: &mut [f32]) {
        if let Some(leaves) = leaves {
            for (rows, weight) in leaves.leaves(tree) {
                rows.iter().for_each(|&row| scores[row] += weight as f32);
            }
            return;
        }
        let splits = split_bins(tree, &self.cuts);
        for (row, score) in scores.iter_mut().enumerate() {
            let bin = |feature: usize| self.bins[feature * self.rows + row];
            *score += tree.predict_row_from_bins(bin, &splits, MISSING_BIN, &f64::NAN) as f32;
        }
    }
}
