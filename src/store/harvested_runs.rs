//! Stores which of a CI service's runs have been downloaded, so that `failfirst harvest` need not
//! fetch them again.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Error, JobKey, Store, StoredFile};

/// The record of one harvested run: a GitHub workflow run, a GitLab pipeline, or a Travis or
/// Jenkins build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RunRecord {
    /// The run's name, such as `GitHub run 12`.
    pub name: String,
    /// The host that the run was fetched from.
    pub server: String,
    /// The record's revision. Of the records with one name, the highest revision is used.
    pub revision: u32,
    /// A marker of the run's state on the CI service when it was fully downloaded, for detecting
    /// that it has changed since. Null while part of the run is still to be downloaded.
    pub version: Option<String>,
    /// The build, id and attempt of each job that was harvested from the run.
    pub jobs: BTreeSet<JobKey>,
    /// The ids of the artifacts that were downloaded.
    pub artifacts: BTreeSet<u64>,
    /// The run's artifacts and reports that belong to no job.
    pub strays: Vec<UnattributedArtifact>,
    /// Why the run's jobs or reports could not be listed, if they could not.
    pub failure: Option<String>,
}

/// An artifact or a test report that could not be attributed to any job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UnattributedArtifact {
    pub name: String,
    pub reason: String,
    pub files: Vec<StoredFile>,
}

impl Store {
    /// Archives the record of a run. Its jobs must be archived first.
    pub fn add_run(&self, record: &RunRecord) -> Result<(), Error> {
        self.runs.add_record(record)
    }

    /// Returns the latest record of each CI run that was downloaded, by the run's name.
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
