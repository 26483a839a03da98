//! The interface that each CI service implements.

use std::rc::Rc;

use async_trait::async_trait;
use failfirst_engine::history::Change;
use jiff::SignedDuration;

use super::ci_run::{Run, RunContents};
use super::http::{Client, RequestResult};
use super::http_api_settings::Api;
use super::list_runs::Listing;
use crate::store::{BuildRecord, ChangeStatus};

/// The static description of a supported CI service, with the constructor of its [`Provider`].
pub(super) struct Service {
    /// The prefix that selects this service in a project's address, as `github` does in
    /// `github:owner/repo`.
    pub scheme: &'static str,
    /// The service's own word for a [`Run`], such as `pipeline`.
    pub run_noun: &'static str,
    /// An example of a project's address on this service, such as `github:owner/repo`, for error
    /// messages.
    pub example: &'static str,
    pub api: Api,
    /// Whether the service's runs belong to workflows, so that `--workflow` applies.
    pub has_workflows: bool,
    /// How much older than the point that the previous harvest reached a run can be and still have
    /// changed, as by a re-run. Runs are listed again that far back. `None` means that the whole
    /// history must be listed.
    pub look_back: Option<SignedDuration>,
    /// Creates the [`Provider`] that lists a project's runs and jobs, given an HTTP client and the
    /// project's path on the service.
    pub provider: for<'a> fn(Rc<Client<'a>>, String) -> Box<dyn Provider + 'a>,
}

impl Service {
    /// Returns the name that a run is stored under, such as `GitLab pipeline 42`.
    pub fn run_name(&self, id: &str) -> String {
        format!("{} {} {id}", self.api.name, self.run_noun)
    }
}

/// Lists one project's runs and jobs on a CI service. It downloads no logs and stores nothing.
#[async_trait(?Send)]
pub(super) trait Provider {
    /// Adds the project's runs to `listing`, newest first, until the listing needs no more.
    async fn list(&mut self, listing: &mut Listing<'_>) -> RequestResult<()>;

    /// Fetches in bulk what [`Provider::contents`] would otherwise request run by run.
    async fn prefetch(&mut self, _runs: &[Run]) -> RequestResult<()> {
        Ok(())
    }

    /// Returns the jobs, test reports and artifacts of a run that was listed.
    async fn contents(&self, run: &Run) -> RequestResult<RunContents>;

    /// Returns the files that a build changed, if the service knows the project's code.
    async fn compare(&self, _: &ComparisonRequest<'_>) -> RequestResult<ComparisonResult> {
        Ok(Err(ChangeStatus::NotInRepository))
    }
}

/// A request to a service for the files that one build changed.
pub struct ComparisonRequest<'a> {
    /// The build whose change is requested.
    pub build: &'a BuildRecord,
    /// The commit that the build tested.
    pub head: &'a str,
    /// The commit or branch to compare with. The service diffs from its merge base with `head`.
    pub base: String,
}

/// The result of asking a service what a build changed: the change, or why it is unknown.
pub type ComparisonResult = Result<Change, ChangeStatus>;
