//! The store's jobs, sorted into builds and variants.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use failfirst_engine::history::{Change, Unordered, earliest, place_builds};
use failfirst_engine::progress::Progress;
use failfirst_extractors::Totals;
use jiff::Timestamp;

use super::identity::Identities;
use super::recent::{Asker, Earlier};
use super::tagging::unsharded;
use super::weigh::{Entry, weigh};
use super::{Advice, Audit, Error, Memory, Reason, advice, environments};
use crate::common::config::Config;
use crate::store::{self, Bearing, BuildRecord, ChangeRecord, Finding, JobKey, Store, digest};

/// Builds are counted from the history's first, even where it leaves the earlier ones out.
pub struct Layout<'a> {
    pub(super) store: &'a Store,
    pub(super) config: &'a Config,
    pub(super) entries: Vec<Entry>,
    pub(super) identities: Identities,
    pub(super) environments: Environments,
    pub(super) changes: BTreeMap<String, ChangeRecord>,
    pub(super) memory: Memory,
    /// In order.
    pub(super) builds: Vec<Build>,
    pub(super) earlier: Earlier,
    /// How many more jobs that have precedents could not change any variant.
    pub(super) slack: usize,
}

/// What becomes of the environments in a job.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Environments {
    /// Each is a variant, as in a dataset.
    Split,
    /// They add up into the job's own variant, since one order is for the whole job.
    Joined,
}

