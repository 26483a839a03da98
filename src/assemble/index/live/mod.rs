//! The live index: a cached index of only the recent builds, which keeps the `order` and `record`
//! commands as fast in a long history as in a short one.
//!
//! Any job can change the variants, test names and build order of all the others, so in general the
//! whole store must be indexed. But a typical recorded job changes none of them. [`LiveIndex`]
//! saves the end of the build index, and appends such jobs to it.
//!
//! # What it holds
//!
//! The job entries and change records of the last 32 to 64 builds, and the test identities of the
//! whole store. The builds before those are summarized in [`UnloadedBuilds`]. A list of their
//! metadata is cached beside it, and is read only for coverage or to find a change's base. A
//! history of at most 64 builds has no live index, nor has one with a build that cannot be ordered.
//! Like all of the cache, it may be deleted at any time.
//!
//! # When it is valid
//!
//! 1. The configuration is the same, and so are the files that `store check` has reported lost.
//! 2. No job or change record has been removed, and no file of a recent one lost or restored.
//! 3. Each new job was recorded, with the name, workflow and shard of a recent recorded job, whose
//!    variant it takes. It revises no job, and shares no build or commit with a harvested job.
//! 4. Too few jobs have been appended to overturn a vote on which jobs are shards.
//! 5. The new jobs neither add nor remove a name collision or an environment, nor change what
//!    counts as one test.
//! 6. No new job, change or coverage belongs among the earlier builds.
//!
//! # When the whole store is indexed
//!
//! Whenever one of those conditions fails or is in doubt, or the caller's job has a variant or a
//! build that the recent builds cannot resolve. The live index is then saved afresh.
//!
//! # Why `order` equals `replay`
//!
//! Conditions 1 to 6 keep a new record from affecting an older job's entry. New entries are
//! summarized, grouped and ordered by the same functions as in a full index. So the loaded builds
//! are exactly the last builds of the full index, and have the same fingerprints.
//!
//! The loss of an earlier build's file goes unnoticed until `store check` reports it, or the whole
//! store is next indexed.
//!
//! A policy's checkpoint is named by the fingerprint of all the builds before it, so resuming from
//! one gives the state that training on the whole history would. That differs from `replay` only by
//! design: live use joins a job's environments, forgets tests that have long been absent, keeps
//! naming cases where a dataset moves to files, and infers no passes from later jobs.
//!
//! `tests/cli/live/live_index.rs` compares the two indexes after each kind of change to a store.

mod approximate_name_set;
mod directory_snapshot;
mod older_builds_summary;

use std::collections::{BTreeMap, HashSet};

use failfirst_engine::progress::Progress;
use serde::{Deserialize, Serialize};

use directory_snapshot::DirectorySnapshot;
pub(super) use older_builds_summary::UnloadedBuilds;
use older_builds_summary::live_cache;

use super::build_index::{BuildIndex, group_into_builds, reordered, starts};
use super::coverage_timeline::CoverageTimeline;
use super::test_identities::{Environments, TestIdentities};
use crate::assemble::error::Error;
use crate::assemble::jobs::{JobEntry, JobSummary, JobVersion, SetAsideReason, classify};
use crate::assemble::results::LevelVotes;
use crate::common::config::Config;
use crate::common::parallel;
use crate::store::{ChangeRecord, JobRecord, Store, digest};

/// The fewest recent builds that the cached index keeps. It grows to twice this many before the
/// older ones are replaced by a summary.
const RECENT_BUILDS: usize = 32;
/// The name of the cache file that holds the index of the recent builds.
const FILE_NAME: &str = "recent-builds";

/// A cached index of a store's most recent builds. Jobs that `failfirst record` saves can be
/// appended to it without indexing the whole store again.
///
/// `E` is a job entry or, while saving, a reference to one.
#[derive(Serialize, Deserialize)]
pub struct LiveIndex<E = JobEntry> {
    validity: Validity,
    identities: TestIdentities,
    earlier: UnloadedBuilds,
    entries: Vec<E>,
    changes: BTreeMap<String, ChangeRecord>,
}

