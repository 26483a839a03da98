//! GitLab CI. A build is a pipeline with its children.

pub(super) mod comparison;
mod pipelines;
pub(super) mod replies;
mod reports;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use async_trait::async_trait;
use jiff::SignedDuration;
use url::Url;

use super::compare::{Answer, Question};
use super::http::{Client, Failure, PAGE, Pages, unless_gone};
use super::listing::Listing;
use super::provider::{Contents, Hosted, Job, Log, Login, Provider, Run, Service};
use crate::store::{JobRecord, NoLog, ServiceStatus};
use comparison::Comparison;
use pipelines::Known;
#[cfg(test)]
pub(super) use pipelines::to_run;
use replies::{Bridge, Pipeline};

pub(super) const SERVICE: Service = Service {
    scheme: "gitlab",
    name: "GitLab",
    run: "pipeline",
    example: "gitlab:group/project",
    hosted: Some(Hosted {
        domain: "gitlab.com",
        api: "https://gitlab.com/api/v4",
        requests_a_minute: 1200,
    }),
    api_path: "/api/v4",
    headers: &[],
    // CI_JOB_TOKEN cannot read logs.
    login: Login::Header {
        name: "private-token",
        prefix: "",
        variables: &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GITLAB_PRIVATE_TOKEN"],
        own_server_variables: &[],
    },
    permission: "the read_api scope, and a role that may see the project's jobs",
    has_workflows: false,
    concurrency: 8,
    // Pipelines are asked for by when they last changed.
    look_back: Some(SignedDuration::from_hours(24)),
    provider: |client, project| {
        Box::new(GitLab { client, project: project.to_owned(), known: Known::default() })
    },
};

const RETRIED: (&str, &str) = ("include_retried", "true");

struct GitLab<'a> {
    client: Rc<Client<'a>>,
    project: String,
    known: Known,
}

#[async_trait(?Send)]
impl Provider for GitLab<'_> {
    async fn list(&mut self, listing: &mut Listing<'_>) -> Result<(), Failure> {
        self.list_pipelines(listing).await
    }

    async fn prepare(&mut self, runs: &[Run]) -> Result<(), Failure> {
        self.walk_jobs(runs).await
    }

    async fn contents(&self, run: &Run) -> Result<Contents, Failure> {
        let mut contents = Contents::default();
        for (pipeline, trigger) in self.family(&self.known.parents[&run.id]).await? {
            let listed = self.jobs(&pipeline).await?;
            let first = contents.jobs.len();
            contents.jobs.extend(listed.iter().map(|job| self.job(run, &pipeline, &trigger, job)));
            // The report merges the shards of a job, so it waits for all of them.
            if !contents.jobs[first..].iter().any(Job::is_running) {
                let added = self.add_reports(&pipeline, &listed, &mut contents, first).await;
                contents = contents.despite(added)?;
            }
        }
        Ok(contents)
    }

    async fn compare(&self, Question { base, head, .. }: &Question<'_>) -> Result<Answer, Failure> {
        let url = self.url(&["repository", "compare"], &[("from", base), ("to", head)]);
        Ok(self.client.json::<Comparison>(&url).await?.into_answer())
    }
}

impl GitLab<'_> {
    fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        self.client.url(&[&["projects", &self.project], path].concat(), query)
    }

    /// A pipeline and its descendants, each with the trigger jobs that lead to it.
    async fn family(&self, root: &Pipeline) -> Result<Vec<(Pipeline, Option<String>)>, Failure> {
        let mut unclaimed: HashMap<u64, &Pipeline> = self.known.possible_children(root).collect();
        let mut family = vec![(root.clone(), None)];
        let mut members = HashSet::from([root.id]);
        let mut next = 0;
        // Only the walk over all jobs can show that there are no children.
        while next < family.len() && !(unclaimed.is_empty() && self.known.is_walked(root)) {
            let (parent, way) = family[next].clone();
            next += 1;
            let url = self.url(&["pipelines", &parent.id.to_string(), "bridges"], &[RETRIED, PAGE]);
            let bridges = Pages::from(url).all(&self.client, |page: Vec<Bridge>| page).await;
            for Bridge { name, downstream_pipeline } in unless_gone(bridges)?.into_iter().flatten()
            {
                let child = downstream_pipeline.filter(|child| self.known.is_child_of(child, root));
                let Some(child) = child.filter(|child| members.insert(child.id)) else { continue };
                unclaimed.remove(&child.id);
                let names: Vec<String> = way.iter().cloned().chain(name).collect();
                family.push((child, Some(names.join(" / "))));
            }
        }
        // A trigger job that was retried may no longer name its first child.
        unclaimed.retain(|_, child| child.is_child());
        if !unclaimed.is_empty() && self.is_alone_on_its_commit(root).await? {
            family.extend(unclaimed.into_values().map(|child| (child.clone(), None)));
            family[1..].sort_by_key(|(child, _)| child.id);
        }
        Ok(family)
    }

    /// Oldest first.
    async fn jobs(&self, pipeline: &Pipeline) -> Result<Vec<replies::Job>, Failure> {
        let mut jobs = match self.known.walked_jobs(pipeline) {
            Some(jobs) => jobs,
            None => {
                let url =
                    self.url(&["pipelines", &pipeline.id.to_string(), "jobs"], &[RETRIED, PAGE]);
                Pages::from(url).all(&self.client, |page| page).await?
            }
        };
        jobs.sort_by_key(|job| job.id);
        jobs.dedup_by_key(|job| job.id);
        Ok(jobs)
    }

    fn job(
        &self,
        run: &Run,
        pipeline: &Pipeline,
        trigger: &Option<String>,
        job: &replies::Job,
    ) -> Job {
        let id = job.id.to_string();
        let url = self.url(&["jobs", &id, "trace"], &[]);
        let said = job.status.as_deref().unwrap_or_default();
        let log = match said {
            "skipped" | "manual" => Log::Lacking(NoLog::NotRun),
            "created" | "scheduled" if pipeline.is_over() => Log::Lacking(NoLog::NotRun),
            // The service would answer with an empty success.
            _ if job.erased_at.is_some() => Log::Lacking(NoLog::Removed),
            "failed" | "canceled" if job.started_at.is_none() => Log::PerhapsAt(url),
            "success" | "failed" | "canceled" => Log::At(url),
            _ => Log::StillRunning,
        };
        let was_stopped = job
            .failure_reason
            .as_deref()
            .is_some_and(|reason| reason.contains("timeout") || reason == "runner_system_failure");
        let record = JobRecord {
            build: run.build.clone(),
            id,
            name: job.name.clone(),
            workflow: trigger.clone(),
            status: Some(if was_stopped {
                ServiceStatus::Unfinished
            } else {
                replies::status(said)
            }),
            started_at: job.started_at,
            finished_at: job.finished_at,
            ..JobRecord::default()
        };
        Job::new(record, log)
    }
}
