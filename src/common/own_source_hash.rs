//! Identifies the code that is running, so that one version never reads another's saved work.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

/// A hash of the source code of failfirst's three crates. Saved work, such as an experiment's
/// results or a checkpoint of what was learned from past builds, is reused only by code with the
/// same hash.
pub static FINGERPRINT: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    [env!("SOURCE_FINGERPRINT"), failfirst_engine::FINGERPRINT, failfirst_extractors::FINGERPRINT]
        .hash(&mut hasher);
    format!("{:016x}", hasher.finish())
});
