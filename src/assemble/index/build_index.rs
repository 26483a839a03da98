//! The store's jobs, sorted into builds and variants.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use failfirst_engine::history::{Change, Unordered, earliest, place_builds};
use failfirst_engine::progress::Progress;

use indexmap::IndexSet;
use jiff::Timestamp;

use super::coverage_timeline::CoverageTimeline;
use super::environments;
use super::live::EarlierBuilds;
use super::test_identities::{Environments, TestIdentities};
use crate::assemble::audit::Audit;
use crate::assemble::error::Error;
use crate::assemble::jobs::{JobEntry, classify};
use crate::common::config::Config;
use crate::store::{self, Bearing, BuildRecord, ChangeRecord, Finding, JobKey, Store, digest};

/// Builds are counted from the history's first, even where it leaves the earlier ones out.
pub struct Layout<'a> {
    pub(super) store: &'a Store,
    pub(super) config: &'a Config,
    pub(super) entries: Vec<JobEntry>,
    pub(super) identities: TestIdentities,
    pub(super) environments: Environments,
    pub(super) changes: BTreeMap<String, ChangeRecord>,
    pub(super) coverage: CoverageTimeline,
    /// In order.
    pub(super) builds: Vec<IndexedBuild>,
    pub(super) earlier: EarlierBuilds,
}

#[derive(Default)]
pub(super) struct IndexedBuild {
    pub(super) name: String,
    pub(super) start: Option<Timestamp>,
    /// For each variant, the places among the entries of its shards and attempts.
    pub(super) jobs: BTreeMap<String, Vec<usize>>,
}

impl<'a> Layout<'a> {
    /// Reads only the jobs that the store's cache lacks.
    pub fn new(
        store: &'a Store,
        config: &'a Config,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        Self::of_entries(classify(store, config, progress)?.0, Environments::Split, store, config)
    }

    pub(super) fn of_entries(
        entries: Vec<JobEntry>,
        environments: Environments,
        store: &'a Store,
        config: &'a Config,
    ) -> Result<Self, Error> {
        let mut index = Self {
            store,
            config,
            entries,
            identities: TestIdentities::default(),
            environments,
            changes: store.changes()?,
            coverage: CoverageTimeline::default(),
            builds: Vec::new(),
            earlier: EarlierBuilds::default(),
        };
        index.regroup(environments)?;
        Ok(index)
    }

    pub(super) fn regroup(&mut self, mode: Environments) -> Result<(), Error> {
        let Self { store, config, entries, .. } = self;
        self.environments = mode;
        self.identities = TestIdentities::of(entries, mode, store, config.granularity)?;
        match mode {
            Environments::Split => {
                environments::split(entries, &self.identities, &config.variants)?
            }
            Environments::Joined => environments::join(entries),
        }
        let builds = group_into_builds(entries);
        let (ordered, unordered) = place_builds(&starts(&builds));
        if let Some(&build) = unordered.first() {
            return Err(Unordered { build: builds[build].name.clone() }.into());
        }
        self.builds = reordered(builds, ordered);
        self.coverage = CoverageTimeline::new(store.coverage_records()?, &starts(&self.builds));
        Ok(())
    }

    pub fn whole(&self, progress: &dyn Progress) -> Result<Self, Error> {
        let (entries, _) = classify(self.store, self.config, progress)?;
        Self::of_entries(entries, self.environments, self.store, self.config)
    }

    pub(in crate::assemble) fn audit(&self) -> Result<Audit, Error> {
        Ok(Audit::of(self.store, &self.entries, &self.changes, &self.config.variants)?)
    }

