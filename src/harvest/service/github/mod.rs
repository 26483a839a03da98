//! Lists a project's runs, jobs and artifacts on GitHub Actions.
//!
//! GitHub lists workflow runs, and the runs that one push or pull request started are treated as
//! one build. It has no API for test reports, so reports come from a run's artifacts.

mod attempts;
pub(super) mod commit_diff;
pub(super) mod responses;
pub(super) mod search;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::ci_provider_trait::{ComparisonRequest, ComparisonResult, Provider, Service};
use super::ci_run::{Artifact, Job, Log, Run, RunContents};
use super::http::{Client, ErrorKind, PER_PAGE, Pages, RequestResult, none_if_gone};
use super::http_api_settings::{Api, Auth, Hosted};
use super::list_runs::Listing;
use crate::store::{JobRecord, NoLog, ServiceStatus};
use commit_diff::Comparison;
use responses::{Artifacts, Jobs, Runs};

pub(super) const SERVICE: Service = Service {
    scheme: "github",
    run_noun: "run",
    example: "github:owner/repo",
    api: API,
    has_workflows: true,
    // A run can be re-run for 30 days, and keeps its position in the list.
    look_back: Some(SignedDuration::from_hours(31 * 24)),
    provider: |client, project| Box::new(GitHub { client, project, artifacts: None }),
};

const HOSTED: Hosted =
    Hosted { domain: "github.com", api: "https://api.github.com", requests_a_minute: 800 };

const API: Api = Api {
    name: "GitHub",
    hosted: Some(HOSTED),
    self_hosted_path: "/api/v3",
    headers: &[("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")],
    auth: Auth::Header {
        name: "authorization",
        prefix: "Bearer ",
        variables: &["GH_TOKEN", "GITHUB_TOKEN"],
        self_hosted_variables: &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
    },
    permission: "read access to the repository's Actions (or the classic repo scope)",
    concurrency: 4,
};

/// The most runs that GitHub returns for a filtered query. Its `total_count` may stop there too.
const RESULT_CAP: usize = 1000;

/// A project's artifacts, by the id of the run that uploaded them.
type ArtifactsByRun = HashMap<String, Vec<responses::Artifact>>;

struct GitHub<'a> {
    client: Rc<Client<'a>>,
    project: String,
    /// The whole project's artifacts, if listing them took fewer requests than asking run by run.
    artifacts: Option<ArtifactsByRun>,
}

