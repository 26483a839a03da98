//! Lists a project's builds and jobs on Travis CI, through version 3 of its API. Travis has logs,
//! but no test reports or artifacts.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use async_trait::async_trait;
use failfirst_extractors::is_travis_variant_key;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::ci_provider_trait::{Provider, Service};
use super::ci_run::{self, Log, Run, RunContents};
use super::http::{Client, RequestResult};
use super::http_api_settings::{Api, Auth, Commit, Hosted, Named, time};
use super::list_runs::Listing;
use crate::store::ServiceStatus::{self, Failed, Passed, Unfinished};
use crate::store::{BuildRecord, JobRecord, NoLog};

pub(super) const SERVICE: Service = Service {
    scheme: "travis",
    run_noun: "build",
    example: "travis:owner/repo",
    api: API,
    has_workflows: false,
    // A build of any age can be restarted, and keeps its position in the list.
    look_back: None,
    provider: |client, project| Box::new(Travis { client, project, jobs: HashMap::new() }),
};

const HOSTED: Hosted =
    Hosted { domain: "travis-ci.com", api: "https://api.travis-ci.com", requests_a_minute: 450 };

const API: Api = Api {
    name: "Travis",
    hosted: Some(HOSTED),
    self_hosted_path: "/api",
    headers: &[("travis-api-version", "3")],
    auth: Auth::Header {
        name: "authorization",
        prefix: "token ",
        variables: &["TRAVIS_TOKEN", "TRAVIS_API_TOKEN"],
        self_hosted_variables: &[],
    },
    permission: "access to the repository, whose settings must allow reading its logs",
    concurrency: 8,
};

/// The query parameter that includes each job's configuration. In a list of builds it also includes
/// the jobs in full, which saves a request for each build.
const WITH_CONFIG: (&str, &str) = ("include", "job.config");

/// A job's configuration, with each value as text.
type JobConfig = BTreeMap<String, String>;

struct Travis<'a> {
    client: Rc<Client<'a>>,
    project: String,
    /// The jobs that the list of builds included in full, by their build's id.
    jobs: HashMap<String, Vec<Job>>,
}

/// A page of builds.
#[derive(Deserialize)]
pub(super) struct Builds {
    #[serde(rename = "@pagination")]
    pagination: Option<Pagination>,
    pub(super) builds: Vec<Build>,
}

#[derive(Deserialize)]
struct Pagination {
    next: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Build {
    id: u64,
    number: Option<String>,
    state: Option<String>,
    event_type: Option<String>,
    pull_request_number: Option<u64>,
    #[serde(default, deserialize_with = "time")]
    started_at: Option<Timestamp>,
    finished_at: Option<String>,
    #[serde(default, deserialize_with = "time")]
    updated_at: Option<Timestamp>,
    branch: Option<Named>,
    commit: Option<Commit>,
    jobs: Option<Vec<Job>>,
}

/// The jobs of one build.
#[derive(Deserialize)]
pub(super) struct Jobs {
    pub(super) jobs: Vec<Job>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Job {
    id: u64,
    state: Option<String>,
    #[serde(default, deserialize_with = "time")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    started_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    finished_at: Option<Timestamp>,
    stage: Option<Named>,
    #[serde(default, deserialize_with = "variant_keys")]
    config: Option<JobConfig>,
}

#[async_trait(?Send)]
impl Provider for Travis<'_> {
    async fn list(&mut self, listing: &mut Listing<'_>) -> RequestResult<()> {
        let mut offset = 0;
        loop {
            let query = [("limit", "100"), ("offset", &offset.to_string()), WITH_CONFIG];
            let url = self.client.url(&["repo", &self.project, "builds"], &query);
            let Builds { pagination, builds } = self.client.json(&url).await?;
            let is_last = builds.is_empty() || pagination.is_none_or(|pages| pages.next.is_none());
            offset += builds.len();
            let runs: Vec<Run> = builds.iter().map(Build::to_run).collect();
            for Build { id, jobs, .. } in builds {
                let is_whole = |job: &Job| job.state.is_some() && job.config.is_some();
                let whole = jobs.filter(|jobs| !jobs.is_empty() && jobs.iter().all(is_whole));
                self.jobs.extend(whole.map(|jobs| (id.to_string(), jobs)));
            }
            if !listing.add_page(runs) || is_last {
                return Ok(());
            }
        }
    }

