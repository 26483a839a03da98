//! A neural network for regression, with one hidden layer of ReLU units, trained by Adam (Kingma
//! and Ba, 2015).
//!
//! The constants are the defaults of scikit-learn's multi-layer perceptron.

use nalgebra::DMatrix;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::Generator;

const RATE: f64 = 1e-3;
const DECAYS: (f64, f64) = (0.9, 0.999);
const EPSILON: f64 = 1e-8;
const L2: f64 = 1e-4;
const MINIBATCH: usize = 200;
/// Training stops after more than this many passes in a row that do not lower the loss by
/// `TOLERANCE`.
const IDLE_PASSES: usize = 10;
const TOLERANCE: f64 = 1e-4;

/// A row of features, and the number to predict for it.
type Example<const D: usize> = ([f64; D], f64);

/// A neural network that predicts one number from `D` features.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Network<const D: usize> {
    hidden: Layer,
    output: Layer,
    steps: i32,
}

/// One layer of a network: a row of weights for each unit, the last being its bias, and Adam's two
/// moments for each weight.
#[derive(Clone, Serialize, Deserialize)]
struct Layer {
    weights: DMatrix<f64>,
    means: DMatrix<f64>,
    squares: DMatrix<f64>,
}

impl<const D: usize> Network<D> {
    /// Creates a network with `units` hidden units and random weights.
    pub fn new(units: usize, generator: &mut Generator) -> Self {
        let hidden = Layer::new(D, units, generator);
        Self { hidden, output: Layer::new(units, 1, generator), steps: 0 }
    }

    pub fn predict(&self, rows: impl ExactSizeIterator<Item = [f64; D]>) -> Vec<f64> {
        let (_, predictions) = self.forward(&inputs(rows));
        predictions.data.into()
    }

    /// Trains on rows of features and targets until the loss converges, or for at most `passes`
    /// passes. Shuffles `rows`.
    pub fn learn(&mut self, rows: &mut [Example<D>], passes: usize, generator: &mut Generator) {
        let mut least = f64::INFINITY;
        let mut idle = 0;
        for _ in 0..passes {
            rows.shuffle(generator);
            let loss = rows.chunks(MINIBATCH).map(|batch| self.step(batch)).sum::<f64>();
            let loss = loss / rows.len() as f64;
            idle = if loss > least - TOLERANCE { idle + 1 } else { 0 };
            least = least.min(loss);
            if idle > IDLE_PASSES {
                return;
            }
        }
    }

    /// Returns the hidden units' values and the predictions, for each column of `inputs`.
    fn forward(&self, inputs: &DMatrix<f64>) -> (DMatrix<f64>, DMatrix<f64>) {
        let units = (&self.hidden.weights * inputs).map(|sum| sum.max(0.0));
        let units = units.insert_row(self.hidden.weights.nrows(), 1.0);
        let predictions = &self.output.weights * &units;
        (units, predictions)
    }

    /// Takes one gradient step on a minibatch. Returns half the sum of the squared errors before
    /// the step.
    fn step(&mut self, batch: &[Example<D>]) -> f64 {
        let inputs = inputs(batch.iter().map(|&(row, _)| row));
        let (units, predictions) = self.forward(&inputs);
        let errors = predictions.map_with_location(|_, row, value| value - batch[row].1);
        let passed_back = self.output.weights.tr_mul(&errors);
        let at_units =
            passed_back.zip_map(&units, |error, unit| if unit > 0.0 { error } else { 0.0 });
        let at_units = at_units.remove_row(self.hidden.weights.nrows());
        self.steps = self.steps.saturating_add(1);
        self.output.descend(&errors, &units, self.steps);
        self.hidden.descend(&at_units, &inputs, self.steps);
        errors.norm_squared() / 2.0
    }
}

/// Builds the input matrix: a column for each row of features, ending in the 1 that a bias
/// multiplies.
fn inputs<const D: usize>(rows: impl ExactSizeIterator<Item = [f64; D]>) -> DMatrix<f64> {
    DMatrix::from_iterator(D + 1, rows.len(), rows.flat_map(|row| row.into_iter().chain([1.0])))
}

impl Layer {
    /// Creates a layer with Glorot's uniform initialization.
    fn new(inputs: usize, units: usize, generator: &mut Generator) -> Self {
        let bound = (6.0 / (inputs + units) as f64).sqrt();
        let weights =
            DMatrix::from_fn(units, inputs + 1, |_, _| generator.random_range(-bound..bound));
        let zeros = DMatrix::zeros(units, inputs + 1);
        Self { weights, means: zeros.clone(), squares: zeros }
    }

    /// Applies one Adam update to the weights. `step` counts the updates from 1.
    fn descend(&mut self, errors: &DMatrix<f64>, inputs: &DMatrix<f64>, step: i32) {
        let mut penalty = &self.weights * L2;
        penalty.column_mut(inputs.nrows() - 1).fill(0.0);
        let gradient = (errors * inputs.transpose() + penalty) / inputs.ncols() as f64;
        self.means = self.means.scale(DECAYS.0) + gradient.scale(1.0 - DECAYS.0);
        self.squares = self.squares.scale(DECAYS.1) + gradient.map(|g| g * g * (1.0 - DECAYS.1));
        let rate = RATE * (1.0 - DECAYS.1.powi(step)).sqrt() / (1.0 - DECAYS.0.powi(step));
        let update = |mean: f64, square: f64| rate * mean / (square.sqrt() + EPSILON);
        self.weights -= self.means.zip_map(&self.squares, update);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::{Generator, Network};

    #[test]
    fn learns_xor() {
        let xor = [([0.0, 0.0], 0.0), ([0.0, 1.0], 1.0), ([1.0, 0.0], 1.0), ([1.0, 1.0], 0.0)];
        let generator = &mut Generator::seed_from_u64(1);
        let mut network = Network::new(12, generator);
        network.learn(&mut xor.repeat(250), 1200, generator);
        let predictions = network.predict(xor.iter().map(|&(row, _)| row));
        assert!(xor.iter().zip(predictions).all(|((_, target), got)| (got - target).abs() < 0.1));
    }
}
