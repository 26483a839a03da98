//! Models and optimizers. Knows nothing of tests.

mod evolve;
mod front;
mod logistic;
mod network;
mod swarm;
mod trees;

pub use evolve::evolve;
pub use front::Subset;
pub use logistic::{Logistic, sigmoid};
pub use network::Network;
pub use swarm::Swarm;
pub use trees::{Ensemble, Forest, LambdaMart, Queries};

/// How many solutions of this size a thread takes at once. Handing over a small one takes longer than scoring it.
fn at_once(size: usize) -> usize {
    (20_000 / size).max(1)
}

/// Its draws are the same on every machine.
pub type Generator = rand::rngs::ChaCha8Rng;
