//! The parts of GitLab's replies that are used.

use failfirst_extractors::ServiceCase;
use jiff::Timestamp;
use serde::Deserialize;

use crate::harvest::service::time;
use crate::store::{BuildRecord, ServiceStatus};

/// The source of a child pipeline.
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

/// A job that starts another pipeline.
#[derive(Deserialize)]
pub struct Bridge {
    pub name: Option<String>,
    pub downstream_pipeline: Option<Pipeline>,
}

/// The test report, or its summary.
#[derive(Deserialize)]
pub struct TestReport {
    pub test_suites: Vec<Suite>,
}

#[derive(Deserialize)]
pub struct Suite {
    pub name: Option<String>,
    pub test_cases: Option<Vec<ServiceCase>>,
    pub suite_error: Option<String>,
    /// Only in the summary.
    pub build_ids: Option<Vec<u64>>,
}

impl Pipeline {
    pub fn is_child(&self) -> bool {
        self.source.as_deref() == Some(CHILD)
    }

    /// One that waits for a person or a timer may stay so for good.
    pub fn is_over(&self) -> bool {
        let resting = ["success", "failed", "canceled", "skipped", "manual", "scheduled"];
        self.status.as_deref().is_none_or(|status| resting.contains(&status))
    }
}

impl Job {
    /// The size of its artifact of this type, such as `junit`, if it has one.
    pub fn artifact(&self, kind: &str) -> Option<u64> {
        let found =
            self.artifacts.iter().flatten().find(|one| one.file_type.as_deref() == Some(kind));
        found.map(|artifact| artifact.size.unwrap_or(0))
    }
}

pub fn status(status: &str) -> ServiceStatus {
    match status {
        "success" => ServiceStatus::Passed,
        "failed" => ServiceStatus::Failed,
        _ => ServiceStatus::Unfinished,
    }
}

/// A pipeline's `reference` is a branch, or a merge request's ref.
pub fn build_record(
    id: u64,
    commit: Option<String>,
    reference: Option<String>,
    event: Option<String>,
) -> BuildRecord {
    let merge_request =
        reference.as_deref().and_then(|name| name.strip_prefix("refs/merge-requests/"));
    let pull_request = merge_request.and_then(|rest| rest.split('/').next()?.parse().ok());
    let branch = reference.filter(|_| pull_request.is_none());
    BuildRecord {
        name: id.to_string(),
        commit,
        branch,
        pull_request,
        event,
        ..BuildRecord::default()
    }
}
