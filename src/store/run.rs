//! What the store remembers of a service's runs, so that a harvest need not ask for them again.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JobKey, StoredFile};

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

impl RunRecord {
    pub(super) fn named_files(&self) -> Vec<&StoredFile> {
        self.strays.iter().flat_map(|stray| &stray.files).collect()
    }
}
