//! Lists a project's builds and test reports on Jenkins, for freestyle, Maven, matrix, pipeline and
//! multibranch jobs.
//!
//! A Jenkins "job" is what failfirst calls a project. Each of its builds becomes one job, or one
//! for each configuration of a matrix. [`assign_suites_to_jobs`] adds a job for each pipeline
//! stage, if several stages recorded tests.

pub(super) mod assign_suites_to_jobs;
pub(super) mod change_sets;
pub(super) mod responses;

use std::collections::HashMap;
use std::rc::Rc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::ci_provider_trait::{ComparisonRequest, ComparisonResult, Provider, Service};
use super::ci_run::{Job, Log, Run, RunContents};
use super::http::{Client, ErrorKind, RequestResult, none_if_gone};
use super::http_api_settings::{Api, Auth, percent_decode};
use super::list_runs::Listing;
use crate::store::{BuildRecord, ChangeStatus, JobRecord, ServiceStatus};
use change_sets::ChangeSets;
use responses::{BUILD_FIELDS, Build, Item, SUITE_FIELDS, configuration};

pub(super) const SERVICE: Service = Service {
    scheme: "jenkins",
    run_noun: "build",
    example: "jenkins:https://HOST/job/NAME",
    api: API,
    has_workflows: false,
    // A build that has ended never changes.
    look_back: Some(SignedDuration::from_hours(24)),
    provider: |client, project| Box::new(Jenkins { client, project, builds: HashMap::new() }),
};

const API: Api = Api {
    name: "Jenkins",
    hosted: None,
    self_hosted_path: "",
    headers: &[],
    auth: Auth::Basic { user: "JENKINS_USER", token: "JENKINS_API_TOKEN", server: "JENKINS_URL" },
    permission: "the Overall/Read and Job/Read permissions",
    concurrency: 4,
};

const PAGE_SIZE: usize = 100;
/// The most Jenkins jobs to suggest in the error when the user names a Jenkins folder and not a
/// job.
const MAX_SUGGESTED_JOBS: usize = 5;

struct Jenkins<'a> {
    client: Rc<Client<'a>>,
    project: String,
    /// The Jenkins builds listed so far, by the id of the [`Run`] made from each. In a multibranch
    /// project, each has the name of its branch's Jenkins job.
    builds: HashMap<String, (Option<String>, Build)>,
}

#[async_trait(?Send)]
impl Provider for Jenkins<'_> {
    async fn list(&mut self, listing: &mut Listing<'_>) -> RequestResult<()> {
        let Item { class, jobs, .. } = self.list_job(None, listing).await?;
        let Some(jobs) = jobs else { return Ok(()) };
        let names = jobs.into_iter().filter_map(|job| job.name);
        if !class.is_some_and(|class| class.contains("MultiBranchProject")) {
            let names = names.take(MAX_SUGGESTED_JOBS).collect::<Vec<_>>().join(", ");
            let cause = format!("it is a folder; name one of its jobs, such as: {names}");
            return Err(self.client.error(&self.url(None, &[], None), ErrorKind::Rejected, &cause));
        }
        let only = &listing.filter.branches;
        for job in names.filter(|job| only.is_empty() || only.contains(&percent_decode(job))) {
            none_if_gone(self.list_job(Some(&job), listing).await)?;
        }
        Ok(())
    }

    async fn contents(&self, run: &Run) -> RequestResult<RunContents> {
        let (branch_job, build) = &self.builds[&run.id];
        let url = |path: &[&str], tree| self.url(branch_job.as_deref(), path, tree);
        let number = build.number.to_string();
        let job = |name: Option<&str>, own: &Build| {
            let record = JobRecord {
                build: run.build.clone(),
                id: name.unwrap_or(&number).to_owned(),
                name: name.map(str::to_owned),
                status: own.status(),
                started_at: own.started_at(),
                finished_at: own.finished_at(),
                ..JobRecord::default()
            };
            // The URL in the response is the one that Jenkins believes it has, which may be wrong.
            let path: Vec<&str> = name.into_iter().chain([&number, "consoleText"]).collect();
            let log = match own.result.as_deref() {
                _ if build.is_running() || own.is_running() => Log::StillRunning,
                Some("NOT_BUILT") => Log::PerhapsAt(url(&path, None)),
                _ => Log::At(url(&path, None)),
            };
            Job::new(record, log)
        };

        // A matrix build also lists the last run of each configuration that it did not run.
        let runs = build.runs.iter().flatten().filter(|own| own.number == build.number);
        let named =
            runs.filter_map(|own| Some(job(Some(&configuration(own.url.as_deref()?)?.0), own)));
        let mut contents = RunContents { jobs: named.collect(), ..RunContents::default() };
        if contents.jobs.is_empty() {
            contents.jobs.push(job(None, build));
        }
        if contents.jobs.iter().any(Job::is_running) {
            return Ok(contents);
        }
        let tree = format!("{SUITE_FIELDS},childReports[child[url],result[{SUITE_FIELDS}]]");
        let report_url = url(&[&number, "testReport", "api", "json"], Some(&tree));
        let report = none_if_gone(self.client.json(&report_url).await);
        let assign =
            |report| assign_suites_to_jobs::assign_suites(report, build.number, &mut contents);
        let assigned = report.map(Option::unwrap_or_default).map(assign);
        contents.tolerate(assigned)
    }

    /// Returns the files that a Jenkins build changed, from its change set. They are unknown for a
    /// pull request, since its change set holds only what is new since its previous build.
    async fn compare(&self, request: &ComparisonRequest<'_>) -> RequestResult<ComparisonResult> {
        let ComparisonRequest { build, head, .. } = request;
        if build.is_pull_request() {
            return Ok(Err(ChangeStatus::NotInRepository));
        }
        let name = build.name.strip_suffix(&format!("@{head}")).unwrap_or(&build.name);
        let (branch, number) = name.rsplit_once("/build-").unzip();
        let job = branch.map(|branch| branch.replace('%', "%25").replace('/', "%2F"));
        let path = [number.unwrap_or(name), "api", "json"];
        let url = self.url(job.as_deref(), &path, Some(change_sets::FIELDS));
        Ok(self.client.json::<ChangeSets>(&url).await?.into_change(head))
    }
}

