//! Algorithms on per-test coverage: ordering tests, selecting a subset, and blaming a change.
//!
//! A [`Coverage`](crate::matrix::Coverage) has its own names for tests and files.
//! [`MatchedCoverage`] matches its tests to a history's, and [`ChangedCode`] matches its files and
//! lines to a change. The algorithms work on those two.

mod activity_matrix;
mod blame;
mod cache;
mod changed_code;
mod history_coverage;
mod multi_objective_selection;
pub(crate) mod orderings;
mod path_matching;
mod test_matching;

pub(crate) use activity_matrix::ActivityMatrix;
pub use blame::{Evidence, JobVerdicts, Suspicion};
pub(crate) use cache::CoverageCache;
pub use cache::CoverageHandle;
pub use changed_code::ChangedCode;
pub use history_coverage::MatchedCoverage;
pub(crate) use multi_objective_selection::{Candidate, pareto_front};
pub use multi_objective_selection::{Objectives, Tradeoff};
pub use path_matching::match_paths;
pub use test_matching::match_tests;
