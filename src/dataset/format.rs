//! What a dataset format provides, and what formats with several files share.

use std::fs;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{Builder, History};

use super::{Error, FORMATS, Omissions};
use crate::common::files::{FileError, Staging, without_compression_suffix};
use crate::common::table::{Column, Table};

pub struct Format {
    /// As `--format` takes it.
    pub name: &'static str,
    /// Those that choose it when `--format` is left out.
    pub extensions: &'static [&'static str],
    /// Writes it whole or not at all, and says what it could not hold.
    pub write: fn(&Export<'_>) -> Result<Omissions, FileError>,
    pub(super) layout: &'static Layout,
}

/// A history to write.
pub struct Export<'a> {
    pub history: &'a History,
    /// What the project is called, for formats that name files after it.
    pub system: &'a str,
    pub out: &'a Path,
}

/// How a format is recognized and read, whether its main table is CSV, JSON Lines or Parquet.
pub(super) struct Layout {
    pub(super) columns: &'static [Column],
    /// Tells it from another layout with the same columns.
    pub(super) fits: fn(&Table) -> bool,
    /// The main table of each dataset in a folder.
    pub(super) main_files: fn(&Path) -> Vec<PathBuf>,
    pub(super) read: fn(&Table, &Note<'_>) -> Result<Builder, Error>,
}

/// Tells the user something about the file being read.
pub(super) type Note<'a> = dyn Fn(&str) + 'a;

/// Each layout once.
pub(super) fn layouts() -> impl Iterator<Item = &'static Layout> {
    FORMATS.chunk_by(|one, other| std::ptr::eq(one.layout, other.layout)).map(|same| same[0].layout)
}

/// Makes a folder with `write`, and then puts it in the place of `out`.
pub(super) fn publish_folder(
    out: &Path,
    write: impl FnOnce(&Path) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let staging = Staging::beside(out)?;
    write(&staging.root().join("dataset"))?;
    staging.publish("dataset", out)
}

/// What a folder holds, in order. One that cannot be listed holds nothing.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let listed = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = listed.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// A file's name in lower case, without `.gz` or the like.
pub(super) fn plain_name(path: &Path) -> String {
    without_compression_suffix(&path.file_name().unwrap_or_default().to_string_lossy())
        .to_lowercase()
}

/// The file that `path` names, or the same in another letter case or compressed.
pub(super) fn find(path: &Path) -> Option<PathBuf> {
    if path.is_file() {
        return Some(path.to_owned());
    }
    let name = plain_name(path);
    entries(path.parent()?).into_iter().find(|file| plain_name(file) == name && file.is_file())
}

/// Finds a file by its path from the folder of a table's file. A table in memory has none.
pub(super) fn find_beside(table: &Table, name: &str) -> Option<PathBuf> {
    find(&table.path()?.with_file_name(name))
}

/// The first of these files that a folder has.
pub(super) fn first_of(folder: &Path, names: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    names.iter().find_map(|name| find(&folder.join(name))).into_iter().collect()
}