    /// Returns the store that is indexed.
    pub fn store(&self) -> &'a Store {
        self.store
    }

    pub fn build_count(&self) -> usize {
        self.first_loaded() + self.builds.len()
    }

    /// How many builds it leaves out.
    pub fn first_loaded(&self) -> usize {
        self.earlier.count
    }

    /// Those that it holds, in order, each with all that its jobs say of it.
    pub fn builds(&self) -> impl Iterator<Item = BuildRecord> {
        self.builds.iter().map(|build| self.describe(build))
    }

    /// The same for the history's first so many.
    pub fn first_builds(&self, count: usize) -> Result<Vec<BuildRecord>, Error> {
        let Some(earlier) = self.earlier.builds(self.store) else {
            return self.whole(&())?.first_builds(count);
        };
        Ok(earlier.into_iter().map(|(build, _)| build).chain(self.builds()).take(count).collect())
    }

    /// The builds before this one, in order, with those whose jobs are all set aside. It must hold them.
    pub fn names_before(&self, build: usize) -> Vec<&str> {
        let Some(next) = self.builds.get(build).filter(|_| build > 0) else { return Vec::new() };
        let mut all = starts(&self.builds);
        let used: HashSet<_> = all.iter().map(|&(name, _)| name).collect();
        let staying: HashSet<_> = all[build..].iter().map(|&(name, _)| name).collect();
        for jobs in by_build(&self.entries) {
            let name = jobs[0].record.build.name.as_str();
            let start = jobs.iter().filter_map(|job| job.summary.started_at).min();
            all.extend((!used.contains(name)).then_some((name, start)));
        }
        let ordered = place_builds(&all).0.into_iter().map(|index| all[index].0);
        let before = ordered.take_while(|&name| name != next.name);
        // The extra builds can change the order, so the index's own earlier builds are added too.
        let own = all[..build].iter().map(|&(name, _)| name);
        let names: IndexSet<_> = before.filter(|name| !staying.contains(name)).chain(own).collect();
        names.into_iter().collect()
    }

    /// For each job that counts under another build than the store has it in, the name of that build.
    pub fn moved_jobs(&self) -> BTreeMap<JobKey, &str> {
        let moved = self.entries.iter().filter(|job| job.stored_build != job.record.build.name);
        let key =
            |job: &JobEntry| (job.stored_build.clone(), job.record.id.clone(), job.record.attempt);
        moved.map(|entry| (key(entry), entry.record.build.name.as_str())).collect()
    }

    pub fn variants(&self, builds: Range<usize>) -> BTreeSet<String> {
        self.loaded_builds(builds).iter().flat_map(|build| build.jobs.keys().cloned()).collect()
    }

    pub(super) fn loaded_builds(&self, Range { start, end }: Range<usize>) -> &[IndexedBuild] {
        &self.builds[start - self.first_loaded()..end - self.first_loaded()]
    }

    pub fn change_of(&self, build: &str) -> Option<&ChangeRecord> {
        self.changes.get(build)
    }

    pub fn read_change(&self, build: &str) -> Result<Option<Change>, store::Error> {
        self.store.change(self.change_of(build).and_then(|record| record.file.as_ref()))
    }

    pub fn memory(&self) -> &CoverageTimeline {
        &self.coverage
    }

    /// The coverage of a build that has `earlier` ones before it: that which the repository showed
    /// or, if none was at hand, the last that was recorded.
    pub fn coverage_for(&self, build: &str, earlier: usize) -> Option<Bearing> {
        let is_from_git = |change: &&ChangeRecord| {
            matches!(change.finding, Finding::Repository | Finding::Checkout)
        };
        let Some(change) = self.change_of(build).filter(is_from_git) else {
            return Some(Bearing { files: self.coverage.latest(build, earlier)?, carried: None });
        };
        let is_stored = |found: &Bearing| found.named_files().all(|file| self.store.holds(file));
        change.coverage.clone().filter(is_stored)
    }

    /// Takes in a change that was stored since it was made.
    pub fn update_change(&mut self, record: ChangeRecord) {
        self.changes.insert(record.build.clone(), record);
    }

    /// One that is not in the store begins now.
    pub fn start_of(&self, build: &str) -> Option<Timestamp> {
        let stored = self.builds.iter().find(|stored| stored.name == build);
        stored.map_or_else(|| Some(Timestamp::now()), |stored| stored.start)
    }

    /// How many builds come before this one. One that is not in the store begins now.
    pub fn builds_before(&self, name: &str) -> usize {
        self.first_loaded() + self.position_of(name).unwrap_or(self.builds.len())
    }

    /// Among the builds that it holds.
    pub(super) fn position_of(&self, name: &str) -> Option<usize> {
        self.builds.iter().position(|build| build.name == name).or_else(|| {
            let mut all = starts(&self.builds);
            let new = self.builds.len();
            all.push((name, Some(Timestamp::now())));
            let ordered = match self.first_loaded() {
                0 => Some(place_builds(&all).0).filter(|ordered| ordered.len() == all.len()),
                _ => {
                    self.earlier.order.order_next(&all).filter(|_| !self.earlier.may_contain(name))
                }
            };
            ordered?.iter().position(|&index| index == new)
        })
    }

    /// About how many results a build has.
    pub fn result_count(&self, build: usize) -> u64 {
        let jobs = self.builds[build - self.first_loaded()].distinct_jobs();
        jobs.map(|job| self.entries[job].summary.totals.tests).sum()
    }

    /// For each count of builds from [`Layout::first_loaded`], a name that differs whenever their history does.
    pub fn fingerprints(&self) -> Vec<String> {
        let mut fingerprints = vec![self.earlier.fingerprint.clone()];
        let identities = digest(&self.identities);
        for (build, earlier) in self.builds.iter().zip(self.first_loaded()..) {
            let jobs = build.distinct_jobs().map(|job| {
                let entry @ JobEntry { version, tag, .. } = &self.entries[job];
                let variants: Vec<_> = entry.variants().collect();
                (&version.fingerprint, variants, &tag.name, &tag.shard, entry.is_used())
            });
            let change = self.change_of(&build.name).and_then(|record| record.file.as_ref());
            let coverage = self.coverage_for(&build.name, earlier);
            let jobs: Vec<_> = jobs.collect();
            fingerprints.push(digest(&(
                fingerprints.last(),
                &identities,
                &build.name,
                jobs,
                change,
                coverage,
            )));
        }
        fingerprints
    }

    pub(super) fn describe(&self, build: &IndexedBuild) -> BuildRecord {
        let named = BuildRecord { name: build.name.clone(), ..BuildRecord::default() };
        build.jobs.values().flatten().fold(named, |known, &job| {
            let record = &self.entries[job].record;
            let started_at = earliest(known.started_at, record.build.started_at);
            BuildRecord { started_at, ..known.or(record.build.clone()) }
        })
    }
}

