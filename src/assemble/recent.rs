//! A layout of only the last builds, which keeps `order` and `record` as quick in a long history as
//! in a short one.
//!
//! Any job can change the names and the order of all the others. A job that is recorded as an earlier
//! one was, in a recent build, changes neither, so it is added to what was saved. Whatever else has
//! happened, the whole store is laid out again. Either way the outcome is the same.

use std::collections::{BTreeMap, HashSet};

use failfirst_engine::history::BuildOrderPrefix;
use failfirst_engine::progress::Progress;
use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::identity::Identities;
use super::layout::{self, Environments, Layout};
use super::weigh::{self, Entry};
use super::{Error, Evidence, Memory, Reason};
use crate::common::config::Config;
use crate::store::{BuildRecord, Cache, ChangeRecord, Inventory, JobRecord, Marks, Store, digest};

/// It keeps from so many builds to twice as many.
const RECENT_BUILDS: usize = 32;
const SAVED: &str = "saved";

/// What stands for the builds that a layout leaves out.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Earlier {
    pub(super) count: usize,
    /// Differs whenever their history does. It also names the cache's list of them.
    pub(super) stamp: String,
    pub(super) sequence: BuildOrderPrefix,
    /// Their names, and the commits of those that were harvested.
    keys: Marks,
    /// Differs whenever the coverage that they go by does.
    coverage: String,
}

#[derive(Serialize, Deserialize)]
struct Saved<E, C, S> {
    terms: String,
    inventory: Inventory,
    slack: usize,
    identities: Identities,
    earlier: S,
    entries: Vec<E>,
    changes: BTreeMap<String, C>,
}

/// A build, and its start.
pub(super) type Described = (BuildRecord, Option<Timestamp>);

/// The job that a layout is wanted for.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub build: Option<&'a str>,
    pub name: &'a str,
    pub workflow: Option<&'a str>,
}

impl Earlier {
    /// It errs only toward yes.
    pub(super) fn may_have(&self, build_or_commit: &str) -> bool {
        self.keys.may_have(build_or_commit)
    }

    /// None if the cache has lost them.
    pub(super) fn builds(&self, store: &Store) -> Option<Vec<Described>> {
        if self.count == 0 { Some(Vec::new()) } else { cache(store).get(&self.stamp) }
    }
}

impl<'a> Layout<'a> {
    /// Leaves out the earlier builds, unless they bear on the asker's variant or place. A job's
    /// environments count as one, unless the asker names one of them.
    pub fn live(
        store: &'a Store,
        config: &'a Config,
        asker: Option<Asker<'_>>,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let suffices = |layout: &Self| asker.is_none_or(|asker| layout.reaches(asker));
        if let Some(layout) = Self::resumed(store, config)?.filter(suffices) {
            return Ok(layout);
        }
        let layout = Self::with(Environments::Joined, store, config, progress)?;
        let is_settled = |entry: &Entry| entry.evidence.set_aside != Some(Reason::Unordered);
        if layout.build_count() > 2 * RECENT_BUILDS && layout.entries.iter().all(is_settled) {
            layout.save(store.inventory()?, terms(store, config)?);
        }
        let knows =
            |layout: &Self, it: Asker<'_>| layout.known_variant(it.name, it.workflow).is_some();
        let has_sources = layout.entries.iter().any(|entry| entry.evidence.sources.len() > 1);
        if let Some(asker) = asker.filter(|&asker| has_sources && !knows(&layout, asker)) {
            let split = Self::new(store, config, progress)?;
            return Ok(if knows(&split, asker) { split } else { layout });
        }
        Ok(layout)
    }

    fn resumed(store: &'a Store, config: &'a Config) -> Result<Option<Self>, Error> {
        let Some(mut saved) = cache(store).get::<Saved<Entry, ChangeRecord, Earlier>>(SAVED) else {
            return Ok(None);
        };
        let is_current = saved.terms == terms(store, config)? && saved.has_its_files(store);
        let Some((jobs, changes)) = store.additions(&mut saved.inventory)?.filter(|_| is_current)
        else {
            return Ok(None);
        };
        let has_news = !jobs.is_empty() || !changes.is_empty();
        let Some(precedents) = saved.precedents(&jobs) else { return Ok(None) };
        let gather = |(record, precedent): (JobRecord, &Entry)| {
            Ok(precedent.follower(
                Evidence::gather(store, &record, config.granularity)?,
                record,
                store,
                config,
            ))
        };
        let new: Vec<Entry> =
            jobs.into_par_iter().zip(precedents).map(gather).collect::<Result<_, Error>>()?;
        saved.slack -= new.len();
        let changed: HashSet<String> = new.iter().map(|it| it.record.build.name.clone()).collect();
        saved.entries.extend(new);
        saved.entries.sort_by_cached_key(|it| {
            (it.record.build.name.clone(), it.stored_build.clone(), it.record.key())
        });
        let changed = saved.entries.iter().filter(|it| changed.contains(&it.record.build.name));
        let mut identities = saved.identities.clone();
        identities.add(
            &changed.collect::<Vec<_>>(),
            Environments::Joined,
            store,
            config.granularity,
        )?;
        if identities != saved.identities {
            return Ok(None);
        }
        if !changes.into_iter().all(|change| saved.take_change(change, store)) {
            return Ok(None);
        }

        let Saved { terms, inventory, slack, earlier, entries, changes, .. } = saved;
        let coverage = store.coverage_records()?;
        let layout = || {
            let builds = layout::gather_builds(&entries);
            let order = earlier.sequence.order_next(&layout::starts(&builds))?;
            let builds = layout::reordered(builds, order);
            let before = if coverage.is_empty() { Vec::new() } else { earlier.builds(store)? };
            let starts = before.iter().map(|(build, start)| (build.name.as_str(), *start));
            let memory =
                Memory::new(coverage, &starts.chain(layout::starts(&builds)).collect::<Vec<_>>());
            let is_same = memory.stamp(earlier.count) == earlier.coverage;
            is_same.then_some(Self {
                store,
                config,
                entries,
                identities,
                environments: Environments::Joined,
                changes,
                memory,
                builds,
                earlier,
                slack,
            })
        };
        Ok(layout().inspect(|layout| {
            if has_news {
                layout.save(inventory, terms);
            }
        }))
    }