#[derive(Default)]
pub(super) struct Build {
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
        Self::with(Environments::Split, store, config, progress)
    }

    pub(super) fn with(
        environments: Environments,
        store: &'a Store,
        config: &'a Config,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let (mut entries, slack) = weigh(store, config, progress)?;
        let mut identities = Identities::default();
        identities.add(
            &entries.iter().collect::<Vec<_>>(),
            environments,
            store,
            config.granularity,
        )?;
        if environments == Environments::Split {
            environments::split(&mut entries, &identities, &config.variants)?;
        }
        let builds = gather_builds(&entries);
        let (placed, unplaced) = place_builds(&starts(&builds));
        if let Some(&build) = unplaced.first() {
            return Err(Unordered { build: builds[build].name.clone() }.into());
        }
        let builds = reordered(builds, placed);
        let memory = Memory::new(store.coverage_records()?, &starts(&builds));
        let changes = store.changes()?;
        let earlier = Earlier::default();
        Ok(Self {
            store,
            config,
            entries,
            identities,
            environments,
            changes,
            memory,
            builds,
            earlier,
            slack,
        })
    }

    /// The same with none of the builds left out.
    pub fn whole(&self, progress: &dyn Progress) -> Result<Self, Error> {
        Self::with(self.environments, self.store, self.config, progress)
    }

    pub(super) fn audit(&self) -> Result<Audit, Error> {
        Ok(Audit::of(self.store, &self.entries, &self.changes, &self.config.variants)?)
    }

    pub fn build_count(&self) -> usize {
        self.first() + self.builds.len()
    }

    /// How many builds it leaves out.
    pub fn first(&self) -> usize {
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
        let used = HashSet::<_>::from_iter(all.iter().map(|&(name, _)| name));
        let staying = HashSet::<_>::from_iter(all[build..].iter().map(|&(name, _)| name));
        for run in by_build(&self.entries).filter(|run| !used.contains(&*run[0].record.build.name))
        {
            all.push((
                &run[0].record.build.name,
                run.iter().filter_map(|job| job.evidence.started_at).min(),
            ));
        }
        let placed = place_builds(&all).0.into_iter().map(|place| all[place].0);
        let idle =
            placed.take_while(|&name| name != next.name).filter(|name| !staying.contains(name));
        let mut names: Vec<_> = idle.collect();
        let listed = HashSet::<_>::from_iter(names.iter().copied());
        names.extend(
            all[..build].iter().map(|&(name, _)| name).filter(|name| !listed.contains(name)),
        );
        names
    }

    /// For each job that counts under another build than the store has it in, the name of that build.
    pub fn moved_jobs(&self) -> BTreeMap<JobKey, &str> {
        let moved = self.entries.iter().filter(|it| it.stored_build != it.record.build.name);
        let key = |it: &Entry| (it.stored_build.clone(), it.record.id.clone(), it.record.attempt);
        moved.map(|entry| (key(entry), entry.record.build.name.as_str())).collect()
    }

    pub fn variants(&self, builds: Range<usize>) -> BTreeSet<String> {
        self.held(builds).iter().flat_map(|build| build.jobs.keys().cloned()).collect()
    }

    pub(super) fn held(&self, Range { start, end }: Range<usize>) -> &[Build] {
        &self.builds[start - self.first()..end - self.first()]
    }

    /// Whether the builds that it holds are enough to tell this job's variant and place.
    pub(super) fn reaches(&self, Asker { build, name, workflow }: Asker<'_>) -> bool {
        self.known_variant(name, workflow).is_some()
            && build.is_none_or(|it| self.place_of(it).is_some())
    }

    pub fn change_of(&self, build: &str) -> Option<&ChangeRecord> {
        self.changes.get(build)
    }

    pub fn read_change(&self, build: &str) -> Result<Option<Change>, store::Error> {
        self.store.change(self.change_of(build).and_then(|record| record.file.as_ref()))
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The coverage of a build that has `earlier` ones before it: that which the repository showed
    /// or, if none was at hand, the last that was recorded.
    pub fn bearing(&self, build: &str, earlier: usize) -> Option<Bearing> {
        match self.change_of(build) {
            Some(ChangeRecord {
                finding: Finding::Repository | Finding::Checkout,
                coverage,
                ..
            }) => {
                let is_held = |its: &Bearing| its.named_files().all(|file| self.store.holds(file));
                coverage.clone().filter(is_held)
            }
            _ => Some(Bearing { files: self.memory.latest(build, earlier)?, carried: None }),
        }
    }

    /// Takes in a change that was stored since it was made.
    pub fn note_change(&mut self, record: ChangeRecord) {
        self.changes.insert(record.build.clone(), record);
    }

    /// One that is not in the store begins now.
    pub fn start_of(&self, build: &str) -> Option<Timestamp> {
        let stored = self.builds.iter().find(|stored| stored.name == build);
        stored.map_or_else(|| Some(Timestamp::now()), |stored| stored.start)
    }

    /// How many builds come before this one. One that is not in the store begins now.
    pub fn builds_before(&self, name: &str) -> usize {
        self.first() + self.place_of(name).unwrap_or(self.builds.len())
    }

    /// Among the builds that it holds.
    fn place_of(&self, name: &str) -> Option<usize> {
        self.builds.iter().position(|build| build.name == name).or_else(|| {
            let mut all = starts(&self.builds);
            let new = self.builds.len();
            all.push((name, Some(Timestamp::now())));
            let placed = match self.first() {
                0 => Some(place_builds(&all).0).filter(|placed| placed.len() == all.len()),
                _ => {
                    self.earlier.sequence.order_next(&all).filter(|_| !self.earlier.may_have(name))
                }
            };
            placed?.iter().position(|&place| place == new)
        })
    }

    /// About how many results a build has.
    pub fn size(&self, build: usize) -> u64 {
        let parts = self.builds[build - self.first()].distinct_jobs();
        parts.map(|part| self.entries[part].evidence.totals.tests).sum()
    }

    /// For each count of builds from [`Layout::first`], a name that differs whenever their history does.
    pub fn stamps(&self) -> Vec<String> {
        let mut stamps = vec![self.earlier.stamp.clone()];
        let identities = digest(&self.identities);
        for (build, earlier) in self.builds.iter().zip(self.first()..) {
            let parts = build.distinct_jobs().map(|part| {
                let entry @ Entry { stamp, tag, .. } = &self.entries[part];
                let variants: Vec<_> = entry.variants().collect();
                (stamp, variants, &tag.name, &tag.shard, entry.is_used())
            });
            let change = self.change_of(&build.name).and_then(|record| record.file.as_ref());
            let coverage = self.bearing(&build.name, earlier);
            let jobs: Vec<_> = parts.collect();
            stamps.push(digest(&(stamps.last(), &identities, &build.name, jobs, change, coverage)));
        }
        stamps
    }

    /// The variant of the latest job with this name or of another shard of it, or else what the
    /// rules make of the name.
    pub fn variant_of(&self, name: &str, workflow: Option<&str>) -> Result<String, Error> {
        Ok(match self.known_variant(name, workflow) {
            Some(variant) => variant.clone(),
            None => {
                let masked = crate::common::secrets::mask(name);
                self.config.variants.apply(&masked)?.unwrap_or(&masked).to_owned()
            }
        })
    }

    pub(super) fn known_variant(&self, name: &str, workflow: Option<&str>) -> Option<&String> {
        let stems = unsharded(name);
        let is_alike = |&part: &usize| {
            let Entry { record, tag, .. } = &self.entries[part];
            let own = record.name.as_deref().unwrap_or(&tag.name);
            let is_sibling = || unsharded(own).iter().any(|stem| stems.contains(stem));
            (own == name || !stems.is_empty() && tag.shard.is_some() && is_sibling())
                && record.workflow.as_deref().zip(workflow).is_none_or(|(one, other)| one == other)
        };
        let mut latest = self.builds.iter().rev().flat_map(|build| &build.jobs);
        Some(latest.find(|(variant, parts)| *variant == name || parts.iter().any(is_alike))?.0)
    }

    pub fn fate(&self, key: &JobKey) -> Option<Outcome<'_>> {
        let entry = self.entries.iter().find(|entry| entry.record.key() == *key)?;
        Some(match entry.evidence.set_aside {
            Some(reason) => Err((reason, advice::advise(std::slice::from_ref(entry)))),
            None => Ok((entry.variant.as_deref()?, entry.evidence.totals)),
        })
    }

    pub(super) fn describe(&self, build: &Build) -> BuildRecord {
        let named = BuildRecord { name: build.name.clone(), ..BuildRecord::default() };
        build.jobs.values().flatten().fold(named, |known, &part| {
            let record = &self.entries[part].record;
            let started_at = earliest(known.started_at, record.build.started_at);
            BuildRecord { started_at, ..known.or(record.build.clone()) }
        })
    }
}

