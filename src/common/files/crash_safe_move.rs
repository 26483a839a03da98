//! Moves and removes files and folders so that a kill loses nothing, even across file systems.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::{AtPath, FileError, StagingFolder, parent, write_atomically};

/// Moves a file or folder, merging it into whatever is at `to`. Where both have a file, the one in
/// `to` is kept.
pub fn relocate(from: &Path, to: &Path) -> Result<(), FileError> {
    if !from.exists() || try_rename(from, to) {
        return Ok(());
    }
    copy_missing(from, to, &[])?;
    remove_atomically(from)
}

/// Tries to rename `from` to `to`, which must not exist, and returns whether it did. A link is not
/// renamed, since a relative one would then lead elsewhere.
pub fn try_rename(from: &Path, to: &Path) -> bool {
    !from.is_symlink()
        && !to.exists()
        && fs::create_dir_all(parent(to)).and_then(|()| fs::rename(from, to)).is_ok()
}

/// Copies each file in `from` that `to` lacks, atomically. The top-level entries named in `skipped`
/// are left out.
pub fn copy_missing(from: &Path, to: &Path, skipped: &[&str]) -> Result<(), FileError> {
    if !from.exists() {
        return Ok(());
    }
    let entries = WalkDir::new(from).follow_links(true).into_iter().filter_entry(|entry| {
        entry.depth() != 1 || !skipped.iter().any(|name| entry.file_name() == *name)
    });
    for entry in entries {
        let entry = entry.at("read", from)?;
        let mut target = to.to_owned();
        target.extend(entry.path().strip_prefix(from).expect("it is below the walk's root"));
        if entry.file_type().is_dir() {
            fs::create_dir_all(&target).at("create", &target)?;
        } else if !target.exists() {
            let mut source = File::open(entry.path()).at("read", entry.path())?;
            write_atomically(&target, |file| io::copy(&mut source, file).map(drop))?;
        }
    }
    Ok(())
}

/// Removes a file or folder atomically. A kill can leave only an abandoned staging folder beside
/// it.
pub fn remove_atomically(path: &Path) -> Result<(), FileError> {
    let staging = StagingFolder::beside(path)?;
    fs::rename(path, staging.root().join("removed")).at("remove", path)?;
    fs::remove_dir_all(staging.root()).at("remove", staging.root())
}
