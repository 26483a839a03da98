//! Finds and moves the store that belongs to a dataset's output folder. The store lies beside that
//! folder, so that the folder can be published without the raw logs.

use std::io;
use std::path::{Path, PathBuf};

use super::{CACHE, DEFAULT_FOLDER, Error, FILES, INDEX, LOCK, MANIFEST, Manifest, Store, lock};
use crate::common::files::{self, AtPath, FileError};

/// The extension of an output folder's store: the store of `out` is `out.failfirst`.
pub const EXTENSION: &str = "failfirst";

/// Returns the path of the store that belongs to an output folder: `out.failfirst` for `out`. It is
/// the same however the folder's path is spelled.
pub fn beside(out: &Path) -> Result<PathBuf, FileError> {
    let mut folder: PathBuf = out.components().collect();
    if folder.file_name().is_none() || folder.is_symlink() {
        folder = files::resolve_path(&folder)?;
    }
    if folder.file_name().is_none() {
        let cause = io::Error::other("it is the root folder; name a store with --store");
        return Err(cause).at("keep a store beside", out);
    }
    Ok(folder.with_added_extension(EXTENSION))
}

/// Resolves a `--store` path: to itself if it is a store, or else to the store of the output folder
/// that it names.
///
/// A path inside an output folder resolves to the same path inside its store, which is how the
/// store of each project in a multi-project corpus is found. `out/.failfirst` resolves as `out`
/// does. If no store is found, `path` is returned as the folder to create one in.
pub fn find(path: &Path) -> PathBuf {
    let has_manifest = |folder: &PathBuf| folder.join(MANIFEST).is_file();
    if has_manifest(&path.to_owned()) {
        return path.to_owned();
    }
    let is_inner = path.ends_with(DEFAULT_FOLDER) && !path.exists();
    let out = if is_inner { files::parent(path) } else { path };
    let mirrored = out.ancestors().filter_map(|folder| {
        let mut store = beside(folder).ok()?;
        store.extend(out.strip_prefix(folder).ok()?);
        Some(store)
    });
    let mut candidates = mirrored.chain([out.join(DEFAULT_FOLDER)]);
    candidates.find(has_manifest).unwrap_or_else(|| path.to_owned())
}

impl Store {
    /// Moves a store, including its `state/` folder. If `to` is already a store of the same
    /// project, the two are merged. `to` must not be inside `from`.
    ///
    /// `from` is removed only once `to` has all of it, so the same call can be repeated after a
    /// kill.
    pub fn relocate(from: &Path, to: &Path) -> Result<(), Error> {
        let _lock = match lock(from, None) {
            // Another process has just moved it.
            _ if !from.exists() => return Ok(()),
            locked => locked?,
        };
        if files::try_rename(from, to) {
            return Ok(());
        }
        // If `from` is a link to `to`, there is nothing to copy, and `to` is locked already.
        if files::resolve_path(from)? != files::resolve_path(to)? {
            let project = match Manifest::read(from) {
                Err(Error::Missing(_)) => String::new(),
                manifest => manifest?.project,
            };
            let _target = Self::open_for(to, &project)?;
            // Archived files are named by their content, so only missing ones are copied. As
            // always, files go before the records that refer to them.
            files::copy_missing(&from.join(FILES), &to.join(FILES), &[])?;
            files::copy_missing(from, to, &[LOCK, INDEX, CACHE])?;
        }
        Ok(files::remove_atomically(from)?)
    }
}
