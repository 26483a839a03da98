//! What the store keeps of a job besides its files: the source's own words, before any rule.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One attempt at one job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JobRecord {
    pub build: BuildRecord,
    /// Distinct within its build, but for the attempts of a restarted Travis job.
    pub id: String,
    /// Records are never changed. When more is learned of a job, one with a higher revision follows.
    pub revision: u32,
    /// What the source calls the job, where that names its variant.
    pub name: Option<String>,
    pub workflow: Option<String>,
    pub attempt: Option<u32>,
    /// Jobs of a build that look alike are attempts at one job, unless they differ in this.
    pub lane: Option<u32>,
    /// The keys of a Travis job's configuration that can tell variants apart.
    pub config: BTreeMap<String, String>,
    pub status: Option<ServiceStatus>,
    #[schemars(with = "Option<String>")]
    pub started_at: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub finished_at: Option<Timestamp>,
    /// Sorted by name.
    pub files: Vec<StoredFile>,
    /// Why the service gave no log.
    pub no_log: Option<NoLog>,
    /// The service no longer gave its test report.
    pub report_expired: bool,
    /// Its log is that of a Jenkins pipeline, whose stages are jobs of their own.
    pub has_stages: bool,
    /// Its name is that of a Jenkins pipeline's stage.
    pub is_stage: bool,
    /// Null unless it came from `record`. Its one file then holds extracted results.
    pub recording: Option<Recording>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recording {
    /// The id that a harvest would give the job.
    pub service_id: Option<String>,
    /// Such as `2/4`.
    pub shard: Option<String>,
    /// Tells this run from the job's others, where nothing shows that they tested the same code in
    /// the same configuration. Runs that differ in it are not retries of each other.
    pub run: Option<String>,
}

/// A job's build, id and attempt.
pub type JobKey = (String, String, Option<u32>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NoLog {
    /// It was skipped, or cancelled before it began.
    NotRun,
    Expired,
    Removed,
    /// It answered with an empty success.
    Empty,
    /// With the cause. The next harvest tries again.
    NotFetched(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BuildRecord {
    /// Its number, where the source numbers its builds.
    pub name: String,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub pull_request: Option<u64>,
    /// The branch that the pull request is aimed at.
    pub target_branch: Option<String>,
    pub event: Option<String>,
    #[schemars(with = "Option<String>")]
    pub started_at: Option<Timestamp>,
}

/// How the service says that a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ServiceStatus {
    Passed,
    Failed,
    /// Cancelled, timed out, or never run.
    Unfinished,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StoredFile {
    /// Its path in the source, without a compression suffix.
    pub name: String,
    /// Of the unpacked content. Null if none of it could be read.
    pub sha256: Option<String>,
    /// Why it could not be read to its end.
    pub problem: Option<String>,
}

impl BuildRecord {
    /// GitHub gives no number to one from a fork.
    pub fn is_pull_request(&self) -> bool {
        let is_request =
            |event: &str| ["pull_request", "merge_request"].iter().any(|e| event.contains(e));
        self.pull_request.is_some() || self.event.as_deref().is_some_and(is_request)
    }

    /// This record, with whatever the other has that it lacks.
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
    /// A file of which nothing could be read.
    pub fn unreadable(name: String, cause: &std::io::Error) -> Self {
        Self { name, sha256: None, problem: Some(cause.to_string()) }
    }
}

impl JobRecord {
    pub fn key(&self) -> JobKey {
        (self.build.name.clone(), self.id.clone(), self.attempt)
    }

    pub(super) fn named_files(&self) -> Vec<&StoredFile> {
        self.files.iter().collect()
    }

    /// Two attempts at one job can show a flaky test only if they agree in this.
    pub fn run_key(&self) -> (Option<&str>, Option<u64>, Option<&str>) {
        let run = self.recording.as_ref().and_then(|recording| recording.run.as_deref());
        (self.build.commit.as_deref(), self.build.pull_request, run)
    }

    pub fn is_unfetched(&self) -> bool {
        matches!(self.no_log, Some(NoLog::NotFetched(_)))
    }

    /// Whether this was recorded by the job that `harvested` is. A job inside a Jenkins stage or a
    /// called GitHub workflow knows only the last part of its name, and on GitHub not its matrix.
    pub fn is_recording_of(&self, harvested: &Self) -> bool {
        fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
            one.is_none() || other.is_none() || one == other
        }
        let Some(Recording { service_id, .. }) = &self.recording else { return false };
        let is_same_build = self.build.name == harvested.build.name;
        let has_name =
            self.name.as_ref().zip(harvested.name.as_ref()).is_some_and(|(own, whole)| {
                let last = whole.rsplit(" / ").next().unwrap_or(whole);
                let in_matrix = last.strip_prefix(own).is_some_and(|rest| rest.starts_with(" ("));
                own == whole || own == last || in_matrix && self.workflow.is_some()
            });
        let has_same_name = is_same_build && has_name && agree(&self.workflow, &harvested.workflow);
        // A job in a GitLab child pipeline does not know its build, but its number is its own.
        let is_unique =
            harvested.id.parse::<u64>().is_ok() && self.build.commit == harvested.build.commit;
        let has_id = service_id.as_ref() == Some(&harvested.id) && (is_same_build || is_unique);
        (has_id || has_same_name) && agree(&self.attempt, &harvested.attempt)
    }

    /// This record, with whatever the earlier one has that it lacks. A source that has lost a
    /// file or its metadata takes nothing from the store.
    #[must_use]
    pub fn on_top_of(mut self, earlier: &Self) -> Self {
        let earlier = earlier.clone();
        let mut added = Vec::new();
        for old in earlier.files {
            match self.files.binary_search_by(|file| file.name.cmp(&old.name)) {
                Ok(index) if self.files[index].problem.is_some() && old.problem.is_none() => {
                    self.files[index] = old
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
            report_expired: self.report_expired || earlier.report_expired,
            has_stages: self.has_stages || earlier.has_stages,
            is_stage: self.is_stage || earlier.is_stage,
            recording: self.recording.or(earlier.recording),
            ..self
        }
    }
}
