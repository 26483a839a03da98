//! The build index: the store's jobs grouped by build and by variant (build configuration), with
//! the builds sorted oldest first.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use failfirst_engine::history::{Change, UnorderedBuild, earliest, order_builds};
use failfirst_engine::progress::Progress;
use indexmap::IndexSet;
use jiff::Timestamp;

use super::coverage_timeline::CoverageTimeline;
use super::live::UnloadedBuilds;
use super::split_jobs_by_environment;
use super::test_identities::{Environments, TestIdentities};
use crate::assemble::audit::Audit;
use crate::assemble::error::Error;
use crate::assemble::jobs::{ClassifiedJobs, JobEntry, classify};
use crate::assemble::results::{Level, LevelVotes};
use crate::common::config::Config;
use crate::store::{
    self, BuildRecord, ChangeRecord, ChangeStatus, CoverageReference, JobKey, Store, digest,
};

/// The store's jobs, grouped by build and by variant (build configuration), with each build's code
/// change and coverage. Test results are read on demand.
///
/// An index from [`LiveIndex`](super::LiveIndex) may leave the earliest builds unloaded. Build
/// positions always count from the history's first build, loaded or not.
pub struct BuildIndex<'a> {
    pub(super) store: &'a Store,
    pub(super) config: &'a Config,
    /// The index's jobs, sorted by build name, including those that are left out of the history.
    pub(super) entries: Vec<JobEntry>,
    pub(super) level: Level,
    /// Whether the index is for live orders, which must not depend on later jobs.
    pub(super) is_live: bool,
    pub(super) identities: TestIdentities,
    pub(super) environments: Environments,
    /// The current change record of each build, by build name.
    pub(super) changes: BTreeMap<String, ChangeRecord>,
    pub(super) coverage: CoverageTimeline,
    /// The builds whose jobs are in memory, oldest first. These may be only the most recent builds.
    pub(super) builds: Vec<IndexedBuild>,
    /// A summary of the older builds, whose jobs are not in memory. It is empty if the whole store
    /// was indexed.
    pub(super) earlier: UnloadedBuilds,
}

/// One build of the index, with its jobs.
#[derive(Default)]
pub(super) struct IndexedBuild {
    pub(super) name: String,
    pub(super) start: Option<Timestamp>,
    /// The build's jobs, as indexes into `BuildIndex::entries`, by variant (build configuration). A
    /// variant has several jobs if it was sharded or retried.
    pub(super) jobs: BTreeMap<String, Vec<usize>>,
}

impl<'a> BuildIndex<'a> {
    /// Indexes all of the store's jobs. Each environment that a job ran its tests in, such as a
    /// browser, becomes a separate variant (build configuration). A job's files are read only if
    /// its summary is not cached.
    pub fn new(
        store: &'a Store,
        config: &'a Config,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let jobs = classify(store, config, LevelVotes::for_dataset, progress)?;
        Self::of_jobs(jobs, Environments::Split, store, config)
    }

    /// Builds the index of the whole store from all of its jobs.
    pub(super) fn of_jobs(
        ClassifiedJobs { entries, level, .. }: ClassifiedJobs,
        environments: Environments,
        store: &'a Store,
        config: &'a Config,
    ) -> Result<Self, Error> {
        let mut index = Self {
            store,
            config,
            entries,
            level,
            is_live: false,
            identities: TestIdentities::default(),
            environments,
            changes: store.changes()?,
            coverage: CoverageTimeline::default(),
            builds: Vec::new(),
            earlier: UnloadedBuilds::default(),
        };
        index.regroup(environments)?;
        Ok(index)
    }

    /// Groups the jobs by build and variant (build configuration) again. `mode` says whether each
    /// environment inside a job, such as a browser, is a separate variant. The index must have all
    /// of the store's jobs.
    pub(super) fn regroup(&mut self, mode: Environments) -> Result<(), Error> {
        let Self { store, config, entries, level, .. } = self;
        self.environments = mode;
        self.identities = TestIdentities::of(entries, mode, store, level)?;
        for entry in entries.iter_mut() {
            entry.environments.clear();
            entry.environment_variants.clear();
        }
        if mode == Environments::Split {
            split_jobs_by_environment::split(entries, &self.identities, &config.variants)?;
        }
        let builds = group_into_builds(entries);
        let (ordered, unordered) = order_builds(&starts(&builds));
        if let Some(&build) = unordered.first() {
            return Err(UnorderedBuild { build: builds[build].name.clone() }.into());
        }
        self.builds = reordered(builds, ordered);
        self.coverage = CoverageTimeline::new(store.coverage_records()?, &starts(&self.builds));
        Ok(())
    }

