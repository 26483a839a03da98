//! What the store remembers of a service's runs, so that a harvest need not ask for them again.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, JobKey, Store, StoredFile};

/// What a service lists: a GitHub workflow run, a GitLab pipeline, or a Travis or Jenkins build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunRecord {
    /// Such as `GitHub run 12`.
    pub name: String,
    /// The host that it was fetched from.
    pub server: String,
    /// Of the records with one name, that with the highest counts.
    pub revision: u32,
    /// The state in which it was harvested whole. Null while something is still to come.
    pub version: Option<String>,
    pub jobs: BTreeSet<JobKey>,
    /// The ids of the artifacts that were downloaded.
    pub artifacts: BTreeSet<u64>,
    pub strays: Vec<Stray>,
    /// Why its jobs or reports could not be listed.
    pub failure: Option<String>,
}

/// An artifact or a test report that counts for no job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stray {
    pub name: String,
    pub reason: String,
    pub files: Vec<StoredFile>,
}

impl Store {
    /// Archives the record of a run. Its jobs must be archived first.
    pub fn add_run(&self, record: &RunRecord) -> Result<(), Error> {
        self.runs.add_record(record)
    }

    /// Returns the latest revision of each run, by name.
    pub fn runs(&self) -> Result<BTreeMap<String, RunRecord>, Error> {
        let mut records: Vec<RunRecord> = self.runs.records()?;
        records.sort_by_key(|record| record.revision);
        Ok(records.into_iter().map(|record| (record.name.clone(), record)).collect())
    }
}

impl RunRecord {
    pub(super) fn named_files(&self) -> Vec<&StoredFile> {
        self.strays.iter().flat_map(|stray| &stray.files).collect()
    }
}