impl Build {
    /// A job with several environments is in several variants, and comes once here.
    fn distinct_jobs(&self) -> impl Iterator<Item = usize> {
        self.jobs.values().flatten().copied().collect::<BTreeSet<_>>().into_iter()
    }
}

/// A job's variant and totals or, if it is set aside, the reason and how to mend that.
type Outcome<'a> = Result<(&'a str, Totals), (Reason, Vec<Advice>)>;

fn by_build(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|one, next| one.record.build.name == next.record.build.name)
}

/// Those that have a job that is used, by name.
pub(super) fn gather_builds(entries: &[Entry]) -> Vec<Build> {
    let mut builds = Vec::new();
    let mut places = 0..;
    for run in by_build(entries) {
        let mut build = Build { name: run[0].record.build.name.clone(), ..Build::default() };
        for (entry, place) in run.iter().zip(&mut places) {
            for variant in entry.variants() {
                build.jobs.entry(variant.clone()).or_default().push(place);
            }
        }
        build.jobs.retain(|_, parts| parts.iter().any(|&part| entries[part].is_used()));
        let parts = build.jobs.values().flatten().map(|&part| &entries[part]);
        let starts = parts.flat_map(|part| [part.record.build.started_at, part.start()]);
        build.start = starts.flatten().min();
        builds.extend(Some(build).filter(|build| !build.jobs.is_empty()));
    }
    builds
}

pub(super) fn reordered(mut builds: Vec<Build>, order: Vec<usize>) -> Vec<Build> {
    order.into_iter().map(|place| std::mem::take(&mut builds[place])).collect()
}

pub(super) fn starts(builds: &[Build]) -> Vec<(&str, Option<Timestamp>)> {
    builds.iter().map(|build| (build.name.as_str(), build.start)).collect()
}
