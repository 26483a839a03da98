//! The live loop: `order` or `select` before a job's tests, and `record` and `blame` after them.

mod arrange;
mod assignment;
mod blame;
mod budget;
mod checkout;
mod checkpoints;
mod freshness;
mod launch;
mod list;
mod maintenance;
mod notes;
mod order;
mod plan;
mod record;
mod remember;
pub mod runners;
mod schedule;
mod select;
mod settle;
mod shard;
mod situation;

use std::path::PathBuf;

pub use blame::{Blame, Blamed, Suspect};
pub use checkout::Checkout;
pub(super) use checkpoints::Learner;
pub use launch::{Arguments, Exit, Launch, OrderDependent, Parent, Start};
pub use maintenance::{Prune, check_store};

pub use order::{Order, Ordered, RunnerUse, Step};
pub use plan::ShardPlan;
pub use record::{Record, RecordOutcome};
pub use remember::Remembered;
pub use schedule::Schedule;
pub use select::Selected;
pub use shard::Shard;
pub use situation::GivenCoverage;

use failfirst_engine::history::DEFAULT_VARIANT;
use failfirst_engine::progress::Progress;

use crate::assemble::{self, Asker, Layout};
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
        let asker = Asker { build: self.build(), name: self.name(), workflow };
        Layout::live(store, &self.config, Some(asker), progress)
    }

    fn build(&self) -> Option<&str> {
        Some(self.keys.build.name.as_str()).filter(|name| !name.is_empty())
    }
}
