//! The CI job that this process runs in, under the keys that a harvest would give it.

use serde_json::Value;

use super::token::{Env, variable};
use super::{github, gitlab, jenkins, unescaped};
use crate::store::BuildRecord;

/// What a service's variables say. Outside CI, that is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunningJob {
    pub project: Option<String>,
    /// Its name is empty if unknown.
    pub build: BuildRecord,
    pub id: Option<String>,
    pub name: Option<String>,
    pub workflow: Option<String>,
    pub attempt: Option<u32>,
    /// The other jobs of a matrix would have the same name.
    pub may_share_name: bool,
}

impl RunningJob {
    pub fn from_variables() -> Self {
        let services = [on_github, on_gitlab, on_travis, on_jenkins];
        services.iter().find_map(|on_service| on_service(&variable)).unwrap_or_default()
    }
}

/// The variables name neither the job's id nor its matrix.
fn on_github(env: Env<'_>) -> Option<RunningJob> {
    let run = env("GITHUB_ACTIONS").and(env("GITHUB_RUN_ID"))?;
    // For a pull request, GITHUB_SHA is a merge commit, and a run is listed under the head's.
    let event = env("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    let event: Value =
        event.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let pull = &event["pull_request"];
    let head = |key: &str| pull["head"][key].as_str().map(str::to_owned);
    let workflow = env("GITHUB_WORKFLOW_REF");
    Some(RunningJob {
        project: env("GITHUB_REPOSITORY"),
        build: github::replies::build_of_run(BuildRecord {
            name: run,
            commit: head("sha").or(env("GITHUB_SHA")),
            branch: head("ref").or(env("GITHUB_REF_NAME")),
            pull_request: pull["number"].as_u64(),
            target_branch: env("GITHUB_BASE_REF"),
            event: env("GITHUB_EVENT_NAME"),
            started_at: None,
        }),
        id: None,
        name: env("GITHUB_JOB"),
        workflow: workflow.map(|path| github::replies::workflow_names(&path)[0].to_owned()),
        attempt: env("GITHUB_RUN_ATTEMPT").and_then(|attempt| attempt.parse().ok()),
        may_share_name: true,
    })
}

fn on_gitlab(env: Env<'_>) -> Option<RunningJob> {
    let pipeline = env("GITLAB_CI").and(env("CI_PIPELINE_ID"))?.parse().ok()?;
    let merge_request =
        env("CI_MERGE_REQUEST_IID").map(|id| format!("refs/merge-requests/{id}/head"));
    let reference = merge_request.or(env("CI_COMMIT_REF_NAME"));
    let commit = env("CI_COMMIT_SHA");
    let event = env("CI_PIPELINE_SOURCE");
    Some(RunningJob {
        project: env("CI_PROJECT_PATH"),
        build: BuildRecord {
            target_branch: env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
            ..gitlab::replies::build_record(pipeline, commit, reference, event)
        },
        id: env("CI_JOB_ID"),
        name: env("CI_JOB_NAME"),
        ..RunningJob::default()
    })
}

fn on_travis(env: Env<'_>) -> Option<RunningJob> {
    let pull_request = env("TRAVIS_PULL_REQUEST").and_then(|number| number.parse().ok());
    let build = BuildRecord {
        name: env("TRAVIS").and(env("TRAVIS_BUILD_NUMBER"))?,
        commit: env("TRAVIS_COMMIT"),
        branch: env("TRAVIS_BRANCH"),
        pull_request,
        target_branch: pull_request.and(env("TRAVIS_BRANCH")),
        event: env("TRAVIS_EVENT_TYPE"),
        started_at: None,
    };
    let project = env("TRAVIS_REPO_SLUG");
    let id = env("TRAVIS_JOB_ID");
    let name = env("TRAVIS_JOB_NAME");
    Some(RunningJob { project, build, id, name, may_share_name: true, ..RunningJob::default() })
}

/// `JOB_NAME` ends with the branch of a multibranch job, or with a matrix job's configuration.
fn on_jenkins(env: Env<'_>) -> Option<RunningJob> {
    let number = env("JENKINS_HOME").and(env("BUILD_NUMBER"))?;
    let path = env("JOB_NAME")?;
    let branch = env("BRANCH_NAME");
    let commit = env("GIT_COMMIT");
    let below = path.rsplit_once('/').filter(|(_, last)| branch.is_some() || last.contains('='));
    let configuration = below.filter(|_| branch.is_none()).map(|(_, last)| unescaped(last));
    let checked_out = env("GIT_BRANCH").map(|name| name.trim_start_matches("origin/").to_owned());
    Some(RunningJob {
        project: Some(below.map_or(&*path, |(project, _)| project).to_owned()),
        build: BuildRecord {
            name: jenkins::build_name(branch.as_deref(), &number, commit.as_deref()),
            pull_request: branch.as_deref().and_then(jenkins::pull_request_of),
            target_branch: env("CHANGE_TARGET"),
            branch: branch.or(checked_out),
            commit,
            ..BuildRecord::default()
        },
        id: configuration.clone().or(Some(number)),
        may_share_name: configuration.is_none(),
        name: configuration.or(env("STAGE_NAME")),
        ..RunningJob::default()
    })
}
