//! Walks a commit's ancestors, and lists its files.

use foldhash::HashSet;
use git2::{ObjectType, Sort, TreeWalkMode, TreeWalkResult};

use super::{Commit, Repo, Result};

/// The most seconds by which a commit is assumed to be dated before its parent, because of a wrong
/// clock. A search of ancestors goes this far past the oldest date that it is looking for.
const CLOCK_ERROR_SECONDS: i64 = 30 * 86_400;

/// A commit with exactly one parent, so that it has a change of its own.
pub struct NonMergeCommit {
    pub commit: Commit,
    pub parent: Commit,
    /// The first line of the commit's message.
    pub subject: String,
}

impl Repo {
    /// Returns the newest of `head` and its ancestors that is in `commits`.
    pub fn nearest_ancestor(&self, head: Commit, commits: &HashSet<Commit>) -> Option<Commit> {
        self.ancestors(head).filter(|_| !commits.is_empty())?.find(|id| commits.contains(id))
    }

    /// Returns the newest of `head` and its ancestors that is in `commits`. The search stops at
    /// ancestors that are well older than every commit in `commits`. It may look up the date of
    /// each of `commits`, so that set should be small.
    pub fn nearest_ancestor_of_few(
        &self,
        head: Commit,
        commits: &HashSet<Commit>,
    ) -> Option<Commit> {
        let time = |id: &Commit| Some(self.git.find_commit(*id).ok()?.time().seconds());
        let mut oldest = None;
        let mut is_recent_enough = |id: &Commit| {
            let oldest = *oldest.get_or_insert_with(|| commits.iter().filter_map(time).min());
            time(id).zip(oldest).is_some_and(|(time, oldest)| time + CLOCK_ERROR_SECONDS >= oldest)
        };
        let last = self.ancestors(head)?.find(|id| commits.contains(id) || !is_recent_enough(id));
        last.filter(|id| commits.contains(id))
    }

    /// Returns the commits that `head` has and `base` lacks, oldest first. Merges and root commits
    /// are left out.
    pub fn commits_between(&self, base: Commit, head: Commit) -> Result<Vec<NonMergeCommit>> {
        let read = || {
            let mut walk = self.git.revwalk()?;
            let mut steps = Vec::new();
            walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME | Sort::REVERSE)?;
            walk.push(head).and_then(|()| walk.hide(base))?;
            for commit in walk {
                let found = self.git.find_commit(commit?)?;
                if let [parent] = found.parent_ids().collect::<Vec<_>>()[..] {
                    let summary = found.summary_bytes().unwrap_or_default();
                    let subject = String::from_utf8_lossy(summary).into_owned();
                    steps.push(NonMergeCommit { commit: found.id(), parent, subject });
                }
            }
            Ok(steps)
        };
        read().map_err(|cause| self.error(cause))
    }

    /// Returns the paths of all the files in a commit.
    pub fn file_paths(&self, commit: Commit) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        let mut read = || {
            self.git.find_commit(commit)?.tree()?.walk(TreeWalkMode::PreOrder, |folder, entry| {
                if entry.kind() == Some(ObjectType::Blob) {
                    paths.push(format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes())));
                }
                TreeWalkResult::Ok
            })
        };
        read().map_err(|cause| self.error(cause))?;
        Ok(paths)
    }

    /// Returns `head` and its ancestors, newest first.
    pub fn ancestors(&self, head: Commit) -> Option<impl Iterator<Item = Commit>> {
        let mut walk = self.git.revwalk().ok()?;
        walk.push(head).ok()?;
        Some(walk.map_while(Result::ok))
    }
}
