//! Histories from the store and from dataset files, and back into dataset files.

pub mod assemble;
pub mod coleman;
mod read;
pub mod results;
pub mod table;

use std::path::{Path, PathBuf};

use crate::files::FileError;
use crate::history::{History, Unordered};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Table(#[from] table::Error),
    #[error("{}: {cause}", path.display())]
    Unordered { path: PathBuf, cause: Unordered },
    #[error("{} has a header but no results", .0.display())]
    Empty(PathBuf),
    #[error("{} is a folder with no results or features-engineered file; name a dataset file", .0.display())]
    NoDataset(PathBuf),
}

/// Reads a dataset in our own layout or COLEMAN's: a CSV or Parquet file, or a folder of either.
pub fn read(path: &Path) -> Result<History, Error> {
    let file = if path.is_dir() {
        let own = ["results.parquet", "results.csv"].map(|name| path.join(name));
        let found =
            own.into_iter().find(|file| file.is_file()).or_else(|| coleman::fullest_file(path));
        found.ok_or_else(|| Error::NoDataset(path.to_owned()))?
    } else {
        path.to_owned()
    };
    read::history(&file, &coleman::Names::beside(&file)?)
}
