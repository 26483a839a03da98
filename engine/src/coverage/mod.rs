//! Per-test coverage: reading it, tying it to a history and a change, and what is worked out from it.

mod activity;
mod blame;
mod motsd;
mod names;
mod paths;
mod reach;
pub mod techniques;
mod touched;

pub use activity::Activity;
pub use blame::{Evidence, Suspicion, Verdicts};
pub use motsd::{Candidate, Objectives, Tradeoff, pareto_front};
pub use names::match_tests;
pub use paths::locate;
pub use reach::{Reach, Recall, Shelf};
pub use touched::Touched;
