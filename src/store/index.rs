//! The sled index: caches what the extractors made of each archived file, and how far harvests got.

use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use failfirst_extractors::{FINGERPRINT, ServiceReport, extract, is_report_name};
use jiff::Timestamp;

use super::extraction_encoding::{Extracted, decode, encode};
use super::{Error, Store, StoredFile};
use crate::common::files::{AtPath, FileError};

/// The size of sled's memory cache. Its default is 1 GiB, but each entry here is read only once or
/// twice.
const CACHE_BYTES: u64 = 16 << 20;

/// A sled database that is opened on first use, and recreated if it is corrupt.
pub(super) struct Index {
    folder: PathBuf,
    /// The open tree. Opening is put off because even that writes to the disk.
    tree: Mutex<Option<sled::Tree>>,
}

impl Store {
    /// Returns what the extractors make of an archived file, from the index if it is there. Returns
    /// `None` if nothing of the file could be archived, or if `store check` has reported it lost.
    pub fn extraction(&self, file: &StoredFile) -> Result<Option<Extracted>, Error> {
        let Some(hash) = &file.sha256 else { return Ok(None) };
        // The index must not hide a lost file, which would then show only when it is rebuilt.
        if self.holds(file) {
            if let Some(known) = self.index.get(&key(file))?.and_then(|bytes| decode(&bytes)) {
                return Ok(Some(known));
            }
        } else if self.is_reported_lost(file) {
            return Ok(None);
        }
        let ending = Ending(file.problem.as_deref());
        let mut extraction =
            self.files.read(hash, |content| extract(&file.name, content.chain(ending)))?;
        self.index.insert(&key(file), encode(&mut extraction).at("write", &self.index.folder)?)?;
        Ok(Some(extraction))
    }

    /// Returns the time that a harvest saved under this name. Losing it only makes a listing longer.
    pub fn cursor(&self, name: &str) -> Result<Option<Timestamp>, Error> {
        let text = self.index.get(&format!("cursor {name}"))?;
        Ok(text.and_then(|text| str::from_utf8(&text).ok()?.parse().ok()))
    }

    /// Saves how far a harvest got, so that the next can list only newer runs.
    pub fn set_cursor(&self, name: &str, time: Timestamp) -> Result<(), Error> {
        Ok(self.index.insert(&format!("cursor {name}"), time.to_string().into_bytes())?)
    }

    /// Closes and deletes the sled index. It is rebuilt when it is next needed.
    pub fn remove_index(&self) -> Result<(), Error> {
        *self.index.slot() = None;
        match fs::remove_dir_all(&self.index.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => Ok(removed.at("remove", &self.index.folder)?),
        }
    }
}

impl Index {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, tree: Mutex::new(None) }
    }

    /// Looks up a key. An entry that cannot be read counts as missing, and so is computed again.
    fn get(&self, key: &str) -> Result<Option<sled::IVec>, FileError> {
        Ok(self.tree()?.get(key).ok().flatten())
    }

    fn insert(&self, key: &str, value: Vec<u8>) -> Result<(), FileError> {
        self.tree()?.insert(key, value).map(drop).at("write", &self.folder)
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

    /// Opens the tree for this version of the extractors, and drops those of other versions.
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

/// A reader that ends an archived file as its source ended: cleanly, or with the same error.
struct Ending<'a>(Option<&'a str>);

impl Read for Ending<'_> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.map_or(Ok(0), |problem| Err(io::Error::other(problem)))
    }
}

/// Returns a file's key in the index, made of everything that its extraction depends on.
fn key(StoredFile { name, sha256, problem }: &StoredFile) -> String {
    let kind = (is_report_name(name), name.ends_with(ServiceReport::FILE_NAME));
    format!("{sha256:?} {kind:?} {problem:?}")
}
