//! The build index, and the second pass of assembly, which reads a history from it.
//!
//! The index sorts the classified jobs into builds and variants, and knows each build's change and
//! coverage. It has no test results. Those are read only for the builds that a caller asks for, so
//! a policy can resume from a checkpoint without reading the builds before it.
//!
//! Indexing the whole store takes time in proportion to its jobs. `live` avoids that for `order`
//! and `record`, with an index of only the recent builds.

mod build_index;
mod coverage_timeline;
mod failure_causes;
mod inference;
mod job_lookup;
mod live;
mod merge_results_by_test;
mod read_history;
mod source_evidence;
mod split_jobs_by_environment;
mod test_identities;
mod tested_merges;

pub use build_index::BuildIndex;
pub use live::{JobQuery, LiveIndex};
pub(super) use merge_results_by_test::NamedResults;
pub(super) use test_identities::TestIdentities;
pub use tested_merges::TestedMerge;
