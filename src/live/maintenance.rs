//! Checks a store, or shrinks it. Both leave it ready for the next `order`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use failfirst_engine::progress::Progress;

use super::Learner;
use crate::assemble::Layout;
use crate::common::config::Config;
use crate::error::Error;
use crate::store::{Checked, CoverageRecord, Pruned, Store, Surplus};

pub struct Prune {
    pub store: PathBuf,
    pub config: Config,
    /// With none, every build stays.
    pub keep: Option<usize>,
    /// No build goes until there are more than so many.
    pub above: usize,
    pub dry_run: bool,
}

/// Says whether it found no fault. It shows them before it rebuilds, which may fail, since the next
/// check would not find them again.
pub fn check_store(
    folder: &Path,
    config: &Config,
    progress: &dyn Progress,
    show: impl FnOnce(&Checked),
) -> Result<bool, Error> {
    let (store, checked) = Store::check(folder, progress)?;
    show(&checked);
    store.remove_index()?;
    relearn(&store, config, progress)?;
    Ok(checked.faults.is_empty())
}

impl Prune {
    /// Shows what it will drop before it does.
    pub fn run(&self, progress: &dyn Progress, show: impl FnOnce(&Pruned)) -> Result<(), Error> {
        let store = Store::open(&self.store)?;
        let (pruned, surplus) = self.plan(&store, progress)?;
        show(&pruned);
        if self.dry_run {
            return Ok(());
        }
        store.remove(&surplus)?;
        if !pruned.builds.is_empty() {
            relearn(&store, &self.config, progress)?;
        }
        Ok(store.remove_index()?)
    }

    fn plan(&self, store: &Store, progress: &dyn Progress) -> Result<(Pruned, Surplus), Error> {
        let store_bytes = store.bytes();
        let index_bytes = store.index_bytes();
        let layout = Layout::new(store, &self.config, progress)?;
        let all = layout.build_count();
        let cut = self.keep.filter(|_| all > self.above).map_or(0, |keep| all.saturating_sub(keep));
        let builds = layout.names_before(cut);

        // The builds that stay, and the next, may go by coverage from long before.
        let staying =
            layout.builds().map(|build| build.name).chain([String::new()]).zip(0..).skip(cut);
        let inherited = staying.filter_map(|(build, earlier)| layout.bearing(&build, earlier));
        let inherited =
            HashSet::<_>::from_iter(inherited.flat_map(|its| its.files).map(|file| file.sha256));
        let later =
            HashSet::<_>::from_iter(layout.memory().known_after(cut).map(|its| &its.file.sha256));
        let is_needed = |CoverageRecord { file, .. }: &CoverageRecord| {
            cut == 0 || inherited.contains(&file.sha256) || later.contains(&file.sha256)
        };
        let gone = builds.iter().copied().collect();
        let surplus = store.surplus(&gone, &layout.moved_jobs(), is_needed)?;
        let pruned = Pruned {
            dry_run: self.dry_run,
            builds: builds.into_iter().map(str::to_owned).collect(),
            jobs: surplus.jobs,
            coverage_records: surplus.coverage_records,
            files: surplus.files,
            variants: &layout.variants(0..cut) - &layout.variants(cut..all),
            archive_bytes: surplus.bytes(),
            index_bytes,
            builds_kept: all - cut,
            store_bytes,
        };
        Ok((pruned, surplus))
    }
}

/// Empties the cache, and fills it again for the next `order`.
fn relearn(store: &Store, config: &Config, progress: &dyn Progress) -> Result<(), Error> {
    store.cache().retain(|_| false);
    Learner::keep_up(&Layout::live(store, config, None, progress)?, store, progress).map(drop)
}
