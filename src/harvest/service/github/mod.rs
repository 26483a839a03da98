//! GitHub Actions.

mod attempts;
pub(super) mod comparison;
pub(super) mod replies;
pub(super) mod search;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::compare::{Answer, Question};
use super::http::{Client, Failure, Kind, PAGE, Pages, unless_gone};
use super::listing::Listing;
use super::provider::{Artifact, Contents, Hosted, Job, Log, Login, Provider, Run, Service};
use crate::store::{JobRecord, NoLog, ServiceStatus};
use comparison::Comparison;
use replies::{Artifacts, Jobs, Runs};

pub(super) const SERVICE: Service = Service {
    scheme: "github",
    name: "GitHub",
    run: "run",
    example: "github:owner/repo",
    hosted: Some(Hosted {
        domain: "github.com",
        api: "https://api.github.com",
        requests_a_minute: 800,
    }),
    api_path: "/api/v3",
    headers: &[("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")],
    login: Login::Header {
        name: "authorization",
        prefix: "Bearer ",
        variables: &["GH_TOKEN", "GITHUB_TOKEN"],
        own_server_variables: &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
    },
    permission: "read access to the repository's Actions (or the classic repo scope)",
    has_workflows: true,
    concurrency: 4,
    // A run can be run again for 30 days, and keeps its place in the list.
    look_back: Some(SignedDuration::from_hours(31 * 24)),
    provider: |client, project| {
        Box::new(GitHub { client, project: project.to_owned(), artifacts: None })
    },
};

/// A query for runs gives at most so many, and may count no further.
const RESULT_CAP: usize = 1000;

struct GitHub<'a> {
    client: Rc<Client<'a>>,
    project: String,
    /// Those of the whole project by run, where that took fewer requests than asking run by run.
    artifacts: Option<HashMap<String, Vec<replies::Artifact>>>,
}

#[async_trait(?Send)]
impl Provider for GitHub<'_> {
    /// When a query ends short of what there is, the next one ends where it stopped.
    async fn list(&mut self, listing: &mut Listing<'_>) -> Result<(), Failure> {
        let mut until = listing.filter.until;
        loop {
            let window = until.map(|until| format!("{}..{until:.0}", Timestamp::UNIX_EPOCH));
            let mut query = vec![PAGE];
            query.extend(window.as_deref().map(|window| ("created", window)));
            query.extend(listing.filter.only_branch().map(|branch| ("branch", branch)));
            let url = self.url(&["runs"], &query);

            let mut pages = Pages::from(url.clone());
            let mut served = 0;
            let mut total = 0;
            let mut oldest = None;
            while let Some(Runs { total_count, workflow_runs }) = pages.next(&self.client).await?
                && let Some(last) = workflow_runs.last()
            {
                (served, total, oldest) =
                    (served + workflow_runs.len(), total_count, last.created_at);
                if !listing.take_page(workflow_runs.into_iter().map(replies::Run::into_run)) {
                    return Ok(());
                }
            }
            let at_cap = query.len() > 1 && served >= RESULT_CAP;
            match (served < total || at_cap, oldest) {
                (true, Some(oldest)) if until.is_none_or(|until| oldest < until) => {
                    until = Some(oldest)
                }
                (true, Some(oldest)) if at_cap => {
                    let cause = format!(
                        "over {RESULT_CAP} runs began at {oldest}, which is more than it lists; \
                         harvest the rest with an earlier --until"
                    );
                    return Err(self.client.failure(&url, Kind::Rejected, &cause));
                }
                _ => return Ok(()),
            }
        }
    }

    async fn prepare(&mut self, runs: &[Run]) -> Result<(), Failure> {
        if runs.len() > 2 {
            // Each run can still be asked for its own, which also shows what is really wrong.
            self.artifacts = self.all_artifacts(runs.len()).await.unwrap_or_default();
        }
        Ok(())
    }

    async fn contents(&self, run: &Run) -> Result<Contents, Failure> {
        let url = self.url(&["runs", &run.id, "jobs"], &[("filter", "all"), PAGE]);
        let listed = Pages::from(url).all(&self.client, |page: Jobs| page.jobs).await?;
        let jobs =
            attempts::distinct(listed).into_iter().map(|(job, lane)| self.job(run, job, lane));
        let mut contents = Contents { jobs: jobs.collect(), ..Contents::default() };

        if contents.jobs.iter().all(|job| matches!(job.log, Log::Lacking(_) | Log::StillRunning)) {
            return Ok(contents);
        }
        let found = self.artifacts_of(run).await.map(|artifacts| contents.artifacts = artifacts);
        contents.despite(found)
    }

    /// The files all come with the first page, however few commits it lists.
    async fn compare(&self, Question { base, head, .. }: &Question<'_>) -> Result<Answer, Failure> {
        let url =
            self.repository_url(&["compare", &format!("{base}...{head}")], &[("per_page", "1")]);
        Ok(self.client.json::<Comparison>(&url).await?.into_answer())
    }
}

