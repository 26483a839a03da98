//! The summary that stands in for a history's older builds when only the recent ones are loaded.

use failfirst_engine::history::BuildOrderPrefix;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::approximate_name_set::NameSet;
use crate::store::{BuildRecord, Cache, Store};

/// What a build index keeps of the builds that it has not loaded.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct UnloadedBuilds {
    pub count: usize,
    /// A hash of the history up to the last unloaded build. It is also the name of the cache file
    /// that lists the unloaded builds.
    pub fingerprint: String,
    /// What is needed to sort newer builds after the unloaded ones, without loading those.
    pub order: BuildOrderPrefix,
    /// The names of the unloaded builds, and the commits of their jobs that did not come from
    /// `failfirst record`.
    pub(super) keys: NameSet,
    /// A hash of the coverage records that were available once the unloaded builds had run.
    pub(super) coverage_fingerprint: String,
}

impl UnloadedBuilds {
    /// Whether an unloaded build may have this name, or a harvested (downloaded) job at this
    /// commit. `true` can be a hash collision, but `false` is always right.
    pub fn may_contain(&self, build_or_commit: &str) -> bool {
        self.keys.may_contain(build_or_commit)
    }

    /// Reads the unloaded builds' metadata and start times from the cache. Returns `None` if the
    /// cache has lost them.
    pub fn builds(&self, store: &Store) -> Option<Vec<(BuildRecord, Option<Timestamp>)>> {
        if self.count == 0 { Some(Vec::new()) } else { live_cache(store).get(&self.fingerprint) }
    }
}

/// Returns the cache folder that has the index of the recent builds, and the list of the older
/// ones.
pub(super) fn live_cache(store: &Store) -> Cache {
    store.cache().within("live-index")
}
