//! The store's `state/` folder: the notes that one command leaves for a later one.
//!
//! Unlike a cache entry, a note cannot be computed again, so it must survive an upgrade. Each is
//! JSON, compressed like the archive's records. Readers ignore unknown fields, and treat a damaged
//! note as absent.
//!
//! Notes describe the jobs that are running on this copy of the store. So `store prune` keeps them,
//! `store check` deletes only damaged ones, and `store merge` does not copy them: another copy's
//! note could mark the next job here as a partial run.

use std::io;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::cache::Cache;
use crate::common::files::FileError;

/// How many notes are kept: enough for the builds that can be running at once.
const NOTES_KEPT: usize = 512;
const EXTENSION: &str = ".json.zst";

/// A folder of named JSON notes, of which only the newest are kept. It handles its files as a
/// cache does, but is shared by all versions of failfirst.
pub struct State(pub(super) Cache);

impl State {
    /// Reads a note. Returns `None` if it is missing or damaged.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&self.0.read(&format!("{name}{EXTENSION}"))?).ok()
    }

    /// Writes a note atomically, and deletes the oldest notes if there are too many.
    pub fn put(&self, name: &str, note: &impl Serialize) -> Result<(), FileError> {
        self.0.keep_newest(NOTES_KEPT);
        let json = serde_json::to_vec(note).map_err(io::Error::other);
        self.0.write(&format!("{name}{EXTENSION}"), json)
    }

    /// Deletes a note, if it exists.
    pub fn remove(&self, name: &str) {
        self.0.remove(&format!("{name}{EXTENSION}"));
    }

    /// Deletes every file that is not a readable note, such as one that a killed process left.
    pub(super) fn remove_damaged(&self) {
        let read = |file: &str| self.get::<IgnoredAny>(file.strip_suffix(EXTENSION)?);
        self.0.retain(|file| read(file).is_some());
    }
}
