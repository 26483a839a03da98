//! The interface of a dataset format, and helpers for finding and writing the files of one.

use std::fs;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{History, HistoryBuilder};

use super::error::Error;
use super::export_losses::Losses;
use crate::common::files::{FileError, StagingFolder, without_compression_suffix};
use crate::common::table::{Column, Table};

/// A dataset format that failfirst can write and read.
pub struct Format {
    /// The format's name, as `--format` takes it.
    pub name: &'static str,
    /// The file extensions that select this format when `--format` is left out.
    pub extensions: &'static [&'static str],
    /// Writes a history of test results in this format, whole or not at all, and returns what the
    /// format could not hold.
    pub write: fn(&ExportRequest<'_>) -> Result<Losses, FileError>,
    pub(super) importer: &'static Importer,
}

/// A history to export, and where to write it.
pub struct ExportRequest<'a> {
    /// The history to write.
    pub history: &'a History,
    /// The project's name, for formats that name files after it.
    pub project: &'a str,
    /// The file or folder to write.
    pub out: &'a Path,
}

/// How a dataset format is recognized and read. Its main table, that of the test results, may be
/// CSV, JSON Lines, Parquet or in memory.
pub(super) struct Importer {
    /// The columns to look for in the dataset's table of test results.
    pub(super) columns: &'static [Column],
    /// Returns whether a table is in this format, and not in another with the same columns.
    pub(super) recognizes: fn(&Table) -> bool,
    /// Returns the path of the table of test results of each dataset of this format in a folder.
    pub(super) main_files: fn(&Path) -> Vec<PathBuf>,
    /// Reads a dataset's table of test results, and any files that belong with it.
    pub(super) read: fn(&Table, &NoteSink<'_>) -> Result<HistoryBuilder, Error>,
}

/// A callback that shows the user a note about the dataset being read.
pub(super) type NoteSink<'a> = dyn Fn(&str) + 'a;

/// Has `write` fill a temporary folder, and then replaces `out` with that folder.
pub(super) fn publish_folder(
    out: &Path,
    write: impl FnOnce(&Path) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let staging = StagingFolder::beside(out)?;
    write(&staging.root().join("dataset"))?;
    staging.publish("dataset", out)
}

/// Returns the sorted paths in a folder, or none if it cannot be listed.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let listed = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = listed.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Returns a file's name in lower case, without `.gz` or the like.
pub(super) fn normalized_name(path: &Path) -> String {
    without_compression_suffix(&path.file_name().unwrap_or_default().to_string_lossy())
        .to_lowercase()
}

/// Finds the file at `path`, also if its name has another letter case or it is compressed.
pub(super) fn find(path: &Path) -> Option<PathBuf> {
    if path.is_file() {
        return Some(path.to_owned());
    }
    let name = normalized_name(path);
    entries(path.parent()?).into_iter().find(|file| normalized_name(file) == name && file.is_file())
}

/// Finds the file at the path `name`, relative to the folder that holds `table`'s file. Returns
/// `None` for a table in memory.
pub(super) fn find_beside(table: &Table, name: &str) -> Option<PathBuf> {
    find(&table.path()?.with_file_name(name))
}

/// Returns the path of the first file in `names` that exists in `folder`, as a list of one path or
/// none.
pub(super) fn first_of(folder: &Path, names: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    names.iter().find_map(|name| find(&folder.join(name))).into_iter().collect()
}
