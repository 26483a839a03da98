//! The store's `state/` folder, which has notes: small files that one command, such as `order`,
//! leaves for a later one, such as `record`.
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

use super::derived_data_cache::Cache;
use crate::common::files::FileError;

/// How many files are kept in the store's `state/` folder: enough for the builds that can be
/// running at once.
const NOTES_KEPT: usize = 512;
const EXTENSION: &str = ".json.zst";

/// A folder of notes: named JSON values that one command leaves for a later one. Only the newest
/// are kept. It handles its files as a cache does, but is shared by all versions of failfirst.
pub struct State(pub(super) Cache);

impl State {
    /// Reads the value that an earlier command saved under `name`. Returns `None` if it is missing
    /// or damaged.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&self.0.read(&format!("{name}{EXTENSION}"))?).ok()
    }

    /// Saves a value under `name` atomically, for a later command to read. Deletes the oldest
    /// values if there are too many.
    pub fn put(&self, name: &str, note: &impl Serialize) -> Result<(), FileError> {
        self.0.keep_newest(NOTES_KEPT);
        let json = serde_json::to_vec(note).map_err(io::Error::other);
        self.0.write(&format!("{name}{EXTENSION}"), json)
    }

    /// Deletes the value that is saved under `name`, if there is one.
    pub fn remove(&self, name: &str) {
        self.0.remove(&format!("{name}{EXTENSION}"));
    }

    /// Deletes every file in `state/` that is not a readable JSON value, such as one that a killed
    /// process left.
    pub(super) fn remove_damaged(&self) {
        let read = |file: &str| self.get::<IgnoredAny>(file.strip_suffix(EXTENSION)?);
        self.0.retain(|file| read(file).is_some());
    }
}
