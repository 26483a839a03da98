//! The steps of moving a file or folder so that a kill loses nothing, even across file systems.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::{AtPath, FileError, Staging, parent, write_whole};

/// Moves a file or folder. Of a file that both places have, the one in `to` stays.
pub fn relocate(from: &Path, to: &Path) -> Result<(), FileError> {
    if !from.exists() || rename_to_new(from, to) {
        return Ok(());
    }
    copy_missing(from, to, &[])?;
    remove_whole(from)
}

/// Renames `from` if nothing is at `to` and the system can, and says whether it did.
/// A link is not renamed, since a relative one would then lead elsewhere.
pub fn rename_to_new(from: &Path, to: &Path) -> bool {
    !from.is_symlink()
        && !to.exists()
        && fs::create_dir_all(parent(to)).and_then(|()| fs::rename(from, to)).is_ok()
}

/// Copies each file that `to` lacks, whole and synced, but for the `skipped` entries of `from`.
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
            write_whole(&target, |file| io::copy(&mut source, file).map(drop))?;
        }
    }
    Ok(())
}

/// Removes a file or folder in one step. What a kill leaves is an abandoned staging beside it.
pub fn remove_whole(path: &Path) -> Result<(), FileError> {
    let staging = Staging::beside(path)?;
    fs::rename(path, staging.root().join("removed")).at("remove", path)?;
    fs::remove_dir_all(staging.root()).at("remove", staging.root())
}

/// The absolute path with no link, `.` or `..` in it. Its last parts need not exist.
pub fn resolved(path: &Path) -> Result<PathBuf, FileError> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).at("find", path)?.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    Ok(resolved)
}
