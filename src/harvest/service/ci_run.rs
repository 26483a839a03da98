//! A CI run with its jobs, logs and artifacts, in a form that is the same for every service.

use failfirst_extractors::ServiceReport;
use jiff::Timestamp;
use url::Url;

use super::http::{RequestError, RequestResult};
use crate::store::{BuildRecord, JobRecord, NoLog, UnattributedArtifact};

/// One entry in a service's history: a GitHub workflow run, a GitLab pipeline, or a Travis or
/// Jenkins build. A build is one run or, on GitHub, one run for each workflow.
#[derive(Clone, Debug)]
pub(super) struct Run {
    /// The run's id, which is unique within the project.
    pub id: String,
    pub build: BuildRecord,
    pub created_at: Timestamp,
    /// The names of the run's GitHub workflow: its file's stem, name and path, and then its display
    /// name. Empty on other services.
    pub workflow: Vec<String>,
    /// A text that changes whenever the run's jobs do, which shows whether a stored run is up to
    /// date. It is `None` while the run is in progress.
    pub version: Option<String>,
    /// Whether the run passed or failed, as opposed to being cancelled or skipped. It is also true
    /// of a GitLab pipeline that waits for a manual job, and of a GitHub run with no conclusion
    /// yet.
    pub has_verdict: bool,
}

/// The jobs and artifacts of one run, before any log or artifact is downloaded.
#[derive(Default)]
pub(super) struct RunContents {
    /// Every attempt of every job, each listed once.
    pub jobs: Vec<Job>,
    pub artifacts: Vec<Artifact>,
    /// The test reports that cannot be attributed to a single job configuration, each with the
    /// reason.
    pub unattributed: Vec<UnattributedArtifact>,
    /// The error that kept the run's test reports from being fetched. Its logs can still be
    /// downloaded.
    pub error: Option<RequestError>,
}

/// One attempt of a job, as its service lists it.
pub(super) struct Job {
    /// The job's metadata. Its list of files is still empty.
    pub record: JobRecord,
    pub log: Log,
    /// The job's part of the test report that the service compiled for the run.
    pub report: Option<ServiceReport>,
}

/// Where a job's log can be downloaded, or why it cannot.
pub(super) enum Log {
    At(Url),
    /// The log's URL, for a job that seems never to have started and so may have no log.
    PerhapsAt(Url),
    /// The service has already said that the job has no log.
    Absent(NoLog),
    /// The job is a stage of a Jenkins pipeline, whose output is in the whole pipeline's log.
    InParentJob,
    StillRunning,
}

/// A file or zip that a job uploaded, which may hold test reports.
#[derive(Clone, Default)]
pub(super) struct Artifact {
    pub id: u64,
    pub name: String,
    pub bytes: u64,
    /// The artifact's download URL, or `None` if it has expired.
    pub url: Option<Url>,
    pub created_at: Option<Timestamp>,
    /// The index in [`RunContents::jobs`] of the job that uploaded it, if the service says which.
    pub job: Option<usize>,
}

impl Job {
    pub fn new(record: JobRecord, log: Log) -> Self {
        Self { record, log, report: None }
    }

    pub fn is_running(&self) -> bool {
        matches!(self.log, Log::StillRunning)
    }
}

impl RunContents {
    /// Records that the report called `name` cannot be used, and why.
    pub fn set_aside(&mut self, name: String, reason: String) {
        self.unattributed.push(UnattributedArtifact { name, reason, files: Vec::new() });
    }

    /// Returns these contents with any error from fetching the run's test reports recorded in them,
    /// so that its jobs are still harvested. Only an error that must stop the whole harvest is
    /// returned as `Err`.
    pub fn tolerate(mut self, reports: RequestResult<()>) -> RequestResult<Self> {
        match reports {
            Err(error) if error.is_fatal() => return Err(error),
            other => self.error = self.error.or(other.err()),
        }
        Ok(self)
    }
}
