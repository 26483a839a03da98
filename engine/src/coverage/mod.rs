//! Algorithms on per-test coverage: ordering tests, selecting a subset, and blaming a change.
//!
//! A [`Coverage`](crate::matrix::Coverage) has its own names for tests and files. [`Reach`] matches
//! its tests to a history's, and [`Touched`] matches its files and lines to a change. The
//! algorithms work on those two.

mod activity;
mod blame;
mod cache;
mod changed_code;
mod matched;
mod motsd;
mod path_matching;
pub(crate) mod techniques;
mod test_matching;

pub(crate) use activity::Activity;
pub use blame::{Evidence, Suspicion, Verdicts};
pub(crate) use cache::CoverageCache;
pub use cache::Recall;
pub use changed_code::Touched;
pub use matched::Reach;
pub(crate) use motsd::{Candidate, pareto_front};
pub use motsd::{Objectives, Tradeoff};
pub use path_matching::locate;
pub use test_matching::match_tests;
