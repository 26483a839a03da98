//! Identifies the CI job that this process is running in, from the service's environment variables.
//! The job gets the same build name as when it is downloaded from the service, and the same id
//! where the environment gives one (GitHub's does not), so that results recorded inside it can be
//! matched with the download.

use serde_json::Value;

use super::http_api_settings::percent_decode;
use super::token::env_variable as env;
use super::{github, gitlab, jenkins};
use crate::store::BuildRecord;

/// The CI job that this process is running in. Outside CI, every field is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CurrentJob {
    /// The project's path on the service, such as `owner/repo`.
    pub project: Option<String>,
    /// The job's build. Its name is empty if unknown.
    pub build: BuildRecord,
    /// The job's id on the service.
    pub id: Option<String>,
    /// The job's name, or on Jenkins its matrix configuration or stage.
    pub name: Option<String>,
    /// The file stem of the job's GitHub workflow.
    pub workflow: Option<String>,
    /// The attempt number of the job's GitHub run.
    pub attempt: Option<u32>,
    /// Whether the other jobs of a build matrix would have the same `name` as this one, so that it
    /// may not identify the job.
    pub may_share_name: bool,
}

impl CurrentJob {
    /// Reads the current job from the environment variables of whichever service is running it.
    pub fn from_env() -> Self {
        on_github().or_else(on_gitlab).or_else(on_travis).or_else(on_jenkins).unwrap_or_default()
    }
}

/// Reads the current GitHub Actions job from its environment variables, which give neither its id
/// nor its matrix values.
fn on_github() -> Option<CurrentJob> {
    let run = env("GITHUB_ACTIONS").and(env("GITHUB_RUN_ID"))?;
    // For a pull request GITHUB_SHA is a merge commit, but the API lists the run under its head.
    let event = env("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    let event: Value =
        event.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let pull = &event["pull_request"];
    let head = |key: &str| pull["head"][key].as_str().map(str::to_owned);
    let workflow = env("GITHUB_WORKFLOW_REF");
    Some(CurrentJob {
        project: env("GITHUB_REPOSITORY"),
        build: github::responses::build_of_run(BuildRecord {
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
        workflow: workflow.map(|path| github::responses::workflow_names(&path)[0].to_owned()),
        attempt: env("GITHUB_RUN_ATTEMPT").and_then(|attempt| attempt.parse().ok()),
        may_share_name: true,
    })
}

fn on_gitlab() -> Option<CurrentJob> {
    let pipeline = env("GITLAB_CI").and(env("CI_PIPELINE_ID"))?.parse().ok()?;
    let merge_request =
        env("CI_MERGE_REQUEST_IID").map(|id| format!("refs/merge-requests/{id}/head"));
    let reference = merge_request.or(env("CI_COMMIT_REF_NAME"));
    let commit = env("CI_COMMIT_SHA");
    let event = env("CI_PIPELINE_SOURCE");
    Some(CurrentJob {
        project: env("CI_PROJECT_PATH"),
        build: BuildRecord {
            target_branch: env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
            ..gitlab::responses::build_record(pipeline, commit, reference, event)
        },
        id: env("CI_JOB_ID"),
        name: env("CI_JOB_NAME"),
        ..CurrentJob::default()
    })
}

fn on_travis() -> Option<CurrentJob> {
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
    Some(CurrentJob { project, build, id, name, may_share_name: true, ..CurrentJob::default() })
}

/// Reads the current Jenkins job. `JOB_NAME` ends with the branch of a multibranch job, or with a
/// matrix job's configuration.
fn on_jenkins() -> Option<CurrentJob> {
    let number = env("JENKINS_HOME").and(env("BUILD_NUMBER"))?;
    let path = env("JOB_NAME")?;
    let branch = env("BRANCH_NAME");
    let commit = env("GIT_COMMIT");
    let split_path =
        path.rsplit_once('/').filter(|(_, last)| branch.is_some() || last.contains('='));
    let configuration =
        split_path.filter(|_| branch.is_none()).map(|(_, last)| percent_decode(last));
    let checked_out = env("GIT_BRANCH").map(|name| name.trim_start_matches("origin/").to_owned());
    Some(CurrentJob {
        project: Some(split_path.map_or(&*path, |(project, _)| project).to_owned()),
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
        ..CurrentJob::default()
    })
}