    async fn contents(&self, run: &Run) -> RequestResult<RunContents> {
        let mut jobs = match self.jobs.get(&run.id) {
            Some(jobs) => jobs.clone(),
            None => {
                let url = self.client.url(&["build", &run.id, "jobs"], &[WITH_CONFIG]);
                self.client.json::<Jobs>(&url).await?.jobs
            }
        };
        jobs.sort_by_key(|job| job.id);
        let jobs = jobs.into_iter().zip(1..).map(|(job, lane)| self.job(run, job, lane));
        Ok(RunContents { jobs: jobs.collect(), ..RunContents::default() })
    }
}

impl Travis<'_> {
    /// Converts a Travis job into a [`ci_run::Job`], which is the same for every CI service. `lane`
    /// is its position in the build, which keeps jobs of the same name from being taken for
    /// attempts at one job. On Travis they never are, since a restart keeps the job's id.
    fn job(&self, run: &Run, job: Job, lane: u32) -> ci_run::Job {
        let id = job.id.to_string();
        let status = status(job.state.as_deref());
        let log = match status {
            None => Log::StillRunning,
            Some(Unfinished) if job.started_at.is_none() => Log::Absent(NoLog::NotRun),
            Some(_) => Log::At(self.client.url(&["job", &id, "log.txt"], &[])),
        };
        let mut config = job.config.unwrap_or_default();
        let name = config.remove("name");
        let stage = job.stage.and_then(|stage| stage.name).filter(|_| !config.is_empty());
        config.extend(stage.map(|stage| ("stage".to_owned(), stage.to_lowercase())));
        let record = JobRecord {
            build: run.build.clone(),
            id,
            name,
            lane: Some(lane),
            config,
            status,
            started_at: job.started_at,
            finished_at: job.finished_at,
            ..JobRecord::default()
        };
        ci_run::Job::new(record, log)
    }
}

impl Build {
    /// Converts the Travis build into a [`Run`], which is the same for every CI service.
    pub(super) fn to_run(&self) -> Run {
        let jobs = self.jobs.as_deref().unwrap_or_default();
        // A restart changes the build's own times, but not when its jobs were created.
        let created_at = jobs.iter().filter_map(|job| job.created_at).min().or(self.started_at);
        let last_job = jobs.iter().filter_map(|job| job.finished_at).max();
        let is_running = |job: &Job| job.state.is_some() && status(job.state.as_deref()).is_none();
        let is_over = status(self.state.as_deref()).is_some() && !jobs.iter().any(is_running);
        let times = [self.started_at, self.updated_at, last_job];
        let version =
            times.iter().flatten().map(Timestamp::to_string).chain(self.finished_at.clone());
        let branch = self.branch.as_ref().and_then(|branch| branch.name.clone());
        Run {
            id: self.id.to_string(),
            build: BuildRecord {
                name: self.number.clone().unwrap_or_else(|| self.id.to_string()),
                commit: self.commit.as_ref().and_then(|commit| commit.sha.clone()),
                target_branch: self.pull_request_number.and(branch.clone()),
                branch,
                pull_request: self.pull_request_number,
                event: self.event_type.clone(),
                started_at: created_at,
            },
            created_at: created_at.or(self.updated_at).unwrap_or_else(Timestamp::now),
            workflow: Vec::new(),
            has_verdict: matches!(self.state.as_deref(), Some("passed" | "failed")),
            version: is_over.then(|| version.collect::<Vec<_>>().join(" ")),
        }
    }
}

/// Converts the state of a Travis build or job. Returns `None` while it has not ended.
fn status(state: Option<&str>) -> Option<ServiceStatus> {
    match state? {
        "passed" => Some(Passed),
        "failed" | "errored" => Some(Failed),
        "canceled" => Some(Unfinished),
        _ => None,
    }
}

/// Deserializes a Travis job's configuration as text, keeping only its name and the keys that can
/// tell the jobs of a build matrix apart, such as `os`. Scripts and encrypted values are dropped.
fn variant_keys<'de, D: Deserializer<'de>>(config: D) -> Result<Option<JobConfig>, D::Error> {
    let Value::Object(config) = Value::deserialize(config)? else { return Ok(None) };
    let kept = config.into_iter().filter(|(key, _)| key == "name" || is_travis_variant_key(key));
    let texts = kept.map(|(key, value)| (key, text(&value)));
    Ok(Some(texts.filter(|(_, text)| !text.is_empty()).collect()))
}

/// Flattens a configuration value to text. YAML lets a version be a number or a list of one, and
/// variables be a list or a map.
fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(" "),
        Value::Object(pairs) => {
            let plain = pairs.iter().filter(|(key, _)| *key != "secure");
            plain.map(|(key, value)| format!("{key}={}", text(value))).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}
