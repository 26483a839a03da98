//! Test budgets, and metrics of how early an order finds failures.
//!
//! A [`TestBudget`] decides which tests of an order run. A [`BuildScore`] scores the order of one
//! failing build, and a [`RunScores`] collects those scores over a history. Each [`Metric`] is a
//! ratio of two sums over builds, so one definition serves a whole run, a variant or a bootstrap
//! resample.

mod aggregate_metrics;
mod build_score;
mod failure_filter;
mod metric;
mod run_budget;

pub use aggregate_metrics::{MetricSums, Metrics, PolicyTime, RunScores, Timing};
pub use build_score::{BuildScore, Execution};
pub use failure_filter::Filter;
pub(crate) use failure_filter::FilterState;
pub use metric::{Fraction, Metric};
pub use run_budget::{Budget, Overflow, TestBudget};