/// The state of the store and of the configuration when the index of recent builds was cached, for
/// checking whether that index can still be used.
#[derive(Default, Serialize, Deserialize)]
struct Validity {
    /// A hash of the configuration, and of the stored files that `store check` found to be missing
    /// or damaged. If it changes, the whole store is indexed again.
    settings: String,
    jobs: DirectorySnapshot,
    changes: DirectorySnapshot,
    /// How many more jobs can be appended to the cached index before they could change which jobs
    /// are grouped together, as shards are. The whole store is then indexed again.
    append_limit: usize,
    /// The votes of all the store's jobs on what counts as one test.
    votes: LevelVotes,
}

/// Identifies a running CI job, so that the build index can find its variant (build configuration)
/// and its build's position in the history.
#[derive(Clone, Copy)]
pub struct JobQuery<'a> {
    pub build: Option<&'a str>,
    pub name: &'a str,
    pub workflow: Option<&'a str>,
}

impl LiveIndex {
    /// Opens the build index for a running CI job. It loads only the recent builds if the saved
    /// live index is valid and knows `query`'s job and build. Otherwise it indexes the whole store.
    ///
    /// The environments inside one job, such as browsers, count as one variant (build
    /// configuration), unless the query names one of them.
    pub fn open<'a>(
        store: &'a Store,
        config: &'a Config,
        query: Option<JobQuery<'_>>,
        progress: &dyn Progress,
    ) -> Result<BuildIndex<'a>, Error> {
        let knows_variant = |index: &BuildIndex<'_>| {
            query.is_none_or(|job| index.known_variant(job.name, job.workflow).is_some())
        };
        if let Some(index) = Self::resume(store, config)?
            && knows_variant(&index)
            && query.and_then(|job| job.build).is_none_or(|name| index.position_of(name).is_some())
        {
            return Ok(index);
        }

        let jobs = classify(store, config, LevelVotes::for_live_orders, progress)?;
        let append_limit = jobs.append_limit;
        let votes = jobs.votes.clone();
        let mut index = BuildIndex::of_jobs(jobs, Environments::Joined, store, config)?;
        index.is_live = true;
        // A new build can change which builds can be ordered, so none may be unordered.
        let is_ordered =
            |entry: &JobEntry| entry.summary.set_aside != Some(SetAsideReason::Unordered);
        if index.build_count() > 2 * RECENT_BUILDS && index.entries.iter().all(is_ordered) {
            let settings = settings(store, config)?;
            let mut validity = Validity { settings, append_limit, votes, ..Validity::default() };
            validity.jobs.update(store.job_archive())?;
            validity.changes.update(store.change_archive())?;
            Self::save(&index, validity);
        }
        // An unknown variant may be one environment of a known job.
        if !knows_variant(&index) && index.entries.iter().any(|job| job.summary.sources.len() > 1) {
            index.regroup(Environments::Split)?;
            if !knows_variant(&index) {
                index.regroup(Environments::Joined)?;
            }
        }
        Ok(index)
    }

    /// Loads the cached index of recent builds, appends the store's new job and change records, and
    /// saves it if there were any. Returns `None` if it is missing or no longer valid.
    fn resume<'a>(store: &'a Store, config: &'a Config) -> Result<Option<BuildIndex<'a>>, Error> {
        let Some(mut live) = live_cache(store).get::<Self>(FILE_NAME) else { return Ok(None) };
        if live.validity.settings != settings(store, config)? || !live.has_same_files(store) {
            return Ok(None);
        }
        let jobs = live.validity.jobs.update(store.job_archive())?;
        let changes = live.validity.changes.update(store.change_archive())?;
        let Some((jobs, changes)) = jobs.zip(changes) else { return Ok(None) };
        let has_new_records = !jobs.is_empty() || !changes.is_empty();
        if !live.append_jobs(store.job_archive().records_of(&jobs)?, store, config)?
            || !live.append_changes(store.change_archive().records_of(&changes)?, store)
        {
            return Ok(None);
        }

        let Self { validity, identities, earlier, entries, changes } = live;
        let builds = group_into_builds(&entries);
        let Some(order) = earlier.order.order_next(&starts(&builds)) else { return Ok(None) };
        let builds = reordered(builds, order);
        let records = store.coverage_records()?;
        let before = if records.is_empty() { Some(Vec::new()) } else { earlier.builds(store) };
        let Some(before) = before else { return Ok(None) };
        let before = before.iter().map(|(build, start)| (build.name.as_str(), *start));
        let coverage =
            CoverageTimeline::new(records, &before.chain(starts(&builds)).collect::<Vec<_>>());
        if coverage.fingerprint(earlier.count) != earlier.coverage_fingerprint {
            return Ok(None);
        }
        let index = BuildIndex {
            store,
            config,
            entries,
            level: validity.votes.for_live_orders(config.granularity),
            is_live: true,
            identities,
            environments: Environments::Joined,
            changes,
            coverage,
            builds,
            earlier,
        };
        if has_new_records {
            Self::save(&index, validity);
        }
        Ok(Some(index))
    }

    /// Whether no stored file of a recent job or code change has been lost or restored since this
    /// index was saved.
    fn has_same_files(&self, store: &Store) -> bool {
        self.changes.values().flat_map(|change| &change.file).all(|file| store.has_file(file))
            && !parallel::map(&self.entries, |entry| entry.has_same_files(store)).contains(&false)
    }

    /// Appends new jobs to this index. Returns `false` if they may change how other jobs are
    /// grouped or their tests named, in which case the index must be rebuilt.
    fn append_jobs(
        &mut self,
        jobs: Vec<JobRecord>,
        store: &Store,
        config: &Config,
    ) -> Result<bool, Error> {
        let Some(templates) = self.templates_for(&jobs) else { return Ok(false) };
        let level = &self.validity.votes.for_live_orders(config.granularity);
        let read = |(record, template): (JobRecord, &JobEntry)| {
            let summary = JobSummary::read(store, &record, level)?;
            let version = JobVersion::of(&record, store, level);
            Ok(template.entry_for(record, summary, version))
        };
        let new = parallel::try_map::<_, _, Error>(jobs.into_iter().zip(templates), read)?;
        let group = |job: &JobEntry| (job.record.build.name.clone(), job.variant.clone());
        let changed: HashSet<_> = new.iter().map(group).collect();
        let new_keys: HashSet<_> = new.iter().map(|job| job.record.key()).collect();
        self.validity.append_limit -= new.len();
        let votes = &mut self.validity.votes;
        new.iter().filter(|job| job.is_used()).for_each(|job| votes.add(&job.summary.votes));
        if votes.for_live_orders(config.granularity) != *level {
            return Ok(false);
        }
        self.entries.extend(new);
        // This is the order that `classify` gives.
        self.entries.sort_by_cached_key(|job| {
            (job.record.build.name.clone(), job.stored_build.clone(), job.record.key())
        });
        let used = self.entries.iter().filter(|job| job.is_used());
        let after: Vec<_> = used.filter(|job| changed.contains(&group(job))).collect();
        let mut before = after.clone();
        before.retain(|job| !new_keys.contains(&job.record.key()));
        Ok(self.identities.is_unchanged_by(&before, &after, store, level)?)
    }

    /// Finds, for each new job, a recent job with the same name, workflow and shard, whose variant
    /// (build configuration) it can copy. Returns `None` if a new job has no such match, or may
    /// change how another job is indexed.
    fn templates_for(&self, jobs: &[JobRecord]) -> Option<Vec<&JobEntry>> {
        let records = || self.entries.iter().map(|entry| &entry.record);
        let mut ids: HashSet<_> = records().map(|job| (&job.build.name, &job.id)).collect();
        let harvested: HashSet<_> =
            records().filter(|job| job.recording.is_none()).flat_map(match_keys).collect();
        let template = |job: &'_ JobRecord| {
            let mut keys = job.build.commit.iter().chain([&job.build.name]);
            let is_apart =
                keys.all(|key| !self.earlier.may_contain(key) && !harvested.contains(&**key));
            self.entries.iter().rev().find(|entry| entry.is_template_for(job)).filter(|_| is_apart)
        };
        let are_new = jobs.iter().all(|job| ids.insert((&job.build.name, &job.id)));
        (are_new && jobs.len() <= self.validity.append_limit)
            .then(|| jobs.iter().map(template).collect())?
    }

    /// Appends new records of builds' code changes to this index. Returns `false`, and the index
    /// must then be rebuilt, if a record may be of a build that is not loaded, lacks its file, or
    /// has the same precedence as a different record of its build.
    fn append_changes(&mut self, changes: Vec<ChangeRecord>, store: &Store) -> bool {
        for change in changes {
            let known = self.changes.get(&change.build);
            if self.earlier.may_contain(&change.build)
                || known.is_some_and(|known| known.conflicts_with(&change))
                || change.file.iter().any(|file| !store.has_file(file))
            {
                return false;
            }
            change.merge_into(&mut self.changes);
        }
        true
    }

    /// Writes the recent builds of `index` to the cache. If it has too many builds loaded, the
    /// older ones are moved into the summary of earlier builds. A failure returns `None`, and only
    /// means that the whole store is indexed again next time.
    fn save(index: &BuildIndex<'_>, validity: Validity) -> Option<()> {
        let cache = live_cache(index.store);
        let loaded = index.builds.len();
        let cut = if loaded > 2 * RECENT_BUILDS { loaded - RECENT_BUILDS } else { 0 };
        let (leaving, staying) = index.builds.split_at(cut);
        let names: HashSet<_> = staying.iter().map(|build| &build.name).collect();
        let stays = |entry: &&JobEntry| cut == 0 || names.contains(&entry.record.build.name);
        let (entries, gone): (Vec<_>, Vec<_>) = index.entries.iter().partition(stays);
        let mut earlier = index.earlier.clone();
        if cut > 0 {
            earlier.order.extend(&starts(leaving));
            earlier.order.order_next(&starts(staying)).filter(|order| order.is_sorted())?;
            let keys: HashSet<_> = gone.iter().flat_map(|job| match_keys(&job.record)).collect();
            earlier.keys.add(keys);
            let mut list = earlier.builds(index.store)?;
            list.extend(leaving.iter().map(|build| (index.describe(build), build.start)));
            earlier.count = list.len();
            earlier.fingerprint = index.fingerprints().swap_remove(cut);
            earlier.coverage_fingerprint = index.coverage.fingerprint(earlier.count);
            cache.put(&earlier.fingerprint, &list).ok()?;
        }
        let mut changes = index.changes.clone();
        changes.retain(|build, _| names.contains(build) || !earlier.may_contain(build));
        let identities = index.identities.clone();
        let live = LiveIndex { validity, identities, earlier, entries, changes };
        cache.put(FILE_NAME, &live).ok()?;
        // The caller's index may still read its own list of earlier builds.
        let needed = [FILE_NAME, &live.earlier.fingerprint, &index.earlier.fingerprint];
        cache.retain(|name| needed.contains(&name));
        Some(())
    }
}

/// Hashes what a build index depends on besides the store's records: the configuration, and the
/// list of files that `store check` has reported lost.
fn settings(store: &Store, config: &Config) -> Result<String, Error> {
    Ok(digest(&(config, store.lost_files()?)))
}

/// Returns the name of a job's build and, unless the job came from `failfirst record`, its commit.
/// A new job with either may belong to the same build, or be a duplicate of this job.
fn match_keys(job: &JobRecord) -> impl Iterator<Item = &str> {
    let commit = job.build.commit.as_deref().filter(|_| job.recording.is_none());
    commit.into_iter().chain([job.build.name.as_str()])
}
