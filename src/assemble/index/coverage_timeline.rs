//! Coverage memory: which recorded coverage a build may go by. Never its own, nor a later build's.

use foldhash::HashMap;
use jiff::Timestamp;

use crate::source::git::{Commit, Repo};
use crate::store::{BuildRecord, CoverageRecord, StoredFile, digest};

#[derive(Default)]
pub struct CoverageTimeline {
    /// In the order in which they became known.
    entries: Vec<TimelineEntry>,
}

struct TimelineEntry {
    record: CoverageRecord,
    /// It was known after so many builds.
    after: usize,
    /// Whether its build is one of the history's.
    has_build: bool,
}

impl CoverageTimeline {
    /// `records` are oldest first, and `builds` has each build's name and start, in order.
    pub(super) fn new(records: Vec<CoverageRecord>, builds: &[(&str, Option<Timestamp>)]) -> Self {
        let names = builds.iter().map(|&(name, _)| name).filter(|_| !records.is_empty());
        let positions: HashMap<_, _> = names.zip(1..).collect();
        let entry = |record: CoverageRecord| {
            let own = record.build.as_deref().and_then(|name| positions.get(name).copied());
            let earlier =
                || builds.iter().rposition(|&(_, start)| start < Some(record.recorded_at));
            let after = own.unwrap_or_else(|| earlier().map_or(0, |last| last + 1));
            TimelineEntry { after, has_build: own.is_some(), record }
        };
        let mut entries: Vec<_> = records.into_iter().map(entry).collect();
        entries.sort_by_key(|entry| entry.after);
        Self { entries }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Differs whenever what was known after so many builds does.
    pub(super) fn fingerprint(&self, builds: usize) -> String {
        let known = self.entries.iter().take_while(|entry| entry.after <= builds);
        digest(&known.map(|entry| (&entry.record, entry.after)).collect::<Vec<_>>())
    }

    /// What became known only after more builds than these.
    pub fn known_after(&self, builds: usize) -> impl Iterator<Item = &CoverageRecord> {
        self.entries.iter().filter(move |entry| entry.after > builds).map(|entry| &entry.record)
    }

    /// Whether some of it is of this repository.
    pub fn is_of(&self, repo: &Repo) -> bool {
        self.entries.iter().rev().any(|entry| entry.commit(repo).is_some())
    }

    /// With no repository to tell ancestors by: the last before a build that has `earlier` ones.
    pub fn latest(&self, build: &str, earlier: usize) -> Option<Vec<StoredFile>> {
        let known = &self.entries[..self.entries.partition_point(|entry| entry.after <= earlier)];
        let others =
            known.iter().rev().filter(|entry| entry.record.build.as_deref() != Some(build));
        let mut whole = others.clone().skip_while(|entry| entry.record.partial).peekable();
        Some(match whole.peek().copied() {
            Some(last) => last.files_of_run(whole.take_while(|entry| entry.after == last.after)),
            None => others.clone().next()?.files_of_run(others),
        })
    }

    /// That of `head` or its nearest ancestor with any. Coverage of some tests comes after any of all.
    /// `build` has a commit only if its own run could be the one that was measured there.
    pub fn inherited(
        &self,
        (repo, head): (&Repo, Commit),
        build: &BuildRecord,
        earlier: usize,
    ) -> Option<(Commit, Vec<StoredFile>)> {
        let is_usable =
            |&TimelineEntry { record, after, has_build }: &&TimelineEntry| match has_build {
                true => *after <= earlier,
                false => {
                    record.build.as_ref() != Some(&build.name) && record.commit != build.commit
                }
            };
        [false, true].into_iter().find_map(|partial| {
            let usable = self.entries.iter().rev().filter(is_usable);
            let usable = usable.filter(|entry| entry.record.partial == partial);
            let usable: Vec<_> =
                usable.filter_map(|entry| Some((entry.commit(repo)?, entry))).collect();
            let commits = usable.iter().map(|&(commit, _)| commit).collect();
            let nearest = repo.nearest_of_few(head, &commits)?;
            let there =
                usable.iter().filter(|(commit, _)| *commit == nearest).map(|&(_, entry)| entry);
            Some((nearest, there.clone().next()?.files_of_run(there)))
        })
    }
}

impl TimelineEntry {
    fn commit(&self, repo: &Repo) -> Option<Commit> {
        repo.commit(self.record.commit.as_ref()?)
    }

    /// Its file, and those of the other shards and variants of its build and commit.
    fn files_of_run<'a>(&self, others: impl Iterator<Item = &'a Self>) -> Vec<StoredFile> {
        let CoverageRecord { commit, build, file, .. } = &self.record;
        if commit.is_none() && build.is_none() {
            return vec![file.clone()];
        }
        let siblings = others.map(|other| &other.record);
        let siblings = siblings.filter(|other| (&other.commit, &other.build) == (commit, build));
        siblings.map(|record| record.file.clone()).collect()
    }
}