#[async_trait(?Send)]
impl Provider for GitHub<'_> {
    /// Lists the runs. When a query returns fewer runs than exist, the next query continues from
    /// the oldest run seen.
    async fn list(&mut self, listing: &mut Listing<'_>) -> RequestResult<()> {
        let mut until = listing.filter.until;
        loop {
            let window = until.map(|until| format!("{}..{until:.0}", Timestamp::UNIX_EPOCH));
            let mut query = vec![PER_PAGE];
            query.extend(window.as_deref().map(|window| ("created", window)));
            query.extend(listing.filter.only_branch().map(|branch| ("branch", branch)));
            let url = self.url(&["runs"], &query);

            let mut pages = Pages::new(&self.client, url.clone());
            let mut served = 0;
            let mut total = 0;
            let mut oldest = None;
            while let Some(Runs { total_count, workflow_runs }) = pages.next().await?
                && let Some(last) = workflow_runs.last()
            {
                served += workflow_runs.len();
                total = total_count;
                oldest = last.created_at;
                if !listing.add_page(workflow_runs.into_iter().map(responses::Run::into_run)) {
                    return Ok(());
                }
            }
            let at_cap = query.len() > 1 && served >= RESULT_CAP;
            match oldest.filter(|_| served < total || at_cap) {
                Some(oldest) if until.is_none_or(|until| oldest < until) => until = Some(oldest),
                Some(oldest) if at_cap => {
                    let cause = format!(
                        "over {RESULT_CAP} runs began at {oldest}, which is more than it lists; \
                         harvest the rest with an earlier --until"
                    );
                    return Err(self.client.error(&url, ErrorKind::Rejected, &cause));
                }
                _ => return Ok(()),
            }
        }
    }

    async fn prefetch(&mut self, runs: &[Run]) -> RequestResult<()> {
        if runs.len() > 2 {
            // On an error each run's artifacts are requested separately, which reports any real
            // problem.
            self.artifacts = self.all_artifacts(runs.len()).await.unwrap_or_default();
        }
        Ok(())
    }

    async fn contents(&self, run: &Run) -> RequestResult<RunContents> {
        let url = self.url(&["runs", &run.id, "jobs"], &[("filter", "all"), PER_PAGE]);
        let listed = Pages::new(&self.client, url).all(|page: Jobs| page.jobs).await?;
        let attempts = attempts::distinct(listed).into_iter();
        let jobs = attempts.map(|(job, lane)| self.job(run, job, lane)).collect();
        let mut contents = RunContents { jobs, ..RunContents::default() };

        if contents.jobs.iter().all(|job| matches!(job.log, Log::Absent(_) | Log::StillRunning)) {
            return Ok(contents);
        }
        let found = self.artifacts_of(run).await.map(|artifacts| contents.artifacts = artifacts);
        contents.tolerate(found)
    }

    /// Asks GitHub for the files that differ between two commits. It requests a single commit per
    /// page, since the first page has all the changed files anyway.
    async fn compare(&self, request: &ComparisonRequest<'_>) -> RequestResult<ComparisonResult> {
        let range = format!("{}...{}", request.base, request.head);
        let url = self.repository_url(&["compare", &range], &[("per_page", "1")]);
        Ok(self.client.json::<Comparison>(&url).await?.into_change())
    }
}

impl GitHub<'_> {
    /// Builds a URL below the repository's `actions/`.
    fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        self.repository_url(&[&["actions"], path].concat(), query)
    }

    fn repository_url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        let project = ["repos"].into_iter().chain(self.project.split('/'));
        self.client.url(&project.chain(path.iter().copied()).collect::<Vec<_>>(), query)
    }

    fn job(&self, run: &Run, job: responses::Job, lane: u32) -> Job {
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
            Some("skipped") => Log::Absent(NoLog::NotRun),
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

    /// Lists the whole project's artifacts, grouped by workflow run. Returns `None` if that would
    /// take more than `budget` requests, or if the list is unreliable: it changed while it was
    /// being read, or does not say which run an artifact belongs to.
    async fn all_artifacts(&self, budget: usize) -> RequestResult<Option<ArtifactsByRun>> {
        let mut pages = Pages::new(&self.client, self.url(&["artifacts"], &[PER_PAGE]));
        let Some(first) = pages.next::<Artifacts>().await? else { return Ok(None) };
        if first.total_count > budget * first.artifacts.len() {
            return Ok(None);
        }
        let rest = pages.all(|page: Artifacts| page.artifacts).await?;
        let mut seen = HashSet::new();
        let mut by_run = ArtifactsByRun::new();
        for artifact in first.artifacts.into_iter().chain(rest).filter(|one| seen.insert(one.id)) {
            match &artifact.workflow_run {
                Some(run) => by_run.entry(run.id.to_string()).or_default().push(artifact),
                None if artifact.expired == Some(true) => {}
                None => return Ok(None),
            }
        }
        Ok(Some(by_run).filter(|_| seen.len() >= first.total_count))
    }

    async fn artifacts_of(&self, run: &Run) -> RequestResult<Vec<Artifact>> {
        let url = self.url(&["runs", &run.id, "artifacts"], &[PER_PAGE]);
        let request = Pages::new(&self.client, url).all(|page: Artifacts| page.artifacts);
        let listed = match &self.artifacts {
            Some(by_run) => by_run.get(&run.id).cloned(),
            None => none_if_gone(request.await)?,
        };
        let artifact = |listed: responses::Artifact| Artifact {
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
