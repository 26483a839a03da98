//! Algorithms on per-test coverage: ordering tests, selecting a subset, and blaming a change.
//!
//! A [`Coverage`](crate::matrix::Coverage) has its own names for tests and files.
//! [`MatchedCoverage`] matches its tests to a history's, and [`ChangedCode`] matches its files and
//! lines to a change. The algorithms work on those two.

mod activity;
mod blame;
mod cache;
mod changed_code;
mod matched;
mod motsd;
pub(crate) mod orderings;
mod path_matching;
mod test_matching;

pub(crate) use activity::ActivityMatrix;
pub use blame::{Evidence, JobVerdicts, Suspicion};
pub(crate) use cache::CoverageCache;
pub use cache::CoverageHandle;
pub use changed_code::ChangedCode;
pub use matched::MatchedCoverage;
pub(crate) use motsd::{Candidate, pareto_front};
pub use motsd::{Objectives, Tradeoff};
pub use path_matching::match_paths;
pub use test_matching::match_tests;