    /// Indexes the whole store again with the same settings, so that every build is loaded.
    pub fn full_index(&self, progress: &dyn Progress) -> Result<Self, Error> {
        let rule = if self.is_live { LevelVotes::for_live_orders } else { LevelVotes::for_dataset };
        let jobs = classify(self.store, self.config, rule, progress)?;
        let index = Self::of_jobs(jobs, self.environments, self.store, self.config)?;
        Ok(Self { is_live: self.is_live, ..index })
    }

    /// Reports which jobs are used in the history, and why the others are not. The index must have
    /// all of the store's jobs.
    pub(in crate::assemble) fn audit(&self) -> Result<Audit, Error> {
        Ok(Audit::of(self.store, &self.entries, &self.level, &self.changes, &self.config.variants)?)
    }

    /// Returns the store that is indexed.
    pub fn store(&self) -> &'a Store {
        self.store
    }

    /// Returns the number of builds in the history, loaded or not.
    pub fn build_count(&self) -> usize {
        self.first_loaded() + self.builds.len()
    }

    /// Returns the position in the history of the oldest build that this index has in memory. It is
    /// 0 if the whole store was indexed.
    pub fn first_loaded(&self) -> usize {
        self.earlier.count
    }

    /// Returns the loaded builds, oldest first, each with the metadata of all its jobs merged.
    pub fn builds(&self) -> impl Iterator<Item = BuildRecord> {
        self.builds.iter().map(|build| self.describe(build))
    }

    /// Returns the history's first `count` builds, whether or not they are loaded.
    pub fn first_builds(&self, count: usize) -> Result<Vec<BuildRecord>, Error> {
        let Some(earlier) = self.earlier.builds(self.store) else {
            return self.full_index(&())?.first_builds(count);
        };
        Ok(earlier.into_iter().map(|(build, _)| build).chain(self.builds()).take(count).collect())
    }

    /// Returns the names of the builds before position `build` in the history, oldest first,
    /// including builds that have no usable job. The index must have all of the store's jobs.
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
        let ordered = order_builds(&all).0.into_iter().map(|index| all[index].0);
        let before = ordered.take_while(|&name| name != next.name);
        // The extra builds can change the order, so the index's own earlier builds are added too.
        let own = all[..build].iter().map(|&(name, _)| name);
        let names: IndexSet<_> = before.filter(|name| !staying.contains(name)).chain(own).collect();
        names.into_iter().collect()
    }

    /// Returns the jobs whose logs show that they belong to another build than the one that they
    /// are stored under, each with the name of that other build.
    pub fn moved_jobs(&self) -> BTreeMap<JobKey, &str> {
        let moved = self.entries.iter().filter(|job| job.stored_build != job.record.build.name);
        let key =
            |job: &JobEntry| (job.stored_build.clone(), job.record.id.clone(), job.record.attempt);
        moved.map(|entry| (key(entry), entry.record.build.name.as_str())).collect()
    }

    /// Returns the names of the variants (build configurations) that ran in the builds at these
    /// positions. Those builds must be loaded.
    pub fn variants(&self, builds: Range<usize>) -> BTreeSet<String> {
        self.loaded_builds(builds).iter().flat_map(|build| build.jobs.keys().cloned()).collect()
    }

    pub(super) fn loaded_builds(&self, Range { start, end }: Range<usize>) -> &[IndexedBuild] {
        &self.builds[start - self.first_loaded()..end - self.first_loaded()]
    }

    /// Returns the record of a build's code change, if there is one.
    pub fn change_of(&self, build: &str) -> Option<&ChangeRecord> {
        self.changes.get(build)
    }

    /// Reads a build's code change from the store, if it is known.
    pub fn read_change(&self, build: &str) -> Result<Option<Change>, store::Error> {
        self.store.change(self.change_of(build).and_then(|record| record.file.as_ref()))
    }

    /// Returns the store's coverage records, arranged by the build after which each was available.
    pub fn coverage_timeline(&self) -> &CoverageTimeline {
        &self.coverage
    }

    /// Returns the coverage to use for a build that has `earlier` builds before it. If the build's
    /// code change came from git, that is the coverage that its change record refers to. Otherwise
    /// it is the last coverage that was recorded before the build.
    pub fn coverage_for(&self, build: &str, earlier: usize) -> Option<CoverageReference> {
        let is_from_git = |change: &&ChangeRecord| {
            matches!(change.finding, ChangeStatus::Repository | ChangeStatus::Checkout)
        };
        let Some(change) = self.change_of(build).filter(is_from_git) else {
            let files = self.coverage.latest(build, earlier)?;
            return Some(CoverageReference { files, carried: None });
        };
        let is_stored =
            |found: &CoverageReference| found.named_files().all(|file| self.store.has_file(file));
        change.coverage.clone().filter(is_stored)
    }

    /// Adds a change record that was stored after this index was made.
    pub fn update_change(&mut self, record: ChangeRecord) {
        record.merge_into(&mut self.changes);
    }

    /// Returns when a build started, or the current time if the index does not have that build.
    pub fn start_of(&self, build: &str) -> Option<Timestamp> {
        let stored = self.builds.iter().find(|stored| stored.name == build);
        stored.map_or_else(|| Some(Timestamp::now()), |stored| stored.start)
    }

    /// Returns how many builds in the history come before the build called `name`. A build that is
    /// not in the store is ordered as if it started now.
    pub fn builds_before(&self, name: &str) -> usize {
        self.first_loaded() + self.position_of(name).unwrap_or(self.builds.len())
    }

    /// Returns the position that a build has or would get among the loaded builds. Returns `None`
    /// if it cannot be ordered, or may belong among the unloaded ones.
    pub(super) fn position_of(&self, name: &str) -> Option<usize> {
        if let Some(stored) = self.builds.iter().position(|build| build.name == name) {
            return Some(stored);
        }
        let mut all = starts(&self.builds);
        all.push((name, Some(Timestamp::now())));
        let ordered = match self.first_loaded() {
            0 => Some(order_builds(&all).0).filter(|ordered| ordered.len() == all.len()),
            _ => self.earlier.order.order_next(&all).filter(|_| !self.earlier.may_contain(name)),
        };
        ordered?.iter().position(|&index| index == self.builds.len())
    }

    /// Returns roughly how many test results the build at this position in the history has.
    pub fn result_count(&self, build: usize) -> u64 {
        let jobs = self.builds[build - self.first_loaded()].distinct_jobs();
        jobs.map(|job| self.entries[job].summary.totals.tests).sum()
    }

    /// Returns, for each build position from [`Self::first_loaded`] to the end, a hash of the
    /// history before it. A hash changes whenever any job, test name, code change or coverage
    /// before its position does.
    pub fn fingerprints(&self) -> Vec<String> {
        let mut fingerprints = vec![self.earlier.fingerprint.clone()];
        let identities = digest(&(&self.identities, self.config.observed_only));
        for (build, earlier) in self.builds.iter().zip(self.first_loaded()..) {
            let jobs = build.distinct_jobs().map(|job| {
                let entry @ JobEntry { version, tag, .. } = &self.entries[job];
                let variants: Vec<_> = entry.variants().collect();
                (&version.fingerprint, variants, &tag.name, &tag.shard, entry.is_used())
            });
            let change = self.change_of(&build.name).filter(|record| record.file.is_some());
            let change = change.map(|record| (&record.file, &record.source_evidence));
            let coverage = self.coverage_for(&build.name, earlier);
            let inputs = (&identities, &build.name, jobs.collect::<Vec<_>>(), change, coverage);
            fingerprints.push(digest(&(fingerprints.last(), inputs)));
        }
        fingerprints
    }

    /// Merges the build metadata of all of a build's jobs into one record.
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
    /// Returns the index in `BuildIndex::entries` of each of the build's jobs, without repeats.
    /// `jobs` can list one job several times, such as once for each browser that it tested.
    pub(super) fn distinct_jobs(&self) -> impl Iterator<Item = usize> {
        self.jobs.values().flatten().copied().collect::<BTreeSet<_>>().into_iter()
    }
}

fn by_build(entries: &[JobEntry]) -> impl Iterator<Item = &[JobEntry]> {
    entries.chunk_by(|one, next| one.record.build.name == next.record.build.name)
}

/// Groups jobs, which must be sorted by build name, by build and then by variant (build
/// configuration). A variant or a build with no usable job is left out.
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

/// Returns the builds at these indexes, in this order.
pub(super) fn reordered(mut builds: Vec<IndexedBuild>, order: Vec<usize>) -> Vec<IndexedBuild> {
    order.into_iter().map(|index| std::mem::take(&mut builds[index])).collect()
}

/// Returns each build's name and start time, from which builds are ordered.
pub(super) fn starts(builds: &[IndexedBuild]) -> Vec<(&str, Option<Timestamp>)> {
    builds.iter().map(|build| (build.name.as_str(), build.start)).collect()
}
