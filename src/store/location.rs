//! Where the store of an output folder lies: beside it, so that the folder can be published.

use std::io;
use std::path::{Path, PathBuf};

use super::{CACHE, DEFAULT_FOLDER, Error, FILES, INDEX, LOCK, MANIFEST, Manifest, Store, lock};
use crate::common::files::{self, AtPath, FileError};

/// The store of `out` is `out.failfirst`.
pub const EXTENSION: &str = "failfirst";

/// The place of an output folder's store. It is the same however the folder is spelled.
pub fn beside(out: &Path) -> Result<PathBuf, FileError> {
    let mut folder: PathBuf = out.components().collect();
    if folder.file_name().is_none() || folder.is_symlink() {
        folder = files::resolved(&folder)?;
    }
    if folder.file_name().is_none() {
        let cause = io::Error::other("it is a root; name a store with --store");
        return Err(cause).at("keep a store beside", out);
    }
    Ok(folder.with_added_extension(EXTENSION))
}

/// The store that `path` stands for: itself, or else the store of the output folder that it names.
///
/// A path in an output folder stands for the same path beside it, as a corpus's stores do, and
/// `out/.failfirst` stands for `out`. If no store is found, `path` is where one would be created.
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
    /// Moves a store. If `to` holds one of the same project already, they become one.
    /// `to` must not lead into `from`.
    ///
    /// `from` is removed only once `to` has all of it, so after a kill the same call goes on.
    pub fn relocate(from: &Path, to: &Path) -> Result<(), Error> {
        let _lock = match lock(from, None) {
            // Another process has just moved it.
            _ if !from.exists() => return Ok(()),
            locked => locked?,
        };
        if files::rename_to_new(from, to) {
            return Ok(());
        }
        // A link to `to` has nothing to copy, and `to` is locked already.
        if files::resolved(from)? != files::resolved(to)? {
            let project = match Manifest::read(from) {
                Err(Error::Missing(_)) => String::new(),
                manifest => manifest?.project,
            };
            let _target = Self::open_for(to, &project)?;
            // Archived files are named by their content. As always, they go before their records.
            files::copy_missing(&from.join(FILES), &to.join(FILES), &[])?;
            files::copy_missing(from, to, &[LOCK, INDEX, CACHE])?;
        }
        Ok(files::remove_whole(from)?)
    }
}
