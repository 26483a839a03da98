//! The `store check` and `store prune` commands. Both leave the store ready for a fast `order`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use failfirst_engine::progress::Progress;

use super::PolicyTrainer;
use crate::assemble::{BuildIndex, LiveIndex};
use crate::common::config::Config;
use crate::error::Error;
use crate::store::{CheckOutcome, CoverageRecord, PruneOutcome, Store};

/// A request to remove old builds and unused files from a store, with the options of `store prune`.
pub struct Prune {
    pub store: PathBuf,
    pub config: Config,
    /// How many of the newest builds to keep. `None` keeps all.
    pub keep: Option<usize>,
    /// Builds are removed only once the store has more than this many.
    pub above: usize,
    pub dry_run: bool,
}

/// Checks a store for damage, rebuilds its cache, and returns whether it was undamaged. `show` is
/// given the findings before the rebuild, because the rebuild may fail and a second check would not
/// find the same damage again.
pub fn check_store(
    folder: &Path,
    config: &Config,
    progress: &dyn Progress,
    show: impl FnOnce(&CheckOutcome),
) -> Result<bool, Error> {
    let (store, checked) = Store::check(folder, progress)?;
    show(&checked);
    store.remove_index()?;
    rebuild_cache(&store, config, progress)?;
    Ok(checked.faults.is_empty())
}

impl Prune {
    /// Prunes the store. `show` is told what will be removed before anything is.
    pub fn run(
        &self,
        progress: &dyn Progress,
        show: impl FnOnce(&PruneOutcome),
    ) -> Result<(), Error> {
        let store = Store::open(&self.store)?;
        let store_bytes = store.bytes();
        let index_bytes = store.index_bytes();
        let index = BuildIndex::new(&store, &self.config, progress)?;
        let all = index.build_count();
        let cut = self.keep.filter(|_| all > self.above).map_or(0, |keep| all.saturating_sub(keep));
        let builds = index.names_before(cut);

        // The builds that stay, and the next build, may use coverage from long before.
        let staying =
            index.builds().map(|build| build.name).chain([String::new()]).zip(0..).skip(cut);
        let inherited = staying.filter_map(|(build, earlier)| index.coverage_for(&build, earlier));
        let inherited = inherited.flat_map(|reference| reference.files).map(|file| file.sha256);
        let later =
            index.coverage_timeline().known_after(cut).map(|record| record.file.sha256.clone());
        let needed: HashSet<_> = inherited.chain(later).collect();
        let is_needed = |record: &CoverageRecord| cut == 0 || needed.contains(&record.file.sha256);
        let gone = builds.iter().copied().collect();
        let plan = store.plan_prune(&gone, &index.moved_jobs(), is_needed)?;
        let pruned = PruneOutcome {
            dry_run: self.dry_run,
            builds: builds.into_iter().map(str::to_owned).collect(),
            jobs: plan.jobs,
            coverage_records: plan.coverage_records,
            files: plan.files,
            variants: &index.variants(0..cut) - &index.variants(cut..all),
            archive_bytes: plan.bytes(),
            index_bytes,
            builds_kept: all - cut,
            store_bytes,
        };
        drop(index);

        show(&pruned);
        if self.dry_run {
            return Ok(());
        }
        store.prune(&plan)?;
        if !pruned.builds.is_empty() {
            rebuild_cache(&store, &self.config, progress)?;
        }
        Ok(store.remove_index()?)
    }
}

/// Empties the store's cache, and refills it by indexing the builds and training the default
/// policy, so that the next `order` is fast.
fn rebuild_cache(store: &Store, config: &Config, progress: &dyn Progress) -> Result<(), Error> {
    store.cache().retain(|_| false);
    PolicyTrainer::train_default(&LiveIndex::open(store, config, None, progress)?, progress)
        .map(drop)
}