impl Jenkins<'_> {
    /// Builds a URL below the project, or below one branch's job. `tree` selects the response's
    /// fields.
    fn url(&self, branch_job: Option<&str>, path: &[&str], tree: Option<&str>) -> Url {
        let job = self.project.split('/').chain(branch_job).flat_map(|name| ["job", name]);
        let path: Vec<&str> = job.chain(path.iter().copied()).collect();
        self.client.url(&path, tree.map(|tree| ("tree", tree)).as_slice())
    }

    /// Adds a Jenkins job's builds to `listing`, and returns the last response without them, which
    /// lists the child jobs of a folder or multibranch project. It asks for `allBuilds`, since
    /// `builds` stops at 100.
    async fn list_job(
        &mut self,
        branch_job: Option<&str>,
        listing: &mut Listing<'_>,
    ) -> RequestResult<Item> {
        let mut start = 0;
        let mut lowest = u64::MAX;
        loop {
            let tree =
                format!("allBuilds[{BUILD_FIELDS}]{{{start},{}}},jobs[name]", start + PAGE_SIZE);
            let url = self.url(branch_job, &["api", "json"], Some(&tree));
            let mut item: Item = self.client.json(&url).await?;
            if item.all_builds.is_none() && item.jobs.is_none() {
                return Err(self.client.error(&url, ErrorKind::NotApi, "it lists no builds"));
            }
            let builds = item.all_builds.take().unwrap_or_default();
            let last = builds.last().map_or(lowest, |last| last.number);
            let is_last = builds.len() < PAGE_SIZE || last >= lowest;
            start += builds.len();
            lowest = last;

            let mut runs = Vec::new();
            for mut build in builds {
                // A list that omits the actions also omits the commit and the matrix, so fetch the
                // build.
                if build.actions.is_none() {
                    let path = [&build.number.to_string(), "api", "json"];
                    let url = self.url(branch_job, &path, Some(BUILD_FIELDS));
                    build = none_if_gone(self.client.json(&url).await)?.unwrap_or(build);
                }
                let run = to_run(branch_job, &build);
                self.builds.insert(run.id.clone(), (branch_job.map(str::to_owned), build));
                runs.push(run);
            }
            if !listing.add_page(runs) || is_last {
                return Ok(item);
            }
        }
    }
}

/// Converts a Jenkins build into a [`Run`], which is the same for every CI service. `branch_job` is
/// the Jenkins job of its branch, in a multibranch project.
pub(super) fn to_run(branch_job: Option<&str>, build: &Build) -> Run {
    // A branch's job is named after it, with its slashes escaped.
    let branch = branch_job.map(percent_decode);
    let number = build.number;
    let revision = build.revision(branch.as_deref());
    let commit = revision.and_then(|revision| revision.commit.clone());
    let name = build_name(branch.as_deref(), &number.to_string(), commit.as_deref());
    let pull_request = branch.as_deref().and_then(pull_request_of);
    Run {
        id: name.clone(),
        build: BuildRecord {
            name,
            commit,
            branch: branch.or_else(|| Some(revision?.branch()?.to_owned())),
            pull_request,
            target_branch: None,
            event: pull_request.map(|_| "pull_request".to_owned()).or(build.event()),
            started_at: build.started_at(),
        },
        created_at: build.started_at().unwrap_or_else(Timestamp::now),
        workflow: Vec::new(),
        has_verdict: matches!(build.status(), Some(ServiceStatus::Passed | ServiceStatus::Failed)),
        version: (!build.is_running()).then(|| build.started_at().unwrap_or_default().to_string()),
    }
}

/// Returns a build's name: its number or, in a multibranch project, `BRANCH/build-NUMBER@COMMIT`.
/// The commit is needed because a branch that is deleted and recreated counts from 1 again.
pub(super) fn build_name(branch: Option<&str>, number: &str, commit: Option<&str>) -> String {
    match (branch, commit) {
        (Some(branch), Some(commit)) => format!("{branch}/build-{number}@{commit}"),
        (Some(branch), None) => format!("{branch}/build-{number}"),
        (None, _) => number.to_owned(),
    }
}

/// Returns the pull request's number in a branch name such as `PR-7` or `MR-7-merge`.
pub(super) fn pull_request_of(branch: &str) -> Option<u64> {
    branch.strip_prefix("PR-").or(branch.strip_prefix("MR-"))?.split('-').next()?.parse().ok()
}
