//! Chooses the recorded coverage that a build may use: that of an earlier build, and never its own
//! or a later one's.

use foldhash::HashMap;
use jiff::Timestamp;

use crate::source::git::{Commit, Repo};
use crate::store::{BuildRecord, CoverageRecord, StoredFile, digest};

/// The store's coverage records, each with the point in the history at which it became known.
#[derive(Default)]
pub struct CoverageTimeline {
    /// The records, in the order in which they became known.
    entries: Vec<TimelineEntry>,
}

struct TimelineEntry {
    record: CoverageRecord,
    /// How many of the history's builds had run when this coverage became available, counting the
    /// build that measured it.
    after: usize,
    /// Whether the build that measured this coverage is in the history.
    has_build: bool,
}

impl CoverageTimeline {
    /// Works out after which build each coverage record became available. `records` and `builds`
    /// must be oldest first, and `builds` has each build's name and start time.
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

    /// Whether the store has no coverage.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Returns a hash of all the coverage that was available once the first `builds` builds had
    /// run.
    pub(super) fn fingerprint(&self, builds: usize) -> String {
        let known = self.entries.iter().take_while(|entry| entry.after <= builds);
        digest(&known.map(|entry| (&entry.record, entry.after)).collect::<Vec<_>>())
    }

    /// Returns the coverage records that became available only later than the first `builds`
    /// builds.
    pub fn known_after(&self, builds: usize) -> impl Iterator<Item = &CoverageRecord> {
        self.entries.iter().filter(move |entry| entry.after > builds).map(|entry| &entry.record)
    }

    /// Whether any of the coverage was measured at a commit of this repository.
    pub fn is_of(&self, repo: &Repo) -> bool {
        self.entries.iter().rev().any(|entry| entry.commit(repo).is_some())
    }

    /// Returns the files of the last coverage that was recorded before `build`, preferring coverage
    /// of a run of all the tests. `earlier` is the number of builds before `build`. This is for
    /// when there is no git repository in which to look for an ancestor's coverage.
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

    /// Finds the coverage of commit `head` or of its nearest ancestor that has any, and returns
    /// that commit and the coverage files. Coverage of only some of the tests is used only if no
    /// ancestor has coverage of them all.
    ///
    /// `earlier` is the number of builds before `build`. Set `build.commit` only if the build
    /// itself may have measured coverage at that commit, so that its own coverage is skipped.
    pub fn of_nearest_ancestor(
        &self,
        (repo, head): (&Repo, Commit),
        build: &BuildRecord,
        earlier: usize,
    ) -> Option<(Commit, Vec<StoredFile>)> {
        let is_usable = |&TimelineEntry { record, after, has_build }: &&TimelineEntry| {
            let is_own =
                record.build.as_ref() == Some(&build.name) || record.commit == build.commit;
            if *has_build { *after <= earlier } else { !is_own }
        };
        [false, true].into_iter().find_map(|partial| {
            let usable = self.entries.iter().rev().filter(is_usable);
            let usable = usable.filter(|entry| entry.record.partial == partial);
            let usable: Vec<_> =
                usable.filter_map(|entry| Some((entry.commit(repo)?, entry))).collect();
            let commits = usable.iter().map(|&(commit, _)| commit).collect();
            let nearest = repo.nearest_ancestor_of_few(head, &commits)?;
            let there =
                usable.iter().filter(|(commit, _)| *commit == nearest).map(|&(_, entry)| entry);
            Some((nearest, there.clone().next()?.files_of_run(there)))
        })
    }
}

impl TimelineEntry {
    fn commit(&self, repo: &Repo) -> Option<Commit> {
        repo.find_by_id(self.record.commit.as_ref()?)
    }

    /// Returns the coverage files of the entries in `others` that have this entry's build and
    /// commit, such as those of other shards. If this entry has neither a build nor a commit,
    /// returns only its own file.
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
