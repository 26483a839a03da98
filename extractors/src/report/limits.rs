//! What a report may ask of memory. Each limit is far above what a runner writes.

use serde::{Deserialize, Serialize};

pub(super) const MAX_DEPTH: usize = 1_000;
pub(super) const MAX_ATTRIBUTES: usize = 100_000;
/// Of a tag, comment or text that is read, together with the tags around it.
pub(super) const MAX_MARKUP_BYTES: u64 = 64 << 20;
/// Of a report's results. Each repeats its suite's name, so the file's size does not bound them.
pub(super) const MAX_RESULT_BYTES: usize = 1 << 30;
/// Of a service's JSON, which is parsed whole.
pub(super) const MAX_JSON_BYTES: u64 = 512 << 20;

/// The limit that a report is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Limit {
    #[error("its elements are nested over {MAX_DEPTH} deep")]
    Depth,
    #[error("one of its tags has over {MAX_ATTRIBUTES} attributes")]
    Attributes,
    #[error("a tag, comment or name in it is over {} MiB", MAX_MARKUP_BYTES >> 20)]
    Markup,
    #[error("its results take over {} GiB of memory", MAX_RESULT_BYTES >> 30)]
    Results,
    #[error("it is over {} MiB of JSON", MAX_JSON_BYTES >> 20)]
    Json,
}
