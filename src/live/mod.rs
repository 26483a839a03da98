//! The commands that run inside a CI job: `order` or `select` before the tests, and `record` and
//! `blame` after them.
//!
//! `order` opens the store's index of builds, restores a test-ordering policy from its nearest
//! saved state, and ranks the job's tests. It then narrows them to those that `select` picks, that
//! belong to this shard and that fit the budget, and `launch` starts the runner. `record` archives
//! the results, and trains the default policy so that the next `order` is fast. The two commands
//! pass what they know to each other through `notes_between_commands`.
//!
//! Unless `--strict` is given, trouble with the store is only a warning for `order`, and the tests
//! still run.

mod budget;
mod checked_out_code;
mod code_context;
mod head_and_base_commits;
mod job_test_order;
mod launch;
mod load_diff_and_coverage;
mod notes_between_commands;
mod order;
mod rank_and_filter;
mod rank_suspect_commits;
mod record;
mod record_change;
mod record_coverage;
pub mod runners;
mod select;
mod shard;
mod shard_assignment;
mod shard_plan;
mod stale_reports;
mod store_maintenance;
mod test_list;
mod train_from_checkpoint;

use std::path::PathBuf;

pub use head_and_base_commits::Checkout;
pub use job_test_order::Schedule;
pub use launch::{Invocation, Launch, OrderDependentUnit, RunnerArguments, RunnerExit, Supervisor};
pub use load_diff_and_coverage::GivenCoverage;
pub use order::{Order, OrderOutcome};
pub use rank_suspect_commits::{Blame, BlamedTest, Suspect};
pub use record::{Record, RecordOutcome};
pub use record_coverage::RecordedCoverage;
pub use runners::RunnerOptions;
pub use select::SelectOutcome;
pub use shard::Shard;
pub use shard_plan::ShardPlan;
pub use store_maintenance::{Prune, check_store};
pub use test_list::OrderedTest;
pub(super) use train_from_checkpoint::PolicyTrainer;

use failfirst_engine::history::DEFAULT_VARIANT;
use failfirst_engine::progress::Progress;

use crate::assemble::{self, BuildIndex, JobQuery, LiveIndex};
use crate::common::config::Config;
use crate::harvest::service::CurrentJob;
use crate::store::Store;

/// The CI job that `order`, `record` or `blame` runs in, with its store and configuration.
pub struct LiveJob {
    /// The store's folder.
    pub store: PathBuf,
    pub config: Config,
    /// The job's build, name and workflow, from the options and the CI service's variables.
    pub keys: CurrentJob,
    pub shard: Option<Shard>,
    /// The checkout to read the job's code change from, if the user named one.
    pub checkout: Option<Checkout>,
}

impl LiveJob {
    /// Returns the CI job's name or, if it has none, the name `default`.
    fn name(&self) -> &str {
        self.keys.name.as_deref().unwrap_or(DEFAULT_VARIANT)
    }

    /// Opens the store's index of builds, with enough builds loaded to find this job's variant (its
    /// configuration) and where its build falls in the history.
    fn open_index<'a>(
        &'a self,
        store: &'a Store,
        progress: &dyn Progress,
    ) -> Result<BuildIndex<'a>, assemble::Error> {
        let workflow = self.keys.workflow.as_deref();
        let query = JobQuery { build: self.build(), name: self.name(), workflow };
        LiveIndex::open(store, &self.config, Some(query), progress)
    }

    /// Returns the name of the job's build, if it is known.
    fn build(&self) -> Option<&str> {
        Some(self.keys.build.name.as_str()).filter(|name| !name.is_empty())
    }
}