impl IndexedBuild {
    /// A job with several environments is in several variants, and comes once here.
    fn distinct_jobs(&self) -> impl Iterator<Item = usize> {
        self.jobs.values().flatten().copied().collect::<BTreeSet<_>>().into_iter()
    }
}

fn by_build(entries: &[JobEntry]) -> impl Iterator<Item = &[JobEntry]> {
    entries.chunk_by(|one, next| one.record.build.name == next.record.build.name)
}

/// Those that have a job that is used, by name.
pub(super) fn group_into_builds(entries: &[JobEntry]) -> Vec<IndexedBuild> {
    let mut builds = Vec::new();
    let mut indexes = 0..;
    for jobs in by_build(entries) {
        let mut build =
            IndexedBuild { name: jobs[0].record.build.name.clone(), ..IndexedBuild::default() };
        for (entry, index) in jobs.iter().zip(&mut indexes) {
            for variant in entry.variants() {
                build.jobs.entry(variant.clone()).or_default().push(index);
            }
        }
        build.jobs.retain(|_, jobs| jobs.iter().any(|&job| entries[job].is_used()));
        let jobs = build.jobs.values().flatten().map(|&job| &entries[job]);
        let starts = jobs.flat_map(|job| [job.record.build.started_at, job.start()]);
        build.start = starts.flatten().min();
        builds.extend(Some(build).filter(|build| !build.jobs.is_empty()));
    }
    builds
}

pub(super) fn reordered(mut builds: Vec<IndexedBuild>, order: Vec<usize>) -> Vec<IndexedBuild> {
    order.into_iter().map(|index| std::mem::take(&mut builds[index])).collect()
}

pub(super) fn starts(builds: &[IndexedBuild]) -> Vec<(&str, Option<Timestamp>)> {
    builds.iter().map(|build| (build.name.as_str(), build.start)).collect()
}
