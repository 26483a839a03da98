//! Results for people: as text, as tables for a paper, and as a page. `--json` is for programs.

mod answer;
mod coverage;
mod extraction;
mod grid;
mod history;
pub mod html;
mod marks;
mod saving;
mod scores;
mod standouts;
pub mod tables;
mod upkeep;
mod words;

pub use answer::{answers, headline};
pub use coverage::{fault_scores, selection_scores};
pub use extraction::extraction;
pub(crate) use grid::{Grid, harmless};
pub use history::{changes, set_aside, shape, training};
pub use scores::{comparison, scores};
pub use standouts::standouts;
pub use upkeep::{checked, pruned};
use words::span;
pub use words::{counted, duration};

/// With fewer, a comparison of policies gets a caution.
const ENOUGH_FAILING_BUILDS: usize = 20;
