//! Online Bayesian logistic regression, with a Gaussian belief about the weights.
//!
//! Each batch moves the belief to the Laplace approximation of its posterior (Bishop, Pattern
//! Recognition and Machine Learning, 4.5). So there is no learning rate, and no batch is stored.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

/// Newton's method stops after a step in which no weight moves further than this.
const SMALL_STEP: f64 = 0.05;
/// The furthest that a weight may move in one step. Far from the optimum, a full Newton step
/// overshoots.
const LONGEST_STEP: f64 = 1.0;
const MAX_STEPS: usize = 30;

/// An online logistic regression model with `D` features.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Logistic<const D: usize> {
    weights: DVector<f64>,
    precision: DMatrix<f64>,
}

/// Converts log-odds to a probability.
pub(crate) fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

impl<const D: usize> Logistic<D> {
    /// Creates a model from each weight's prior mean and variance.
    pub fn new(means: [f64; D], variances: [f64; D]) -> Self {
        let precisions = DVector::from_iterator(D, variances.map(f64::recip));
        let precision = DMatrix::from_diagonal(&precisions);
        Self { weights: DVector::from_iterator(D, means), precision }
    }

    pub fn weights(&self) -> &[f64] {
        self.weights.as_slice()
    }

    /// Returns the log-odds that a row with these features is labelled true.
    pub fn logit(&self, features: &[f64; D]) -> f64 {
        dot(self.weights(), features)
    }

    /// Updates the model from a batch of labelled rows, each of which counts as `row_weight`
    /// observations.
    ///
    /// The rows' logits share an unknown offset with variance `offset_variance`. It absorbs
    /// whatever affected the whole batch, and is then discarded.
    pub fn learn(&mut self, rows: &[([f64; D], bool)], offset_variance: f64, row_weight: f64) {
        // The offset is one more weight, at index D, whose feature is always 1.
        let prior_mean = self.weights.push(0.0);
        let mut prior_precision = self.precision.clone().resize(D + 1, D + 1, 0.0);
        prior_precision[(D, D)] = offset_variance.recip();

        let mut mean = prior_mean.clone();
        let mut precision = prior_precision.clone();
        for _ in 0..MAX_STEPS {
            let mut gradient = &prior_precision * (&prior_mean - &mean);
            precision.copy_from(&prior_precision);
            add_rows(rows, row_weight, mean.as_slice(), &mut gradient, &mut precision);
            precision.fill_upper_triangle_with_lower_triangle();
            // Only rounding could make the matrix indefinite, and the batch is then skipped.
            let Some(factors) = precision.clone().cholesky() else { return };
            let step = factors.solve(&gradient);
            let length = step.amax();
            mean += step * (LONGEST_STEP / length).min(1.0);
            if length < SMALL_STEP {
                break;
            }
        }
        // Integrating the offset out leaves the Schur complement.
        let shared = precision.view((0, D), (D, 1));
        self.precision =
            precision.view((0, 0), (D, D)) - shared * shared.transpose() / precision[(D, D)];
        self.weights = mean.remove_row(D);
    }
}

/// Adds the rows' log-likelihood gradient to `gradient`, and their curvature to the lower triangle
/// of `curvature`.
fn add_rows<const D: usize>(
    rows: &[([f64; D], bool)],
    row_weight: f64,
    weights: &[f64],
    gradient: &mut DVector<f64>,
    curvature: &mut DMatrix<f64>,
) {
    let gradient = gradient.as_mut_slice();
    let curvature = curvature.as_mut_slice();
    for (features, label) in rows {
        let chance = sigmoid(dot(weights, features) + weights[D]);
        let error = row_weight * (f64::from(*label) - chance);
        let variance = row_weight * chance * (1.0 - chance);
        // Most features of most rows are 0.
        for (i, &value) in features.iter().enumerate().filter(|&(_, &value)| value != 0.0) {
            gradient[i] += error * value;
            let column = &mut curvature[i * (D + 1)..][i..=D];
            let scale = variance * value;
            column.iter_mut().zip(&features[i..]).for_each(|(sum, other)| *sum += scale * other);
            column[D - i] += scale;
        }
        gradient[D] += error;
        curvature[D * (D + 2)] += variance;
    }
}

fn dot(weights: &[f64], features: &[f64]) -> f64 {
    weights.iter().zip(features).map(|(weight, value)| weight * value).sum()
}

#[cfg(test)]
mod tests {
    use super::{Logistic, sigmoid};

    /// Returns 20 labelled training rows: ten with the second feature set, of which `marked` are
    /// labelled true, and ten without it, of which `plain` are labelled true.
    fn batch(marked: usize, plain: usize) -> Vec<([f64; 2], bool)> {
        (0..10).flat_map(|row| [([1.0, 1.0], row < marked), ([1.0, 0.0], row < plain)]).collect()
    }

    #[test]
    fn converges_on_the_true_rates() {
        let mut model = Logistic::new([-6.0, 0.0], [9.0, 9.0]);
        (0..200).for_each(|_| model.learn(&batch(7, 1), 1e-9, 1.0));
        assert!((sigmoid(model.logit(&[1.0, 1.0])) - 0.7).abs() < 0.005);
        assert!((sigmoid(model.logit(&[1.0, 0.0])) - 0.1).abs() < 0.005);
    }

    #[test]
    fn a_batch_that_all_fails_is_explained_by_its_offset() {
        let bias_after = |offset_variance| {
            let mut model = Logistic::new([-3.0, 2.0], [0.3, 0.3]);
            model.learn(&batch(10, 10), offset_variance, 1.0);
            model.weights()[0]
        };
        assert!(bias_after(1e-9) > -1.0);
        assert!(bias_after(4.0) < -2.5);
    }
}
