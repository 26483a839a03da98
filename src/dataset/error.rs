//! The errors in loading or exporting a project's history of test results.

use std::path::PathBuf;

use failfirst_engine::history::UnorderedBuild;

use crate::common::files::FileError;
use crate::common::table;

/// Why a project's history of test results cannot be loaded or exported.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Table(#[from] table::Error),
    #[error(transparent)]
    Store(#[from] crate::store::Error),
    #[error(transparent)]
    Assemble(#[from] crate::assemble::Error),
    #[error(
        "no job has results that can be used.\n{reasons}To list each job, run: failfirst export --store {} --format audit --out audit.json",
        store.display()
    )]
    NothingUsable { store: PathBuf, reasons: String },
    #[error("{} is a dataset, and only a store has an audit and a table of jobs; leave the dataset out, and name the store with --store", .0.display())]
    NoAudit(PathBuf),
    #[error("{}: {cause}", path.display())]
    Unordered { path: PathBuf, cause: UnorderedBuild },
    #[error("{} has a header but no results", .0.display())]
    Empty(PathBuf),
    #[error("{} holds no dataset in a format that failfirst knows; name a dataset file", .0.display())]
    NoDataset(PathBuf),
    #[error("{} and {} are two datasets; name one", one.display(), other.display())]
    Several { one: PathBuf, other: PathBuf },
    #[error("features are written as .parquet, .csv or LibSVM's .svm, so give {} one of those extensions", .0.display())]
    FeaturesExtension(PathBuf),
    #[error("the history has no dates to split at; give shares of its builds, as in --split 80/20")]
    NoDates,
    #[error("{} is left from an earlier split, and would overlap the new parts; remove it, or choose another --out", .0.display())]
    StalePart(PathBuf),
    #[error(
        "no row is left for {0}; choose another --split or --label, or leave out --failing-only and --balanced"
    )]
    EmptyPart(&'static str),
}
