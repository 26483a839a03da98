//! Per-test coverage: reading it, tying it to a history and a change, and what is worked out from it.

mod activity;
mod blame;
mod motsd;
mod names;
mod paths;
mod reach;
mod read;
pub mod techniques;
mod touched;

use std::path::PathBuf;

pub use activity::Activity;
pub use blame::{Evidence, Suspicion, Verdicts};
pub use motsd::{Candidate, Objectives, Tradeoff, pareto_front};
pub use names::match_tests;
pub use paths::locate;
pub use reach::{Reach, Recall, Shelf};
pub use read::{Points, Reading, read, read_faults};
pub use touched::Touched;

use crate::files::FileError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {problem}", path.display())]
    Invalid { path: PathBuf, problem: String },
    #[error(
        "{} holds no coverage in a format that is read: OpenCover's or JaCoCo's XML, LCOV, a matrix of line numbers, or the JSON that `coverage json --show-contexts` makes of a .coverage file",
        .0.display()
    )]
    Unknown(PathBuf),
    #[error(
        "{} does not say which test ran each of its covered lines ({lines}); {advice}",
        path.display()
    )]
    NoTests { path: PathBuf, lines: usize, advice: &'static str },
}
