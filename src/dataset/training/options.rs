//! The choices that shape a training dataset: its rows, its label and its file format.

use std::path::Path;

use failfirst_engine::history::ResultFlags;

use super::split::Split;
use crate::dataset::Error;

/// The file extensions that can only mean LibSVM, and so make `export` write training features even
/// if `--format` is left out.
pub const LIBSVM_EXTENSIONS: &[&str] = &["svm", "libsvm", "svmlight"];

/// Which rows a training dataset has, and what their label is. No option changes a row's features.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Which test failures get the label 1 in the training rows. All other rows get 0.
    pub label: Label,
    /// Where to split the builds into training, validation and test sets. With `None`, all are in
    /// the training set.
    pub split: Option<Split>,
    /// Whether to keep only the jobs that have a row labelled 1, which marks a test failure.
    pub failing_only: bool,
    /// Whether to drop random rows from each job in the training set, until it has as many rows
    /// labelled 0 as labelled 1.
    pub balanced: bool,
    /// The random seed that decides which rows `balanced` keeps.
    pub seed: u64,
}

/// Which test failures get the label 1 in a training dataset. All other rows get 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Label {
    /// Every failed test gets the label 1.
    #[default]
    Failed,
    /// A failed test gets the label 1 if it is new, or passed its previous run.
    FirstFailure,
    /// A failed test gets the label 1 unless it is known to be flaky.
    NotFlaky,
}

/// The file format of a training dataset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileFormat {
    Parquet,
    Csv,
    LibSvm,
}

impl Label {
    /// Each way of labelling the training rows, with its name as `--label` takes it.
    pub const NAMED: &[(&str, Self)] = &[
        ("failed", Self::Failed),
        ("first-failure", Self::FirstFailure),
        ("not-flaky", Self::NotFlaky),
    ];

    /// Returns whether a result with these flags gets the label 1.
    pub(super) fn of(self, flags: ResultFlags) -> bool {
        match self {
            Self::Failed => flags.failed,
            Self::FirstFailure => flags.is_first_failure(),
            Self::NotFlaky => flags.failed && !flags.flaky,
        }
    }
}

impl FileFormat {
    /// Returns the format that a path's extension implies.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "parquet" => Ok(Self::Parquet),
            "csv" => Ok(Self::Csv),
            other if other == "txt" || LIBSVM_EXTENSIONS.contains(&other) => Ok(Self::LibSvm),
            _ => Err(Error::FeaturesExtension(path.to_owned())),
        }
    }
}
