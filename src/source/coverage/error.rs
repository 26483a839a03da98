//! The errors of reading coverage reports.

use std::path::PathBuf;

use crate::common::files::FileError;

/// Why coverage could not be read or used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Git(#[from] crate::source::git::Error),
    /// None of the coverage's test names matches a test of the history.
    #[error("{0}; name each report or context after its test")]
    NoKnownTests(String),
    /// A file is damaged, or its content is not valid in its format.
    #[error("{}: {problem}", path.display())]
    Invalid { path: PathBuf, problem: String },
    /// A file or folder holds no report in a supported format.
    #[error(
        "{} holds no coverage in a supported format; use OpenCover's or JaCoCo's XML, LCOV, a matrix of line numbers, or the JSON that `coverage json --show-contexts` makes of a .coverage file",
        .0.display()
    )]
    Unknown(PathBuf),
    /// The coverage is of a whole run, and not of each test.
    #[error(
        "{} does not say which test ran each of its covered lines ({lines}); {advice}",
        path.display()
    )]
    NoTests { path: PathBuf, lines: usize, advice: &'static str },
}
