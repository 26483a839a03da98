//! Harvests jobs from CI services: GitHub Actions, Travis CI, GitLab CI and Jenkins. This is the
//! only async or network code in the crate.
//!
//! Each service implements [`ci_provider_trait::Provider`], which only says which runs and jobs
//! exist and where their files are. The rest is shared: [`http`] retries, obeys rate limits and
//! protects the token, [`incremental_harvest`] decides which runs are new, and [`download`] puts
//! their logs and reports in the store.

mod ci_provider_trait;
mod ci_run;
mod connect;
mod current_job;
mod diff_hunks;
mod download;
mod download_job_sample;
mod fetch_changes;
mod github;
mod gitlab;
mod http;
mod http_api_settings;
mod incremental_harvest;
mod jenkins;
mod list_runs;
mod options;
mod project_address;
#[cfg(test)]
mod recorded_response_tests;
mod stored_jobs;
mod token;
mod travis;

pub use ci_provider_trait::{ComparisonRequest, ComparisonResult};
pub use current_job::CurrentJob;
pub use download_job_sample::{matrix_key, sample};
pub use fetch_changes::fetch_changes;
pub use github::search::{FoundProject, RepositorySearch, search};
pub(super) use gitlab::responses::{build_record as gitlab_build, status as gitlab_status};
pub use http::RequestError;
pub use incremental_harvest::harvest;
pub use options::{BuildFilter, FetchOptions, NetworkOptions};
pub use project_address::{RemoteProject, ServiceSource};
