//! An I/O error that names its file.

use std::io;
use std::path::{Path, PathBuf};

/// An I/O error, with the file and what was being done to it.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct FileError {
    /// The verb for what failed, such as `read`.
    pub action: &'static str,
    /// The file or folder that the action failed on.
    pub path: PathBuf,
    /// The underlying I/O error.
    #[source]
    pub cause: io::Error,
}

/// Adds the file's path to the I/O error in a result.
pub trait AtPath<T> {
    /// Converts an error into a [`FileError`] that reads "cannot `action` `path`: cause".
    fn at(self, action: &'static str, path: &Path) -> Result<T, FileError>;
}

impl<T, E: Into<io::Error>> AtPath<T> for Result<T, E> {
    fn at(self, action: &'static str, path: &Path) -> Result<T, FileError> {
        self.map_err(|cause| FileError { action, path: path.to_owned(), cause: cause.into() })
    }
}
