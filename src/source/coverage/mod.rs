//! Reads per-test coverage reports, and matches their paths to the repository's files.

mod formats;
pub mod load;

use std::path::PathBuf;

pub use formats::{Reading, read, read_faults};
pub use load::{CoverageShape, assume_coverage, describe_coverage, read_coverage};

use crate::common::files::FileError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Git(#[from] super::git::Error),
    #[error("{0}; name each report or context after its test")]
    NoKnownTests(String),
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
