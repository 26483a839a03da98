//! Budgets, and the metrics of an order that ran under one. `docs/replay.md` defines them.

mod budget;
mod filter;
mod metrics;

pub use budget::{Allowance, Budget, Overflow};
pub use filter::{Filter, Filtering};
pub use metrics::{BuildScore, Execution, Metrics, Tally};
