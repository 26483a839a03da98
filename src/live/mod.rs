//! The live loop: `order` or `select` before a job's tests, and `record` and `blame` after them.

mod blame;
mod budget;
mod checkout;
mod checkpoints;
mod code_context;
mod freshness;
mod launch;
mod maintenance;
mod notes;
mod order;
mod rank_and_filter;
mod record;
mod record_change;
mod record_coverage;
mod runner_options;
pub mod runners;
mod schedule;
mod select;
mod shard;
mod shard_assignment;
mod shard_plan;
mod test_list;

use std::path::PathBuf;

pub use blame::{Blame, Blamed, Suspect};
pub use checkout::Checkout;
pub(super) use checkpoints::Learner;
pub use launch::{Arguments, Exit, Launch, OrderDependent, Parent, Start};
pub use maintenance::{Prune, check_store};

pub use code_context::GivenCoverage;
pub use order::{Order, Ordered};
pub use record::{Record, RecordOutcome};
pub use record_coverage::Remembered;
pub use runner_options::RunnerUse;
pub use schedule::Schedule;
pub use select::Selected;
pub use shard::Shard;
pub use shard_plan::ShardPlan;
pub use test_list::Step;

use failfirst_engine::history::DEFAULT_VARIANT;
use failfirst_engine::progress::Progress;

use crate::assemble::{self, JobQuery, Layout, LiveIndex};
use crate::common::config::Config;
use crate::harvest::service::RunningJob;
use crate::store::Store;

/// The job that `order` and `record` are run in.
pub struct LiveJob {
    pub store: PathBuf,
    pub config: Config,
    pub keys: RunningJob,
    pub shard: Option<Shard>,
    /// Where its change is read, if it is wanted.
    pub checkout: Option<Checkout>,
}

impl LiveJob {
    fn name(&self) -> &str {
        self.keys.name.as_deref().unwrap_or(DEFAULT_VARIANT)
    }

    fn layout<'a>(
        &'a self,
        store: &'a Store,
        progress: &dyn Progress,
    ) -> Result<Layout<'a>, assemble::Error> {
        let workflow = self.keys.workflow.as_deref();
        let query = JobQuery { build: self.build(), name: self.name(), workflow };
        LiveIndex::open(store, &self.config, Some(query), progress)
    }

    fn build(&self) -> Option<&str> {
        Some(self.keys.build.name.as_str()).filter(|name| !name.is_empty())
    }
}
