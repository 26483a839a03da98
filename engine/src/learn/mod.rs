//! General-purpose models and optimizers, which know nothing about tests.
//!
//! The models are logistic regression, a small neural network and ensembles of trees. The
//! optimizers search over permutations (a genetic algorithm) and over subsets (a particle swarm).
//! All random draws come from a [`Generator`] that the caller seeds, so results are reproducible at
//! any thread count.

mod genetic;
mod logistic;
mod neural_network;
mod pareto;
mod particle_swarm;
mod trees;

pub(crate) use genetic::evolve;
pub(crate) use logistic::{Logistic, sigmoid};
pub(crate) use neural_network::Network;
pub(crate) use particle_swarm::Swarm;
pub use trees::{Ensemble, Forest, LambdaMart, Queries};

/// Returns the fewest candidate solutions (permutations or subsets of `size` items) that a thread
/// should score at once. Handing a small one to another thread takes longer than scoring it.
fn min_batch(size: usize) -> usize {
    (20_000 / size).max(1)
}

/// The random number generator of all models and searches. A seed gives the same draws on every
/// machine.
pub type Generator = rand::rngs::ChaCha8Rng;
