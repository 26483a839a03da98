//! The sled index: what the extractors made of each archived file, and how far harvests got.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use failfirst_extractors::{Extraction, FINGERPRINT, ReportError, ServiceReport, is_report_name};
use jiff::Timestamp;

use super::StoredFile;
use super::packing::{pack, unpack};
use crate::common::files::{AtPath, FileError};

/// sled's default is 1 GiB, and each entry here is read once or twice.
const CACHE_BYTES: u64 = 16 << 20;

pub(super) type Extracted = Result<Extraction, ReportError>;

pub(super) struct Index {
    folder: PathBuf,
    /// Opened on first use, since even opening writes to it.
    tree: Mutex<Option<sled::Tree>>,
}

impl Index {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, tree: Mutex::new(None) }
    }

    /// An entry that cannot be read counts as missing, and so is made again.
    pub(super) fn get(&self, file: &StoredFile) -> Result<Option<Extracted>, FileError> {
        let packed = self.tree()?.get(key(file)).ok().flatten();
        Ok(packed.and_then(|packed| unpack(&packed)))
    }

    pub(super) fn insert(
        &self,
        file: &StoredFile,
        extracted: &mut Extracted,
    ) -> Result<(), FileError> {
        let packed = pack(extracted).at("write", &self.folder)?;
        self.tree()?.insert(key(file), packed).map(drop).at("write", &self.folder)
    }

    pub(super) fn cursor(&self, name: &str) -> Result<Option<Timestamp>, FileError> {
        let text = self.tree()?.get(format!("cursor {name}")).ok().flatten();
        Ok(text.and_then(|text| str::from_utf8(&text).ok()?.parse().ok()))
    }

    pub(super) fn set_cursor(&self, name: &str, time: Timestamp) -> Result<(), FileError> {
        let saved = self.tree()?.insert(format!("cursor {name}"), time.to_string().as_bytes());
        saved.map(drop).at("write", &self.folder)
    }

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
            // What fails to be saved is only extracted again.
            let _ = tree.flush();
        }
    }
}

/// Everything that extraction depends on.
fn key(StoredFile { name, sha256, problem }: &StoredFile) -> String {
    let kind = (is_report_name(name), name.ends_with(ServiceReport::FILE_NAME));
    format!("{sha256:?} {kind:?} {problem:?}")
}
