//! Why a history cannot be loaded or exported.

use std::path::PathBuf;

use failfirst_engine::history::UnorderedBuild;

use super::training;
use crate::common::files::FileError;
use crate::common::table;

/// Why a history cannot be loaded or exported.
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
    #[error(transparent)]
    Training(#[from] training::Error),
    #[error(
        "no job has results that can be used.\n{reasons}To list each job, run: failfirst export --store {} --format audit --out audit.json",
        store.display()
    )]
    NothingUsable { store: PathBuf, reasons: String },
    #[error("{} is a dataset, and only a store has an audit; leave the dataset out, and name the store with --store", .0.display())]
    NoAudit(PathBuf),
    #[error("{}: {cause}", path.display())]
    Unordered { path: PathBuf, cause: UnorderedBuild },
    #[error("{} has a header but no results", .0.display())]
    Empty(PathBuf),
    #[error("{} holds no dataset in a format that failfirst knows; name a dataset file", .0.display())]
    NoDataset(PathBuf),
    #[error("{} and {} are two datasets; name one", one.display(), other.display())]
    Several { one: PathBuf, other: PathBuf },
}
