//! Lists a project's pipelines, jobs and test reports on GitLab CI. A build is a pipeline together
//! with its child pipelines.
//!
//! [`pipelines`] lists the pipelines and prefetches their jobs. This file finds each pipeline's
//! children and converts their jobs, and [`assign_suites_to_jobs`] assigns GitLab's test report to
//! those jobs.

mod assign_suites_to_jobs;
pub(super) mod commit_diff;
mod pipelines;
pub(super) mod responses;

use std::collections::{HashMap, HashSet};

use async_trait::async_trait;
use jiff::SignedDuration;
use serde::de::DeserializeOwned;

use super::ci_provider_trait::{ComparisonRequest, ComparisonResult, Provider, Service};
use super::ci_run::{Job, Log, Run, RunContents};
use super::http::{PER_PAGE, Pages, RequestResult, none_if_gone};
use super::http_api_settings::{Api, Auth, Hosted};
use super::list_runs::Listing;
use crate::store::{JobRecord, NoLog, ServiceStatus};
use commit_diff::Comparison;
use pipelines::GitLab;
use responses::{Bridge, Pipeline};

pub(super) const SERVICE: Service = Service {
    scheme: "gitlab",
    run_noun: "pipeline",
    example: "gitlab:group/project",
    api: API,
    has_workflows: false,
    // Pipelines are listed by when they last changed, so a retry of any age is found.
    look_back: Some(SignedDuration::from_hours(24)),
    provider: |client, project| Box::new(GitLab { client, project, index: Default::default() }),
};

const HOSTED: Hosted =
    Hosted { domain: "gitlab.com", api: "https://gitlab.com/api/v4", requests_a_minute: 1200 };

const API: Api = Api {
    name: "GitLab",
    hosted: Some(HOSTED),
    self_hosted_path: "/api/v4",
    headers: &[],
    // CI_JOB_TOKEN is left out because it cannot read logs.
    auth: Auth::Header {
        name: "private-token",
        prefix: "",
        variables: &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GITLAB_PRIVATE_TOKEN"],
        self_hosted_variables: &[],
    },
    permission: "the read_api scope, and a role that may see the project's jobs",
    concurrency: 8,
};

/// One of the GitLab pipelines that make up a build: the top-level pipeline or a child of it.
#[derive(Clone)]
struct Member {
    pipeline: Pipeline,
    /// The names of the trigger jobs that lead to a child pipeline, joined by ` / `.
    triggers: Option<String>,
}

#[async_trait(?Send)]
impl Provider for GitLab<'_> {
    async fn list(&mut self, listing: &mut Listing<'_>) -> RequestResult<()> {
        self.list_pipelines(listing).await
    }

    async fn prefetch(&mut self, runs: &[Run]) -> RequestResult<()> {
        self.prefetch_jobs(runs).await
    }

    async fn contents(&self, run: &Run) -> RequestResult<RunContents> {
        let mut contents = RunContents::default();
        for member in self.pipeline_tree(&self.index.parents[&run.id]).await? {
            let listed = self.jobs(&member.pipeline).await?;
            let first = contents.jobs.len();
            contents.jobs.extend(listed.iter().map(|job| self.job(run, &member, job)));
            // The report merges the shards of a job, so it waits for all of them.
            if !contents.jobs[first..].iter().any(Job::is_running) {
                let added = self.add_reports(&member.pipeline, &listed, &mut contents, first).await;
                contents = contents.tolerate(added)?;
            }
        }
        Ok(contents)
    }

    async fn compare(&self, request: &ComparisonRequest<'_>) -> RequestResult<ComparisonResult> {
        let query = [("from", request.base.as_str()), ("to", request.head)];
        let url = self.url(&["repository", "compare"], &query);
        Ok(self.client.json::<Comparison>(&url).await?.into_change())
    }
}

