//! The store's record of a CI job and of its build, as the CI service or folder of logs described
//! them, before any rule in `failfirst.toml` is applied.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The record of one attempt at one CI job: its build, its metadata and its files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct JobRecord {
    /// The build that the job belongs to.
    pub build: BuildRecord,
    /// The job's id. It is unique within the build, except between the attempts of a restarted
    /// Travis job.
    pub id: String,
    /// The record's revision. Records are never changed, so more facts about a job come as a new
    /// record with a higher revision.
    pub revision: u32,
    /// The job's name on the CI service or in the folder of logs, if that name identifies its
    /// variant (build configuration), as `test (linux, 17)` does.
    pub name: Option<String>,
    /// The workflow that the job is part of, on services that have several.
    pub workflow: Option<String>,
    /// The number of this attempt at the job, if the source numbers them.
    pub attempt: Option<u32>,
    /// A number that tells apart jobs that run side by side, and stays the same when one is
    /// retried. Jobs of a build that look alike are attempts at one job, unless this number
    /// differs.
    pub lane: Option<u32>,
    /// The settings in a Travis job's configuration, such as `jdk`, that can tell the jobs of a
    /// build matrix apart.
    pub config: BTreeMap<String, String>,
    /// How the service says that the job ended.
    pub status: Option<ServiceStatus>,
    /// When the job started or, for a job from `failfirst record`, when that command saved it.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub started_at: Option<Timestamp>,
    /// When the job finished.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub finished_at: Option<Timestamp>,
    /// The job's logs and reports, sorted by name.
    pub files: Vec<StoredFile>,
    /// The list of the test files and classes in the job's commit, if the job does not name its
    /// passing tests and a repository was given.
    pub source_tests: Option<StoredFile>,
    /// Why the service returned no log, if it did not.
    pub no_log: Option<NoLog>,
    /// Whether the service no longer had the job's test report.
    pub report_expired: bool,
    /// Whether the job is a whole Jenkins pipeline, whose stages are jobs of their own.
    pub has_stages: bool,
    /// Whether the job is one stage of a Jenkins pipeline, and is named after it.
    pub is_stage: bool,
    /// The extra details of a job that `failfirst record` saved. Null for any other job. Such a
    /// job's only file has parsed test results, and is not a log.
    pub recording: Option<Recording>,
}

/// The details that a job has only if `failfirst record` saved it from inside CI, instead of its
/// being downloaded later.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Recording {
    /// The job's id on the CI service, which `failfirst harvest` would store it under.
    pub service_id: Option<String>,
    /// The job's shard, such as `2/4`.
    pub shard: Option<String>,
    /// An id for this test run, which is set when nothing shows that the job's other runs tested
    /// the same code in the same configuration. Runs with different ids are not retries of each
    /// other.
    pub run: Option<String>,
}

/// Identifies a job in the store by its build's name, its id and its attempt.
pub type JobKey = (String, String, Option<u32>);

/// Why a CI service returned no log for a job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum NoLog {
    /// The job was skipped, or cancelled before it began.
    NotRun,
    /// The log was older than the service keeps logs.
    Expired,
    /// The log was deleted from the service.
    Removed,
    /// The service answered with success, but with no content.
    Empty,
    /// The download failed, with this cause. The next harvest tries again.
    NotFetched(String),
}

/// The metadata of the build that a job belongs to, as the CI service or folder of logs gave it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct BuildRecord {
    /// The build's name, which is its number if the CI service or folder of logs numbers its
    /// builds.
    pub name: String,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub pull_request: Option<u64>,
    /// The branch that the pull request is aimed at.
    pub target_branch: Option<String>,
    /// What triggered the build, such as `push`.
    pub event: Option<String>,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub started_at: Option<Timestamp>,
}

/// How the service says that a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ServiceStatus {
    Passed,
    Failed,
    /// The job was cancelled, timed out, or never ran.
    Unfinished,
}

/// A reference from a record to an archived file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StoredFile {
    /// The file's original path, as in the folder or artifact that it came from, without a
    /// compression suffix.
    pub name: String,
    /// The SHA-256 of the decompressed content. Null if none of the file could be read.
    pub sha256: Option<String>,
    /// Why the file could not be read to its end, if it could not.
    pub problem: Option<String>,
}

impl BuildRecord {
    /// Whether the build is of a pull request. The event is checked too, since GitHub gives no
    /// number for a pull request from a fork.
    pub fn is_pull_request(&self) -> bool {
        let is_request =
            |event: &str| ["pull_request", "merge_request"].iter().any(|e| event.contains(e));
        self.pull_request.is_some() || self.event.as_deref().is_some_and(is_request)
    }

