//! The live loop: `order` or `select` before a job's tests, and `record` and `blame` after them.

mod arrange;
mod blame;
mod checkout;
mod checkpoints;
mod handover;
mod list;
mod notes;
mod order;
mod record;
mod remember;
mod select;
mod settle;
mod shard;
mod situation;

use std::path::PathBuf;

pub use blame::{Blame, Blamed, Suspect};
pub use checkout::Checkout;
pub(super) use checkpoints::Learner;
pub use handover::hand_over;
pub use order::{Order, Ordered, Step};
pub use record::{Record, RecordOutcome};
pub use remember::Remembered;
pub use select::Selected;
pub use shard::Shard;
pub use situation::GivenCoverage;

use crate::config::Config;
use crate::harvest::service::RunningJob;
use crate::history::DEFAULT_VARIANT;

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

    fn build(&self) -> Option<&str> {
        Some(self.keys.build.name.as_str()).filter(|name| !name.is_empty())
    }
}
