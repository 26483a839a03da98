//! Jenkins: freestyle, Maven, matrix, pipeline and multibranch jobs.

pub(super) mod change_sets;
pub(super) mod replies;
pub(super) mod reports;

use std::collections::HashMap;
use std::rc::Rc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::compare::{Answer, Question};
use super::http::{Client, Failure, Kind, unless_gone};
use super::listing::Listing;
use super::provider::{Contents, Job, Log, Login, Provider, Run, Service};
use super::unescaped;
use crate::store::{BuildRecord, Finding, JobRecord, ServiceStatus};
use change_sets::ChangeSets;
use replies::{BUILD_FIELDS, Build, Item, SUITE_FIELDS, configuration};

pub(super) const SERVICE: Service = Service {
    scheme: "jenkins",
    name: "Jenkins",
    run: "build",
    example: "jenkins:https://HOST/job/NAME",
    hosted: None,
    api_path: "",
    headers: &[],
    login: Login::Basic { user: "JENKINS_USER", token: "JENKINS_API_TOKEN", server: "JENKINS_URL" },
    permission: "the Overall/Read and Job/Read permissions",
    has_workflows: false,
    concurrency: 4,
    // A build that has ended never changes.
    look_back: Some(SignedDuration::from_hours(24)),
    provider: |client, project| {
        Box::new(Jenkins { client, project: project.to_owned(), builds: HashMap::new() })
    },
};

const PAGE: usize = 100;
/// Of a folder's jobs, so many are named.
const JOBS_NAMED: usize = 5;

struct Jenkins<'a> {
    client: Rc<Client<'a>>,
    project: String,
    /// By their runs' ids, each with its branch's job if the project has those.
    builds: HashMap<String, (Option<String>, Build)>,
}

#[async_trait(?Send)]
impl Provider for Jenkins<'_> {
    async fn list(&mut self, listing: &mut Listing<'_>) -> Result<(), Failure> {
        let Item { class, jobs, .. } = self.list_job(None, listing).await?;
        let Some(jobs) = jobs else { return Ok(()) };
        let names = jobs.into_iter().filter_map(|job| job.name);
        if !class.is_some_and(|class| class.contains("MultiBranchProject")) {
            let names = names.take(JOBS_NAMED).collect::<Vec<_>>().join(", ");
            let cause = format!("it is a folder; name one of its jobs, such as: {names}");
            return Err(self.client.failure(&self.url(None, &[], None), Kind::Rejected, &cause));
        }
        let wanted = &listing.filter.branches;
        for job in names.filter(|job| wanted.is_empty() || wanted.contains(&unescaped(job))) {
            unless_gone(self.list_job(Some(&job), listing).await)?;
        }
        Ok(())
    }

    async fn contents(&self, run: &Run) -> Result<Contents, Failure> {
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
            // The address in the reply is the one that Jenkins believes it has, which may be wrong.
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
        let mut contents = Contents { jobs: named.collect(), ..Contents::default() };
        if contents.jobs.is_empty() {
            contents.jobs.push(job(None, build));
        }
        if contents.jobs.iter().any(Job::is_running) {
            return Ok(contents);
        }
        let tree = format!("{SUITE_FIELDS},childReports[child[url],result[{SUITE_FIELDS}]]");
        let report =
            self.client.json(&url(&[&number, "testReport", "api", "json"], Some(&tree))).await;
        let dealt = unless_gone(report)
            .map(|report| reports::deal(report.unwrap_or_default(), build.number, &mut contents));
        contents.despite(dealt)
    }

    /// A pull request's list holds only what is new since its last build, which is not its change.
    async fn compare(
        &self,
        Question { build, head, .. }: &Question<'_>,
    ) -> Result<Answer, Failure> {
        if build.is_pull_request() {
            return Ok(Err(Finding::NotInRepository));
        }
        let name = build.name.strip_suffix(&format!("@{head}")).unwrap_or(&build.name);
        let (branch, number) = name.rsplit_once("/build-").unzip();
        let job = branch.map(|branch| branch.replace('%', "%25").replace('/', "%2F"));
        let path = [number.unwrap_or(name), "api", "json"];
        let url = self.url(job.as_deref(), &path, Some(change_sets::FIELDS));
        Ok(self.client.json::<ChangeSets>(&url).await?.into_answer(head))
    }
}

impl Jenkins<'_> {
    fn url(&self, branch_job: Option<&str>, path: &[&str], tree: Option<&str>) -> Url {
        let job = self.project.split('/').chain(branch_job).flat_map(|name| ["job", name]);
        let path: Vec<&str> = job.chain(path.iter().copied()).collect();
        self.client.url(&path, tree.map(|tree| ("tree", tree)).as_slice())
    }

    /// Lists a job's builds, and gives the rest of the last reply. `builds` would stop at 100.
    async fn list_job(
        &mut self,
        branch_job: Option<&str>,
        listing: &mut Listing<'_>,
    ) -> Result<Item, Failure> {
        let mut start = 0;
        let mut lowest = u64::MAX;
        loop {
            let tree = format!("allBuilds[{BUILD_FIELDS}]{{{start},{}}},jobs[name]", start + PAGE);
            let url = self.url(branch_job, &["api", "json"], Some(&tree));
            let mut item: Item = self.client.json(&url).await?;
            if item.all_builds.is_none() && item.jobs.is_none() {
                return Err(self.client.failure(&url, Kind::NotApi, "it lists no builds"));
            }
            let builds = item.all_builds.take().unwrap_or_default();
            let last = builds.last().map_or(lowest, |last| last.number);
            let is_last = builds.len() < PAGE || last >= lowest;
            (start, lowest) = (start + builds.len(), last);

            let mut runs = Vec::new();
            for mut build in builds {
                // A list without the actions has left out the commit and the matrix too.
                if build.actions.is_none() {
                    let path = [&build.number.to_string(), "api", "json"];
                    let whole =
                        self.client.json(&self.url(branch_job, &path, Some(BUILD_FIELDS))).await;
                    build = unless_gone(whole)?.unwrap_or(build);
                }
                let run = to_run(branch_job, &build);
                self.builds.insert(run.id.clone(), (branch_job.map(str::to_owned), build));
                runs.push(run);
            }
            if !listing.take_page(runs) || is_last {
                return Ok(item);
            }
        }
    }
}

pub(super) fn to_run(branch_job: Option<&str>, build: &Build) -> Run {
    // A branch's job is named after it, with its slashes escaped.
    let branch = branch_job.map(unescaped);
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

/// `branch` is that of a multibranch job. One that is deleted and made again counts from 1 again.
pub(super) fn build_name(branch: Option<&str>, number: &str, commit: Option<&str>) -> String {
    match (branch, commit) {
        (Some(branch), Some(commit)) => format!("{branch}/build-{number}@{commit}"),
        (Some(branch), None) => format!("{branch}/build-{number}"),
        (None, _) => number.to_owned(),
    }
}

pub(super) fn pull_request_of(branch: &str) -> Option<u64> {
    branch.strip_prefix("PR-").or(branch.strip_prefix("MR-"))?.split('-').next()?.parse().ok()
}
