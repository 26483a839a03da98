//! Algorithms on per-test coverage: ordering tests, selecting a subset, and blaming a change.
//!
//! A [`Coverage`](crate::coverage_matrix::Coverage) has its own names for tests and files.
//! [`MatchedCoverage`] matches its tests to a history's, and [`ChangedCode`] matches its files and
//! lines to a change. The algorithms work on those two.

mod by_test_id;
mod cache;
mod changed_code;
mod diagnosability_matrix;
mod match_test_names;
mod multi_objective_selection;
pub(crate) mod orderings;
mod path_matching;
mod suspect_change_scores;

pub use by_test_id::MatchedCoverage;
pub(crate) use cache::CoverageCache;
pub use cache::CoverageHandle;
pub use changed_code::ChangedCode;
pub(crate) use diagnosability_matrix::ActivityMatrix;
pub use match_test_names::match_tests;
pub(crate) use multi_objective_selection::{Candidate, pareto_front};
pub use multi_objective_selection::{Objectives, Tradeoff};
pub use path_matching::match_paths;
pub use suspect_change_scores::{Evidence, JobVerdicts, Suspicion};
