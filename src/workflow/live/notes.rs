//! What `order` leaves in the store for the other shards of its build, and for `record`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::LiveJob;
use super::shard::Deal;
use crate::files::FileError;
use crate::store::{Cache, Store, digest};

/// Enough for the builds that can be under way at once.
const NOTES_KEPT: usize = 256;

pub(super) struct Notes<'a> {
    cache: Cache,
    job: &'a LiveJob,
}

/// Why a job does not run all of its variant's tests. Without this, a passing subset would look
/// like the whole suite, and the other tests like deleted ones.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Subset {
    /// The shards that were ordered in this store.
    pub(super) shards: BTreeSet<String>,
    /// The tests that a budget left out.
    pub(super) deferred: BTreeSet<String>,
}

impl<'a> Notes<'a> {
    pub(super) fn of(store: &Store, job: &'a LiveJob) -> Self {
        Self { cache: store.cache().within("notes"), job }
    }

    /// An earlier build may be recorded between two shards' orders. They must still agree, or a
    /// test would run in neither. `question` tells one list of tests from another.
    pub(super) fn deal(&self, question: &impl Serialize) -> Option<Deal> {
        self.cache.get(&digest(&("deal", self.job.build()?, question)))
    }

    pub(super) fn keep_deal(
        &self,
        question: &impl Serialize,
        deal: &Deal,
    ) -> Result<(), FileError> {
        self.job.build().map_or(Ok(()), |build| self.put(&digest(&("deal", build, question)), deal))
    }

    pub(super) fn add_subset(&self, more: Subset) -> Result<Subset, FileError> {
        let name = self.subset_name(self.job.build());
        let mut subset: Subset = self.cache.get(&name).unwrap_or_default();
        if !more.shards.is_empty() || !more.deferred.is_empty() {
            subset.shards.extend(more.shards);
            subset.deferred.extend(more.deferred);
            self.put(&name, &subset)?;
        }
        Ok(subset)
    }

    /// An order that named no build belongs to the next one that is recorded.
    pub(super) fn claim_subset(&self) -> Result<Subset, FileError> {
        let unclaimed = self.subset_name(None);
        let subset = self.add_subset(self.cache.get(&unclaimed).unwrap_or_default())?;
        self.cache.remove(&unclaimed);
        Ok(subset)
    }

    fn subset_name(&self, build: Option<&str>) -> String {
        digest(&("subset", build, self.job.name()))
    }

    fn put(&self, name: &str, note: &impl Serialize) -> Result<(), FileError> {
        self.cache.keep_newest(NOTES_KEPT);
        self.cache.put(name, note)
    }
}
