//! The parts of GitHub's API responses that a harvest uses, and how a workflow run maps to a build.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::common::files::file_name;
use crate::harvest::service::ci_run;
use crate::harvest::service::http_api_settings::time;
use crate::store::BuildRecord;

/// The GitHub events that can start several workflows at once. The workflow runs that one such
/// event starts count as one build.
const SHARED_EVENTS: [&str; 4] = ["push", "pull_request", "pull_request_target", "merge_group"];

/// A page of workflow runs.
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

/// A page of a run's jobs.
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

/// A page of artifacts.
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
    pub workflow_run: Option<RunReference>,
}

/// The run that an artifact belongs to.
#[derive(Clone, Deserialize)]
pub struct RunReference {
    pub id: u64,
}

impl Run {
    /// Converts GitHub's workflow run into a [`ci_run::Run`], which is the same for every CI
    /// service.
    pub(in crate::harvest::service) fn into_run(self) -> ci_run::Run {
        // A workflow's name can change from run to run, so its file comes first.
        let file_names = self.path.as_deref().map(workflow_names).into_iter().flatten();
        let workflow = file_names.map(str::to_owned).chain(self.name).collect();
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
        ci_run::Run {
            id: self.id.to_string(),
            created_at: self.created_at.unwrap_or_else(Timestamp::now),
            workflow,
            version: (self.status.as_deref() == Some("completed")).then(|| {
                format!("{} {}", self.run_attempt.unwrap_or(1), self.updated_at.unwrap_or_default())
            }),
            has_verdict: matches!(self.conclusion.as_deref(), None | Some("success" | "failure")),
            build: build_of_run(build),
        }
    }
}

/// Returns the record of the build that a GitHub workflow run belongs to, given a record whose name
/// is the run's id. The build is named `EVENT:BRANCH@COMMIT` for a push or pull request, so that
/// all its workflows share it, and otherwise `EVENT:RUN@COMMIT`.
pub fn build_of_run(run: BuildRecord) -> BuildRecord {
    let event = run.event.as_deref().unwrap_or("run");
    let branch_or_run = match (&run.commit, &run.branch) {
        (Some(_), Some(branch)) if SHARED_EVENTS.contains(&event) => branch,
        _ => &run.name,
    };
    let commit = run.commit.as_ref().map(|commit| format!("@{commit}")).unwrap_or_default();
    // A push's run lists every open pull request of its branch, although it tested none of them.
    let pull_request = run.pull_request.filter(|_| event.starts_with("pull_request"));
    let name = format!("{event}:{branch_or_run}{commit}");
    BuildRecord { name, pull_request, target_branch: pull_request.and(run.target_branch), ..run }
}

/// Returns the stem, file name and path of a workflow's file, such as `ci`, `ci.yml` and
/// `.github/workflows/ci.yml`. Any `@ref` after the path is dropped.
pub fn workflow_names(reference: &str) -> [&str; 3] {
    let path = reference.split('@').next().unwrap_or(reference);
    let file = file_name(path);
    [file.trim_end_matches(".yml").trim_end_matches(".yaml"), file, path]
}
