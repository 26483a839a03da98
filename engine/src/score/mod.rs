//! Budgets, and the metrics of an order that ran under one. `docs/replay.md` defines them.

mod budget;
mod build;
mod filter;
mod metric;
mod tally;

pub use budget::{Allowance, Budget, Overflow};
pub use build::{BuildScore, Execution};
pub use filter::{Filter, Filtering};
pub use metric::{Fraction, Metric};
pub use tally::{Metrics, Sums, Tally, Timing, Took};
