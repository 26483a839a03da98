//! Models and optimizers. Knows nothing of tests.

mod logistic;

pub use logistic::{Logistic, sigmoid};
