//! The options that tell `order`, `select`, `record` and `blame` which CI job they run in, and its
//! coverage.

use std::path::PathBuf;

use super::options::{AssemblyArgs, store_folder};
use crate::harvest::service::CurrentJob;
use crate::live::{Checkout, GivenCoverage, LiveJob, Shard};
use crate::store;

#[derive(clap::Args)]
#[command(
    next_help_heading = "The job (on GitHub, GitLab, Travis and Jenkins, found from their variables)"
)]
pub(super) struct JobArgs {
    /// The job's build; `order` learns only from earlier builds
    #[arg(long, value_name = "ID", value_parser = name)]
    build: Option<String>,
    /// The job's configuration, such as linux-jdk17 [default: the job's name, or else default]
    #[arg(long, value_name = "V", value_parser = name)]
    variant: Option<String>,
    /// The job's share of the variant's tests, such as 2/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The branch that the job tests
    #[arg(long, value_name = "NAME", value_parser = name)]
    branch: Option<String>,
    /// The pull request that the job tests
    #[arg(long, value_name = "N")]
    pull_request: Option<u64>,
    /// The job's git checkout, from which its code change is read [default: the working folder, if it holds the tests]
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
    /// Measure the change from the checkout's merge base with this branch or commit; implies --repo
    /// . [default: a pull request's target, the last ancestor that was built, or else a guess]
    #[arg(long, value_name = "REF", value_parser = name)]
    base: Option<String>,
    /// The store, or mine's --out
    #[arg(long, value_name = "DIR", default_value = store::DEFAULT_FOLDER, value_parser = store_folder(), help_heading = None)]
    store: PathBuf,
    #[command(flatten, next_help_heading = None)]
    rules: AssemblyArgs,
}

#[derive(clap::Args)]
pub(super) struct CoverageArgs {
    /// Per-test coverage, as a report or a folder of them; repeat for several [default: the
    /// store's]
    #[arg(long, value_name = "FILE")]
    coverage: Vec<PathBuf>,
    /// The commit at which --coverage was collected [default: the change's base]
    #[arg(long, value_name = "REF", value_parser = name, requires = "coverage")]
    coverage_at: Option<String>,
}

impl CoverageArgs {
    /// Returns the coverage reports named by `--coverage`, with the commit named by
    /// `--coverage-at`.
    pub(super) fn given(self) -> GivenCoverage {
        GivenCoverage { paths: self.coverage, at: self.coverage_at }
    }
}

impl JobArgs {
    /// Describes the job from the CI service's environment variables, which the options override.
    pub(super) fn into_job(self) -> Result<LiveJob, crate::Error> {
        let mut keys = CurrentJob::from_env();
        keys.may_share_name &= self.variant.is_none();
        keys.name = self.variant.or(keys.name);
        keys.build.name = self.build.unwrap_or(keys.build.name);
        if self.branch.is_some() || self.pull_request.is_some() {
            (keys.build.branch, keys.build.pull_request) = (self.branch, self.pull_request);
        }
        let path = self.repo.or_else(|| self.base.as_ref().map(|_| ".".into()));
        let checkout = path.map(|path| Checkout { path, base: self.base });
        let config = self.rules.load()?;
        Ok(LiveJob { store: self.store, config, keys, shard: self.shard, checkout })
    }
}

/// Parses an option's value that is a name, such as a build's. It must be one line and not empty,
/// so that an unset variable in a script is caught.
pub(super) fn name(typed: &str) -> Result<String, &'static str> {
    let name =
        Some(typed.trim()).filter(|name| !name.is_empty() && !name.contains(char::is_control));
    name.map(str::to_owned).ok_or("give a name, on one line")
}