impl GitHub<'_> {
    fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        self.repository_url(&[&["actions"], path].concat(), query)
    }

    fn repository_url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        let project = ["repos"].into_iter().chain(self.project.split('/'));
        self.client.url(&project.chain(path.iter().copied()).collect::<Vec<_>>(), query)
    }

    fn job(&self, run: &Run, job: replies::Job, lane: u32) -> Job {
        let id = job.id.to_string();
        let url = self.url(&["jobs", &id, "logs"], &[]);
        let status = match job.conclusion.as_deref() {
            Some("success" | "neutral") => ServiceStatus::Passed,
            Some("failure") => ServiceStatus::Failed,
            _ => ServiceStatus::Unfinished,
        };
        let has_no_steps = job.steps.is_some_and(|steps| steps.is_empty());
        let log = match job.conclusion.as_deref() {
            None if job.status.as_deref() != Some("completed") => Log::StillRunning,
            Some("skipped") => Log::Lacking(NoLog::NotRun),
            _ if status == ServiceStatus::Unfinished && has_no_steps => Log::PerhapsAt(url),
            _ => Log::At(url),
        };
        let record = JobRecord {
            build: run.build.clone(),
            id,
            name: job.name,
            workflow: run.workflow.first().cloned(),
            attempt: Some(job.run_attempt.unwrap_or(1)),
            lane: Some(lane),
            status: Some(status),
            started_at: job.started_at,
            finished_at: job.completed_at,
            ..JobRecord::default()
        };
        Job::new(record, log)
    }

    /// None if that would take more than `budget` requests, or if the list changed meanwhile.
    async fn all_artifacts(
        &self,
        budget: usize,
    ) -> Result<Option<HashMap<String, Vec<replies::Artifact>>>, Failure> {
        let mut pages = Pages::from(self.url(&["artifacts"], &[PAGE]));
        let Some(first) = pages.next::<Artifacts>(&self.client).await? else { return Ok(None) };
        if first.total_count > budget * first.artifacts.len() {
            return Ok(None);
        }
        let rest = pages.all(&self.client, |page: Artifacts| page.artifacts).await?;
        let mut seen = HashSet::new();
        let mut by_run = HashMap::<_, Vec<_>>::new();
        for artifact in first.artifacts.into_iter().chain(rest).filter(|one| seen.insert(one.id)) {
            match &artifact.workflow_run {
                Some(run) => by_run.entry(run.id.to_string()).or_default().push(artifact),
                None if artifact.expired == Some(true) => {}
                None => return Ok(None),
            }
        }
        Ok(Some(by_run).filter(|_| seen.len() >= first.total_count))
    }

    async fn artifacts_of(&self, run: &Run) -> Result<Vec<Artifact>, Failure> {
        let listed = match &self.artifacts {
            Some(by_run) => by_run.get(&run.id).cloned(),
            None => {
                let pages = Pages::from(self.url(&["runs", &run.id, "artifacts"], &[PAGE]));
                unless_gone(pages.all(&self.client, |page: Artifacts| page.artifacts).await)?
            }
        };
        let artifact = |listed: replies::Artifact| Artifact {
            url: Some(self.url(&["artifacts", &listed.id.to_string(), "zip"], &[]))
                .filter(|_| listed.expired != Some(true)),
            id: listed.id,
            name: listed.name.unwrap_or_default(),
            bytes: listed.size_in_bytes.unwrap_or(0),
            created_at: listed.created_at,
            job: None,
        };
        Ok(listed.into_iter().flatten().map(artifact).collect())
    }
}
