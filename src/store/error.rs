//! The errors of opening or reading a store, and the newest version of its format that this release
//! can read.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::common::files::FileError;

/// The version of the store's format that this release writes, and the newest that it reads.
pub(super) const FORMAT: u32 = 1;

/// A failure to open, read or write a store.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("there is no store in {}; fill one with `failfirst harvest` or `failfirst record`, or name one with --store", .0.display())]
    Missing(PathBuf),
    #[error("{} holds other files and is not a store; choose a new folder for --store", .0.display())]
    Occupied(PathBuf),
    #[error("the store in {} has format {found}, and this failfirst reads up to {FORMAT}; upgrade failfirst", path.display())]
    Newer { path: PathBuf, found: u32 },
    #[error(
        "the store in {} holds \"{stored}\", not \"{offered}\"; choose another store or, if they are one project, pass --project \"{stored}\"",
        path.display()
    )]
    OtherProject { path: PathBuf, stored: String, offered: String },
    #[error("{} is damaged or missing: {cause}; restore it, or run `failfirst store check` to go on without it", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("the job in {} is left out, since a file of it is damaged or missing", .0.display())]
    LacksFiles(PathBuf),
    #[error("another process has kept the store in {} locked for {} s; try again when it has finished", .0.display(), .1.as_secs())]
    Busy(PathBuf, Duration),
}

/// Creates the error for a file in the store that is damaged or missing.
pub(super) fn damaged(path: &Path, cause: impl ToString) -> Error {
    Error::Damaged { path: path.to_owned(), cause: cause.to_string() }
}
