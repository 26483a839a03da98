//! Why a training dataset cannot be written.

use std::path::PathBuf;

use crate::common::files::FileError;

/// Why a training dataset cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("features are written as .parquet, .csv or LibSVM's .svm, so give {} one of those extensions", .0.display())]
    Extension(PathBuf),
    #[error("the history has no dates to split at; give shares of its builds, as in --split 80/20")]
    NoDates,
    #[error("{} is left from an earlier split, and would overlap the new parts; remove it, or choose another --out", .0.display())]
    Stale(PathBuf),
    #[error(
        "no row is left for {0}; choose another --split or --label, or leave out --failing-only and --balanced"
    )]
    Empty(&'static str),
}
