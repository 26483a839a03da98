//! Opens the sled database in the store's `index/` folder, and recreates it if it is corrupt.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use failfirst_extractors::FINGERPRINT;

use crate::common::files::{AtPath, FileError};

/// The size of sled's memory cache. Its default is 1 GiB, but each entry here is read only once or
/// twice.
const CACHE_BYTES: u64 = 16 << 20;

/// A sled database that is opened on first use, and recreated if it is corrupt.
pub(super) struct Index {
    pub(super) folder: PathBuf,
    /// The sled tree, or `None` until it is first used. Opening is put off because even that writes
    /// to the disk.
    tree: Mutex<Option<sled::Tree>>,
}

impl Index {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, tree: Mutex::new(None) }
    }

    /// Looks up a key. An entry that cannot be read counts as missing, and so is computed again.
    pub(super) fn get(&self, key: &str) -> Result<Option<sled::IVec>, FileError> {
        Ok(self.tree()?.get(key).ok().flatten())
    }

    pub(super) fn insert(&self, key: &str, value: Vec<u8>) -> Result<(), FileError> {
        self.tree()?.insert(key, value).map(drop).at("write", &self.folder)
    }

    /// Closes the database, and deletes its folder.
    pub(super) fn remove(&self) -> Result<(), FileError> {
        *self.slot() = None;
        match fs::remove_dir_all(&self.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.at("remove", &self.folder),
        }
    }

    fn slot(&self) -> MutexGuard<'_, Option<sled::Tree>> {
        self.tree.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tree(&self) -> Result<sled::Tree, FileError> {
        let mut slot = self.slot();
        if let Some(tree) = &*slot {
            return Ok(tree.clone());
        }
        let rebuild = |_| fs::remove_dir_all(&self.folder).and_then(|()| self.open());
        Ok(slot.insert(self.open().or_else(rebuild).at("open", &self.folder)?).clone())
    }

    /// Opens the sled tree for this version of the log and report parsers, and deletes the trees of
    /// other versions.
    fn open(&self) -> io::Result<sled::Tree> {
        // A kill during an earlier open can leave this file, and sled then reports corruption.
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if entry.path().extension().is_some_and(|extension| extension == "generating") {
                fs::remove_file(entry.path())?;
            }
        }
        let config = sled::Config::new().path(&self.folder).cache_capacity(CACHE_BYTES);
        let database = config.flush_every_ms(None).open()?;
        let name = format!("extracted/{FINGERPRINT}");
        for other in database.tree_names() {
            if other.starts_with(b"extracted/") && other != name.as_bytes() {
                database.drop_tree(other)?;
            }
        }
        Ok(database.open_tree(name)?)
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        if let Ok(Some(tree)) = self.tree.get_mut() {
            // If saving fails, the files are only extracted again.
            let _ = tree.flush();
        }
    }
}