    /// What fails to be saved is only worked out again.
    fn save(&self, inventory: Inventory, terms: String) -> Option<()> {
        let cache = cache(self.store);
        let held = self.builds.len();
        let cut = if held > 2 * RECENT_BUILDS { held - RECENT_BUILDS } else { 0 };
        let (leaving, staying) = self.builds.split_at(cut);
        let names = HashSet::<_>::from_iter(staying.iter().map(|build| &build.name));
        let stays = |entry: &&Entry| cut == 0 || names.contains(&entry.record.build.name);
        let mut earlier = self.earlier.clone();
        if cut > 0 {
            earlier.sequence.extend(&layout::starts(leaving));
            earlier
                .sequence
                .order_next(&layout::starts(staying))
                .filter(|order| order.is_sorted())?;
            let gone = self.entries.iter().filter(|entry| !stays(entry));
            earlier.keys.add(HashSet::<_>::from_iter(gone.flat_map(|entry| keys(&entry.record))));
            let mut described = earlier.builds(self.store)?;
            described.extend(leaving.iter().map(|build| (self.describe(build), build.start)));
            (earlier.count, earlier.stamp) = (described.len(), self.stamps().swap_remove(cut));
            earlier.coverage = self.memory.stamp(earlier.count);
            cache.put(&earlier.stamp, &described).ok()?;
        }
        let changes = self
            .changes
            .iter()
            .filter(|(build, _)| names.contains(build) || !earlier.may_have(build));
        let saved = Saved {
            terms,
            inventory,
            slack: self.slack,
            identities: self.identities.clone(),
            entries: self.entries.iter().filter(stays).collect(),
            changes: changes.map(|(build, change)| (build.clone(), change)).collect(),
            earlier: &earlier,
        };
        cache.put(SAVED, &saved).ok()?;
        // This layout may yet be asked for its own earlier builds.
        cache.retain(|name| [SAVED, &earlier.stamp, &self.earlier.stamp].contains(&name));
        Some(())
    }
}

impl Saved<Entry, ChangeRecord, Earlier> {
    fn has_its_files(&self, store: &Store) -> bool {
        let mut changed = self.changes.values().flat_map(|change| &change.file);
        let is_same =
            |entry: &Entry| entry.stamp.ends_with(&weigh::losses_stamp(&entry.record, store));
        changed.all(|file| store.holds(file)) && self.entries.par_iter().all(is_same)
    }

    /// For each new job, one whose variant it shares. None unless they all leave the others as they are.
    fn precedents(&self, jobs: &[JobRecord]) -> Option<Vec<&Entry>> {
        let records = || self.entries.iter().map(|entry| &entry.record);
        let mut ids =
            HashSet::<_>::from_iter(records().map(|record| (&record.build.name, &record.id)));
        let harvested =
            HashSet::<_>::from_iter(records().filter(|it| it.recording.is_none()).flat_map(keys));
        let precedent = |job: &'_ JobRecord| {
            let mut own_keys = job.build.commit.iter().chain([&job.build.name]);
            let is_apart =
                own_keys.all(|key| !self.earlier.may_have(key) && !harvested.contains(&**key));
            self.entries.iter().rev().find(|entry| entry.is_precedent_for(job)).filter(|_| is_apart)
        };
        let are_new = jobs.iter().all(|job| ids.insert((&job.build.name, &job.id)));
        (are_new && jobs.len() <= self.slack).then(|| jobs.iter().map(precedent).collect())?
    }

    /// False if only the whole store can tell what it changes.
    fn take_change(&mut self, change: ChangeRecord, store: &Store) -> bool {
        let known = self.changes.get(&change.build).map(|known| (known.rank(), *known == change));
        if self.earlier.may_have(&change.build) || known == Some((change.rank(), false)) {
            return false;
        }
        if change.file.iter().any(|file| !store.holds(file)) {
            return false;
        }
        if known.is_none_or(|(rank, _)| rank < change.rank()) {
            self.changes.insert(change.build.clone(), change);
        }
        true
    }
}

fn cache(store: &Store) -> Cache {
    store.cache().within("recent")
}

/// What, besides the records, a layout depends on.
fn terms(store: &Store, config: &Config) -> Result<String, Error> {
    Ok(digest(&(config, store.lost_files()?)))
}

/// Those by which a new job could turn out to be of this one's build, or its twin.
fn keys(job: &JobRecord) -> impl Iterator<Item = &str> {
    let commit = job.build.commit.as_deref().filter(|_| job.recording.is_none());
    commit.into_iter().chain([job.build.name.as_str()])
}
