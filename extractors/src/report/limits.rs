//! The limits on the memory that a report may use. Each is far above what a runner writes.

use serde::{Deserialize, Serialize};

/// The deepest nesting of elements.
pub(super) const MAX_DEPTH: usize = 1_000;
/// The most attributes of one tag.
pub(super) const MAX_ATTRIBUTES: usize = 100_000;
/// The largest size of one XML tag, comment or text that a parser asks for, counted together with
/// the start tags of the elements that enclose it.
pub(super) const MAX_MARKUP_BYTES: u64 = 64 << 20;
/// The most memory for a report's results. Each repeats its suite's name, so the file's size does
/// not bound them.
pub(super) const MAX_RESULT_BYTES: usize = 1 << 30;
/// The largest size of a JSON or CSV report, which is parsed whole.
pub(super) const MAX_JSON_BYTES: u64 = 512 << 20;
/// The most earlier attempts at one test that are read.
pub(super) const MAX_ATTEMPTS: usize = 1_000;
/// The most of a failure's message or stack trace that is read. The rest is skipped.
pub(super) const MAX_FAILURE_BYTES: usize = 32 << 10;

/// A limit that a report exceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Limit {
    /// The nesting depth of elements.
    #[error("its elements are nested over {MAX_DEPTH} deep")]
    Depth,
    /// The number of attributes of one tag.
    #[error("one of its tags has over {MAX_ATTRIBUTES} attributes")]
    Attributes,
    /// The size of one tag, comment or name.
    #[error("a tag, comment or name in it is over {} MiB", MAX_MARKUP_BYTES >> 20)]
    Markup,
    /// The memory that the results take.
    #[error("its results take over {} GiB of memory", MAX_RESULT_BYTES >> 30)]
    Results,
    /// The size of a JSON or CSV report.
    #[error("it is over {} MiB of JSON or CSV", MAX_JSON_BYTES >> 20)]
    Json,
}