    /// Fills in this record's missing fields from another record of the same build.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            name: self.name,
            commit: self.commit.or(other.commit),
            branch: self.branch.or(other.branch),
            pull_request: self.pull_request.or(other.pull_request),
            target_branch: self.target_branch.or(other.target_branch),
            event: self.event.or(other.event),
            started_at: self.started_at.or(other.started_at),
        }
    }
}

impl StoredFile {
    /// Creates the reference for a file of which nothing could be read.
    pub fn unreadable(name: String, cause: &std::io::Error) -> Self {
        Self { name, sha256: None, problem: Some(cause.to_string()) }
    }
}

impl JobRecord {
    /// Returns the key that all revisions of this job share.
    pub fn key(&self) -> JobKey {
        (self.build.name.clone(), self.id.clone(), self.attempt)
    }

    pub(super) fn named_files(&self) -> Vec<&StoredFile> {
        self.files.iter().chain(&self.source_tests).collect()
    }

    /// Returns what two attempts at one job must have in common for a pass and a failure to show a
    /// flaky test: the commit, the pull request and any `Recording::run` id.
    pub fn run_key(&self) -> (Option<&str>, Option<u64>, Option<&str>) {
        let run = self.recording.as_ref().and_then(|recording| recording.run.as_deref());
        (self.build.commit.as_deref(), self.build.pull_request, run)
    }

    /// Whether downloading the job's log failed, so that the next harvest must try again.
    pub fn is_unfetched(&self) -> bool {
        matches!(self.no_log, Some(NoLog::NotFetched(_)))
    }

    /// Whether this job, which `failfirst record` saved, is the same CI job as the downloaded job
    /// `harvested`. Names may match in part: a job inside a Jenkins stage or a called GitHub
    /// workflow knows only the last part of its name, and on GitHub it does not know its matrix
    /// values.
    pub fn is_recording_of(&self, harvested: &Self) -> bool {
        fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
            one.is_none() || other.is_none() || one == other
        }
        let Some(Recording { service_id, .. }) = &self.recording else { return false };
        let is_same_build = self.build.name == harvested.build.name;
        let names = self.name.as_ref().zip(harvested.name.as_ref());
        let has_name = names.is_some_and(|(own, whole)| {
            let last = whole.rsplit(" / ").next().unwrap_or(whole);
            let in_matrix = last.strip_prefix(own).is_some_and(|rest| rest.starts_with(" ("));
            own == whole || own == last || in_matrix && self.workflow.is_some()
        });
        let has_same_name = is_same_build && has_name && agree(&self.workflow, &harvested.workflow);
        // A job in a GitLab child pipeline does not know its build, but its numeric id is unique.
        let is_unique =
            harvested.id.parse::<u64>().is_ok() && self.build.commit == harvested.build.commit;
        let has_id = service_id.as_ref() == Some(&harvested.id) && (is_same_build || is_unique);
        (has_id || has_same_name) && agree(&self.attempt, &harvested.attempt)
    }

    /// Merges this record over an earlier one of the same job, keeping the files and fields that
    /// only the earlier one has. So the store keeps a file or metadata that the CI service has
    /// since lost.
    #[must_use]
    pub fn merged_over(mut self, earlier: &Self) -> Self {
        let earlier = earlier.clone();
        let mut added = Vec::new();
        for old in earlier.files {
            match self.files.binary_search_by(|file| file.name.cmp(&old.name)) {
                Ok(index) if self.files[index].problem.is_some() && old.problem.is_none() => {
                    self.files[index] = old;
                }
                Err(_) if old.sha256.is_some() || self.files.is_empty() => added.push(old),
                _ => {}
            }
        }
        self.files.extend(added);
        self.files.sort_by(|one, other| one.name.cmp(&other.name));
        Self {
            build: self.build.or(earlier.build),
            revision: earlier.revision,
            name: self.name.or(earlier.name),
            workflow: self.workflow.or(earlier.workflow),
            attempt: self.attempt.or(earlier.attempt),
            lane: self.lane.or(earlier.lane),
            config: if self.config.is_empty() { earlier.config } else { self.config },
            status: self.status.or(earlier.status),
            started_at: self.started_at.or(earlier.started_at),
            finished_at: self.finished_at.or(earlier.finished_at),
            source_tests: self.source_tests.or(earlier.source_tests),
            report_expired: self.report_expired || earlier.report_expired,
            has_stages: self.has_stages || earlier.has_stages,
            is_stage: self.is_stage || earlier.is_stage,
            recording: self.recording.or(earlier.recording),
            ..self
        }
    }
}
