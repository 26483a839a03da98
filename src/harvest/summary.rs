//! The summary of a harvest: how many jobs it stored, and what it could not fetch or read.

use std::fmt;

use serde::Serialize;

use crate::common::secrets::{mask_in_place, mask_path};
use crate::store::JobRecord;

/// A summary of one harvest: the jobs that it stored, and what it could not fetch or read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HarvestSummary {
    /// The project's name in the store.
    pub project: String,
    /// The number of jobs that the store did not have before.
    pub new_jobs: usize,
    /// The number of stored jobs whose files or metadata changed.
    pub updated_jobs: usize,
    /// The number of jobs that the folder or CI service listed and that were already stored in the
    /// same state.
    pub unchanged_jobs: usize,
    /// The number of jobs that were still running, and are left for the next harvest.
    pub running_jobs: usize,
    /// The downloads that failed. The next harvest tries each again.
    pub unfetched: Vec<FailedDownload>,
    /// The number of HTTP requests sent to the service, redirects and retries included.
    pub requests: usize,
    /// The logs and reports that cannot be read in full, among the new or updated jobs of a
    /// harvested folder.
    pub damaged_files: Vec<FileProblem>,
    /// The files in a harvested folder that belong to no job, and the entries of its metadata files
    /// that cannot be read.
    pub stray_files: Vec<FileProblem>,
}

impl HarvestSummary {
    /// Counts a job as new, updated or unchanged, given its record before this harvest and after.
    pub(super) fn count_job(&mut self, earlier: Option<&JobRecord>, record: &JobRecord) {
        match earlier {
            None => self.new_jobs += 1,
            Some(earlier) if earlier == record => self.unchanged_jobs += 1,
            Some(_) => self.updated_jobs += 1,
        }
    }

    pub(super) fn mask_credentials(&mut self) {
        mask_in_place(&mut self.project);
        for FailedDownload { what, problem } in &mut self.unfetched {
            mask_in_place(what);
            mask_in_place(problem);
        }
        for entry in self.damaged_files.iter_mut().chain(&mut self.stray_files) {
            mask_path(&mut entry.file);
            mask_in_place(&mut entry.problem);
        }
    }
}

/// A failed download: a job's log, or a run's list of jobs or its reports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FailedDownload {
    /// The job or run that the download was for.
    pub what: String,
    /// Why the download failed.
    pub problem: String,
}

/// A file in a harvested folder of CI logs and reports that could not be used in full, and the
/// reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FileProblem {
    /// The file's path below the harvested folder.
    pub file: String,
    /// What is wrong with the file.
    pub problem: String,
}

impl fmt::Display for FileProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.problem)
    }
}
