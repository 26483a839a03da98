//! Joins stores. Archived files are named by their content, so this only copies what is lacking.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::archive::Archive;
use super::{Error, FILES, JOBS, Manifest, RUNS, Store};

/// A line of `store merge --json`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Merged {
    /// The other store's folder.
    pub from: String,
    /// The jobs' records that were new.
    pub jobs: usize,
    /// The logs, reports and recorded results that were new.
    pub files: usize,
}

impl Store {
    /// Takes what the store in `other` has into that in `root`, which is created if need be.
    ///
    /// `other` is not locked, so it may be read-only or in use, and two stores can take from each
    /// other at once.
    pub fn merge(root: &Path, other: &Path) -> Result<Merged, Error> {
        let store = Self::open_for(root, &Manifest::read(other)?.project)?;
        let theirs = |name: &str| Archive::new(other.join(name));
        // A record is written after what it names. So it is listed before that, and copied after.
        let lacking = |ours: &Archive, name: &str| ours.lacking(&theirs(name));
        let runs = lacking(&store.runs, RUNS)?;
        let jobs = lacking(&store.jobs, JOBS)?;
        let files = lacking(&store.files, FILES)?;
        store.files.copy_from(&theirs(FILES), &files)?;
        store.jobs.copy_from(&theirs(JOBS), &jobs)?;
        store.runs.copy_from(&theirs(RUNS), &runs)?;
        Ok(Merged { from: other.display().to_string(), jobs: jobs.len(), files: files.len() })
    }
}
