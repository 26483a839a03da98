//! The seam between a harvest and a service.

use std::rc::Rc;

use async_trait::async_trait;
use failfirst_extractors::ServiceReport;
use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::compare::{Answer, Question};
use super::http::{Client, Failure};
use super::listing::Listing;
use crate::store::{BuildRecord, Finding, JobRecord, NoLog};

/// What there is to know of a service before talking to it.
pub(super) struct Service {
    /// As in `github:owner/repo`.
    pub(super) scheme: &'static str,
    pub(super) name: &'static str,
    /// Its word for what it lists.
    pub(super) run: &'static str,
    /// A source of this kind, for messages.
    pub(super) example: &'static str,
    pub(super) hosted: Option<Hosted>,
    /// Where the API lies on a server of one's own.
    pub(super) api_path: &'static str,
    pub(super) headers: &'static [(&'static str, &'static str)],
    pub(super) login: Login,
    /// What a token must be allowed to do.
    pub(super) permission: &'static str,
    pub(super) has_workflows: bool,
    pub(super) concurrency: usize,
    /// How far behind an earlier harvest a listing must go to find every change. None if it must
    /// go all the way.
    pub(super) look_back: Option<SignedDuration>,
    pub(super) provider: for<'a> fn(Rc<Client<'a>>, &str) -> Box<dyn Provider + 'a>,
}

impl Service {
    /// What the store calls a run.
    pub(super) fn run_name(&self, id: &str) -> String {
        format!("{} {} {id}", self.name, self.run)
    }
}

/// The service as its maker hosts it.
pub(super) struct Hosted {
    /// The domain of its web pages.
    pub(super) domain: &'static str,
    pub(super) api: &'static str,
    /// A little under its stated limit.
    pub(super) requests_a_minute: u32,
}

/// How a token is sent, and the environment variables that may hold it, in order.
pub(super) enum Login {
    Header {
        name: &'static str,
        prefix: &'static str,
        variables: &'static [&'static str],
        /// These come first for a server of one's own, and are never sent to the hosted one.
        own_server_variables: &'static [&'static str],
    },
    Basic {
        user: &'static str,
        token: &'static str,
        /// The server that they are for.
        server: &'static str,
    },
}

#[async_trait(?Send)]
pub(super) trait Provider {
    /// Shows `listing` the project's runs, newest first, until it wants no more.
    async fn list(&mut self, listing: &mut Listing<'_>) -> Result<(), Failure>;

    /// A chance to fetch in bulk what [`Provider::contents`] would ask for run by run.
    async fn prepare(&mut self, _runs: &[Run]) -> Result<(), Failure> {
        Ok(())
    }

    async fn contents(&self, run: &Run) -> Result<Contents, Failure>;

    /// What a build changed, if the service has the code.
    async fn compare(&self, _: &Question<'_>) -> Result<Answer, Failure> {
        Ok(Err(Finding::NotInRepository))
    }
}

/// What a service lists. A build is one run or, on GitHub, one for each workflow.
#[derive(Clone, Debug)]
pub(super) struct Run {
    /// Distinct within the project.
    pub(super) id: String,
    pub(super) build: BuildRecord,
    pub(super) created_at: Timestamp,
    /// Its workflow's file, and then the workflow's other names.
    pub(super) workflow: Vec<String>,
    /// Changes whenever its jobs do. None while it is running.
    pub(super) version: Option<String>,
    /// It passed or failed, and so was not cancelled, skipped or left waiting.
    pub(super) has_verdict: bool,
}

#[derive(Default)]
pub(super) struct Contents {
    /// Every attempt, each once.
    pub(super) jobs: Vec<Job>,
    pub(super) artifacts: Vec<Artifact>,
    /// Test reports that fit no one variant, each with the reason.
    pub(super) strays: Vec<(String, String)>,
    /// Why the reports are missing. The logs can be had without them.
    pub(super) failure: Option<Failure>,
}

pub(super) struct Job {
    /// Without files.
    pub(super) record: JobRecord,
    pub(super) log: Log,
    /// Its part of the service's test report.
    pub(super) report: Option<ServiceReport>,
}

pub(super) enum Log {
    At(Url),
    /// Of a job that seems never to have begun.
    PerhapsAt(Url),
    Lacking(NoLog),
    /// Of a pipeline's stage, which has none of its own.
    Shared,
    StillRunning,
}

pub(super) struct Artifact {
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) bytes: u64,
    /// None if it has expired.
    pub(super) url: Option<Url>,
    pub(super) created_at: Option<Timestamp>,
    /// The place of its job, where the service says.
    pub(super) job: Option<usize>,
}

impl Job {
    pub(super) fn new(record: JobRecord, log: Log) -> Self {
        Self { record, log, report: None }
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.log, Log::StillRunning)
    }
}

impl Contents {
    /// Keeps the jobs when asking for their reports has failed, unless nothing can go on.
    pub(super) fn despite(mut self, reports: Result<(), Failure>) -> Result<Self, Failure> {
        match reports {
            Err(failure) if failure.is_fatal() => return Err(failure),
            other => self.failure = self.failure.or(other.err()),
        }
        Ok(self)
    }
}
