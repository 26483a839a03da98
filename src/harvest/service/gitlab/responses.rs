//! The parts of GitLab's API responses that a harvest uses, and how a pipeline maps to a build.

use failfirst_extractors::ServiceCase;
use jiff::Timestamp;
use serde::Deserialize;

use crate::harvest::service::ci_run::Run;
use crate::harvest::service::http_api_settings::time;
use crate::store::{BuildRecord, ServiceStatus};

/// The value of the `source` field by which GitLab marks a child pipeline.
pub const CHILD: &str = "parent_pipeline";

#[derive(Clone, Deserialize)]
pub struct Pipeline {
    pub id: u64,
    pub project_id: Option<u64>,
    pub sha: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub status: Option<String>,
    pub source: Option<String>,
    #[serde(default, deserialize_with = "time")]
    pub created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    pub updated_at: Option<Timestamp>,
}

#[derive(Clone, Deserialize)]
pub struct Job {
    pub id: u64,
    pub name: Option<String>,
    pub status: Option<String>,
    pub failure_reason: Option<String>,
    #[serde(default, deserialize_with = "time")]
    pub created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    pub started_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    pub finished_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    pub erased_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    pub artifacts_expire_at: Option<Timestamp>,
    artifacts: Option<Vec<Artifact>>,
    pub pipeline: Option<Box<Pipeline>>,
}

#[derive(Clone, Deserialize)]
struct Artifact {
    file_type: Option<String>,
    size: Option<u64>,
}

/// A trigger job, which starts another pipeline.
#[derive(Deserialize)]
pub struct Bridge {
    pub name: Option<String>,
    pub downstream_pipeline: Option<Pipeline>,
}

/// A pipeline's test report, or the summary of it.
#[derive(Deserialize)]
pub struct TestReport {
    pub test_suites: Vec<Suite>,
}

/// The test results of one job, or of one group of jobs that GitLab merged.
#[derive(Deserialize)]
pub struct Suite {
    pub name: Option<String>,
    pub test_cases: Option<Vec<ServiceCase>>,
    pub suite_error: Option<String>,
    /// The ids of the jobs that uploaded the suite. Only GitLab's `test_report_summary` has them,
    /// and not the full report.
    pub build_ids: Option<Vec<u64>>,
}

impl Pipeline {
    /// Converts the GitLab pipeline into a [`Run`], which is the same for every CI service.
    pub(in crate::harvest::service) fn to_run(&self) -> Run {
        let Self { id, sha, reference, source, status, created_at, updated_at, .. } = self.clone();
        let changed = updated_at.map(|time| time.to_string()).unwrap_or_default();
        let build = build_record(id, sha, reference, source);
        Run {
            id: id.to_string(),
            build: BuildRecord { started_at: created_at, ..build },
            created_at: created_at.unwrap_or_else(Timestamp::now),
            workflow: Vec::new(),
            has_verdict: matches!(status.as_deref(), Some("success" | "failed" | "manual")),
            version: self.is_over().then(|| format!("{} {changed}", status.unwrap_or_default())),
        }
    }

    pub fn is_child(&self) -> bool {
        self.source.as_deref() == Some(CHILD)
    }

    /// Returns whether the pipeline has ended. One that waits for a person or a timer counts as
    /// ended, since it may wait forever.
    pub fn is_over(&self) -> bool {
        let resting = ["success", "failed", "canceled", "skipped", "manual", "scheduled"];
        self.status.as_deref().is_none_or(|status| resting.contains(&status))
    }
}

impl Job {
    /// Returns the size of the job's artifact of this type, such as `junit`, if it has one.
    pub fn artifact(&self, kind: &str) -> Option<u64> {
        let mut artifacts = self.artifacts.iter().flatten();
        let found = artifacts.find(|artifact| artifact.file_type.as_deref() == Some(kind));
        found.map(|artifact| artifact.size.unwrap_or(0))
    }
}

/// Converts GitLab's word for a job's status. All but `success` and `failed` mean unfinished.
pub fn status(status: &str) -> ServiceStatus {
    match status {
        "success" => ServiceStatus::Passed,
        "failed" => ServiceStatus::Failed,
        _ => ServiceStatus::Unfinished,
    }
}

/// Returns the build record of the pipeline `id`. `reference` is a branch, or a merge request's
/// ref.
pub fn build_record(
    id: u64,
    commit: Option<String>,
    reference: Option<String>,
    event: Option<String>,
) -> BuildRecord {
    let merge_request = || reference.as_deref()?.strip_prefix("refs/merge-requests/");
    let pull_request = merge_request().and_then(|rest| rest.split('/').next()?.parse().ok());
    let branch = reference.filter(|_| pull_request.is_none());
    let name = id.to_string();
    BuildRecord { name, commit, branch, pull_request, event, ..BuildRecord::default() }
}
