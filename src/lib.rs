//! The `failfirst` command as a library, for the Python package and the benchmarks.
//!
//! To order tests in your own program, use the `failfirst-engine` crate instead.
//!
//! Each module is a stage of the pipeline. `docs/architecture.md` describes them, and the
//! invariants that they keep.

mod assemble;
pub mod cli;
mod common;
mod dataset;
mod error;
#[cfg(test)]
mod generate_json_schemas;
mod harvest;
mod live;
mod source;
mod store;
mod study;

pub use common::files::unpack;
pub use common::table::{Cell, ColumnKind, Field, MemoryTable, hide_caught_panics};
pub use dataset::load::Dataset;
pub use dataset::read as read_dataset;
pub use error::Error;
pub use study::distributed_tasks::{Cluster, Task, TaskOutcome};

/// The internals that the integration tests use directly. They may change in any release.
#[doc(hidden)]
pub mod testing {
    pub use crate::assemble::{BuildIndex, LiveIndex};
    pub use crate::common::config::{Config, read_toml};
    pub use crate::common::files::{UnpackLimit, checksum, hex, relative_name, unpack_seekable};
    pub use crate::common::secrets::mask;
    pub use crate::common::table::{Column, Row, read as read_table};
    pub use crate::dataset::load::HistorySource;
    pub use crate::dataset::training::write as write_features;
    pub use crate::dataset::{ExportRequest, FORMATS, LossKind};
    pub use crate::harvest::service::{RemoteProject, RepositorySearch, search};
    pub use crate::live::runners::RUNNERS;
    pub use crate::source::evidence::Comparison;
    pub use crate::source::git::Repo;
    pub use crate::source::index::{SourceIndex, declarations::declarations};
    pub use crate::store::{ChangeRecord, CoverageRecord, JobRecord, RunRecord, Store};
    pub use crate::study::compare::PlanFile;
}
