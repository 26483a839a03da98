//! Identifies the code that is running, so that one version never reads another's saved work.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

/// A hash of the source of all three crates. It guards checkpoints and an experiment's saved runs.
pub static FINGERPRINT: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    [env!("SOURCE_FINGERPRINT"), failfirst_engine::FINGERPRINT, failfirst_extractors::FINGERPRINT]
        .hash(&mut hasher);
    format!("{:016x}", hasher.finish())
});
