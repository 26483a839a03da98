//! The parts of GitHub's replies that are used.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::harvest::service::{provider, time};
use crate::store::BuildRecord;

/// Each of these starts all the workflows that listen for it, which together are one build.
const SHARED_EVENTS: [&str; 4] = ["push", "pull_request", "pull_request_target", "merge_group"];

#[derive(Deserialize)]
pub struct Runs {
    #[serde(default)]
    pub total_count: usize,
    pub workflow_runs: Vec<Run>,
}

#[derive(Deserialize)]
pub struct Run {
    id: u64,
    name: Option<String>,
    path: Option<String>,
    event: Option<String>,
    head_sha: Option<String>,
    head_branch: Option<String>,
    status: Option<String>,
    conclusion: Option<String>,
    run_attempt: Option<u32>,
    #[serde(default, deserialize_with = "time")]
    pub created_at: Option<Timestamp>,
    updated_at: Option<String>,
    pull_requests: Option<Vec<PullRequest>>,
}

#[derive(Deserialize)]
struct PullRequest {
    number: Option<u64>,
    base: Option<Branch>,
}

#[derive(Deserialize)]
struct Branch {
    #[serde(rename = "ref")]
    name: Option<String>,
}

#[derive(Deserialize)]
pub struct Jobs {
    pub jobs: Vec<Job>,
}

#[derive(Default, Deserialize)]
pub struct Job {
    pub id: u64,
    pub name: Option<String>,
    pub run_attempt: Option<u32>,
    pub status: Option<String>,
    pub conclusion: Option<String>,
    #[serde(default, deserialize_with = "time")]
    pub started_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    pub completed_at: Option<Timestamp>,
    pub steps: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
pub struct Artifacts {
    #[serde(default)]
    pub total_count: usize,
    pub artifacts: Vec<Artifact>,
}

#[derive(Clone, Deserialize)]
pub struct Artifact {
    pub id: u64,
    pub name: Option<String>,
    pub size_in_bytes: Option<u64>,
    pub expired: Option<bool>,
    #[serde(default, deserialize_with = "time")]
    pub created_at: Option<Timestamp>,
    pub workflow_run: Option<Reference>,
}

#[derive(Clone, Deserialize)]
pub struct Reference {
    pub id: u64,
}

impl Run {
    pub(in crate::harvest) fn into_run(self) -> provider::Run {
        // A workflow's name can change from run to run, so its file comes first.
        let [stem, file, path] =
            self.path.as_deref().map(workflow_names).map_or([None; 3], |names| names.map(Some));
        let workflow = [stem, file, path, self.name.as_deref()];
        let pull = self.pull_requests.into_iter().flatten().find(|pull| pull.number.is_some());
        let build = BuildRecord {
            name: self.id.to_string(),
            commit: self.head_sha,
            branch: self.head_branch,
            pull_request: pull.as_ref().and_then(|pull| pull.number),
            target_branch: pull.and_then(|pull| pull.base?.name),
            event: self.event,
            started_at: self.created_at,
        };
        provider::Run {
            id: self.id.to_string(),
            created_at: self.created_at.unwrap_or_else(Timestamp::now),
            workflow: workflow.into_iter().flatten().map(str::to_owned).collect(),
            version: (self.status.as_deref() == Some("completed")).then(|| {
                format!("{} {}", self.run_attempt.unwrap_or(1), self.updated_at.unwrap_or_default())
            }),
            has_verdict: self
                .conclusion
                .as_deref()
                .is_none_or(|said| said == "success" || said == "failure"),
            build: build_of_run(build),
        }
    }
}

/// Takes a record that is named by the run's id, and names it as the build that the run is part of.
pub fn build_of_run(run: BuildRecord) -> BuildRecord {
    let event = run.event.as_deref().unwrap_or("run");
    let subject = match (&run.commit, &run.branch) {
        (Some(_), Some(branch)) if SHARED_EVENTS.contains(&event) => branch,
        _ => &run.name,
    };
    let commit = run.commit.as_ref().map(|commit| format!("@{commit}")).unwrap_or_default();
    // A push lists every open pull request of its branch, and tested none of them.
    let pull_request = run.pull_request.filter(|_| event.starts_with("pull_request"));
    let name = format!("{event}:{subject}{commit}");
    BuildRecord { name, pull_request, target_branch: pull_request.and(run.target_branch), ..run }
}

/// `ci`, `ci.yml` and `.github/workflows/ci.yml`, from that path with or without an `@ref`.
pub fn workflow_names(reference: &str) -> [&str; 3] {
    let path = reference.split('@').next().unwrap_or(reference);
    let file = path.rsplit('/').next().unwrap_or(path);
    [file.trim_end_matches(".yml").trim_end_matches(".yaml"), file, path]
}
