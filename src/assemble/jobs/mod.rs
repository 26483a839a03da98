//! The first pass of assembling a history from the store: summarizes each job, and decides its
//! build, its variant (build configuration), and whether it is used or left out.
//!
//! A summary depends on one job alone, so it is cached. The rest depends on all the jobs together,
//! and `classify_jobs` works it out each time.

mod build_index_entry;
mod builds_from_logs;
mod classify_jobs;
mod set_aside_reason;
mod summary;
mod variants;

pub use build_index_entry::{EnvironmentVariant, JobEntry, JobVersion};
pub use classify_jobs::{ClassifiedJobs, classify};
pub use set_aside_reason::SetAsideReason;
pub use summary::JobSummary;
pub use variants::names_without_shard;