impl GitLab<'_> {
    /// Fetches every page of a pipeline's `jobs` or `bridges`, those that were retried included.
    async fn fetch_list<T: DeserializeOwned>(&self, id: u64, list: &str) -> RequestResult<Vec<T>> {
        let query = [("include_retried", "true"), PER_PAGE];
        let url = self.url(&["pipelines", &id.to_string(), list], &query);
        Pages::new(&self.client, url).all(|page| page).await
    }

    /// Returns a pipeline and all its descendants.
    async fn pipeline_tree(&self, root: &Pipeline) -> RequestResult<Vec<Member>> {
        let children = self.index.possible_children(root);
        let mut unmatched: HashMap<_, _> = children.map(|child| (child.id, child)).collect();
        let mut tree = vec![Member { pipeline: root.clone(), triggers: None }];
        let mut seen = HashSet::from([root.id]);
        let mut next = 0;
        // Asking for trigger jobs can be skipped only if the prefetched jobs show no further child.
        while next < tree.len() && !(unmatched.is_empty() && self.index.is_prefetched(root)) {
            let Member { pipeline: parent, triggers } = tree[next].clone();
            next += 1;
            let bridges = none_if_gone(self.fetch_list(parent.id, "bridges").await)?;
            for Bridge { name, downstream_pipeline } in bridges.unwrap_or_default() {
                let child = downstream_pipeline.filter(|child| self.index.is_child_of(child, root));
                let Some(child) = child.filter(|child| seen.insert(child.id)) else { continue };
                unmatched.remove(&child.id);
                let names: Vec<String> = triggers.iter().cloned().chain(name).collect();
                tree.push(Member { pipeline: child, triggers: Some(names.join(" / ")) });
            }
        }
        // A trigger job that was retried may no longer name its first child.
        unmatched.retain(|_, child| child.is_child());
        if !unmatched.is_empty() && self.is_only_pipeline_of_commit(root).await? {
            let children = unmatched.into_values().cloned();
            tree.extend(children.map(|pipeline| Member { pipeline, triggers: None }));
            tree[1..].sort_by_key(|child| child.pipeline.id);
        }
        Ok(tree)
    }

    /// Returns a pipeline's jobs, retried ones included, oldest first.
    async fn jobs(&self, pipeline: &Pipeline) -> RequestResult<Vec<responses::Job>> {
        let mut jobs = match self.index.prefetched_jobs(pipeline) {
            Some(jobs) => jobs,
            None => self.fetch_list(pipeline.id, "jobs").await?,
        };
        jobs.sort_by_key(|job| job.id);
        jobs.dedup_by_key(|job| job.id);
        Ok(jobs)
    }

    fn job(&self, run: &Run, member: &Member, job: &responses::Job) -> Job {
        let id = job.id.to_string();
        let url = self.url(&["jobs", &id, "trace"], &[]);
        let state = job.status.as_deref().unwrap_or_default();
        let log = match state {
            "skipped" | "manual" => Log::Absent(NoLog::NotRun),
            "created" | "scheduled" if member.pipeline.is_over() => Log::Absent(NoLog::NotRun),
            // GitLab would respond to a request for an erased log with an empty success.
            _ if job.erased_at.is_some() => Log::Absent(NoLog::Removed),
            "failed" | "canceled" if job.started_at.is_none() => Log::PerhapsAt(url),
            "success" | "failed" | "canceled" => Log::At(url),
            _ => Log::StillRunning,
        };
        let reason = job.failure_reason.as_deref().unwrap_or_default();
        let was_stopped = reason.contains("timeout") || reason == "runner_system_failure";
        let status = if was_stopped { ServiceStatus::Unfinished } else { responses::status(state) };
        let record = JobRecord {
            build: run.build.clone(),
            id,
            name: job.name.clone(),
            workflow: member.triggers.clone(),
            status: Some(status),
            started_at: job.started_at,
            finished_at: job.finished_at,
            ..JobRecord::default()
        };
        Job::new(record, log)
    }
}
