//! Results for people: as text, as tables for a paper, and as a page. `--json` is for programs.

mod answer;
mod coverage;
mod extraction;
mod history;
pub mod html;
mod marks;
mod saving;
mod scores;
mod standouts;
pub mod tables;
mod upkeep;

pub use answer::{answers, headline};
pub use coverage::{fault_scores, selection_scores};
pub use extraction::extraction;
pub use history::{changes, shape, training};
pub use scores::{comparison, scores};
pub use standouts::standouts;
pub use upkeep::{checked, pruned};

/// With fewer, a comparison of policies gets a caution.
const ENOUGH_FAILING_BUILDS: usize = 20;
