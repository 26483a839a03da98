//! The summary that replaces a history's older builds in a live index.

use failfirst_engine::history::BuildOrderPrefix;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::name_set::NameSet;
use crate::store::{BuildRecord, Cache, Store};

/// What a build index keeps of the builds that it has not loaded.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct UnloadedBuilds {
    pub count: usize,
    /// The hash of the history of these builds. It also names the cached list of them.
    pub fingerprint: String,
    /// What is needed to order later builds after these.
    pub order: BuildOrderPrefix,
    /// The builds' names, and the commits of those that were harvested.
    pub(super) keys: NameSet,
    /// A hash of the coverage that was known after these builds.
    pub(super) coverage_fingerprint: String,
}

impl UnloadedBuilds {
    /// Whether one of the builds may have this name or harvested commit. `false` is certain.
    pub fn may_contain(&self, build_or_commit: &str) -> bool {
        self.keys.may_contain(build_or_commit)
    }

    /// Reads the list of the builds, each with its start time. Returns `None` if the cache has lost
    /// it.
    pub fn builds(&self, store: &Store) -> Option<Vec<(BuildRecord, Option<Timestamp>)>> {
        if self.count == 0 { Some(Vec::new()) } else { live_cache(store).get(&self.fingerprint) }
    }
}

/// Returns the cache folder that has the live index and its list of earlier builds.
pub(super) fn live_cache(store: &Store) -> Cache {
    store.cache().within("live-index")
}
