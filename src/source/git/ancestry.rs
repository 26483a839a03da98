//! The commits behind a commit, and its files.

use foldhash::HashSet;
use git2::{ObjectType, Sort, TreeWalkMode, TreeWalkResult};

use super::{Commit, Error, Repo};

/// A commit may be dated before its parent, by a wrong clock, but hardly by more than this.
const CLOCK_ERROR_SECONDS: i64 = 30 * 86_400;

/// A commit that is no merge.
pub struct Step {
    pub commit: Commit,
    pub parent: Commit,
    /// The first line of its message.
    pub subject: String,
}

impl Repo {
    /// The newest of `head` and its ancestors that is among `commits`.
    pub fn nearest(&self, head: Commit, commits: &HashSet<Commit>) -> Option<Commit> {
        self.ancestors(head).filter(|_| !commits.is_empty())?.find(|id| commits.contains(id))
    }

    /// The same for a few commits, with no walk far past the oldest of them.
    pub fn nearest_of_few(&self, head: Commit, commits: &HashSet<Commit>) -> Option<Commit> {
        let time = |id: &Commit| Some(self.git.find_commit(*id).ok()?.time().seconds());
        let mut oldest = None;
        let mut is_in_reach = |id: &Commit| {
            let oldest = *oldest.get_or_insert_with(|| commits.iter().filter_map(time).min());
            time(id).zip(oldest).is_some_and(|(time, oldest)| time + CLOCK_ERROR_SECONDS >= oldest)
        };
        let last = self.ancestors(head)?.find(|id| commits.contains(id) || !is_in_reach(id));
        last.filter(|id| commits.contains(id))
    }

    /// The commits that `head` has and `base` lacks, oldest first.
    pub fn steps(&self, base: Commit, head: Commit) -> Result<Vec<Step>, Error> {
        let read = || {
            let mut walk = self.git.revwalk()?;
            let mut steps = Vec::new();
            walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME | Sort::REVERSE)?;
            walk.push(head).and_then(|()| walk.hide(base))?;
            for commit in walk {
                let found = self.git.find_commit(commit?)?;
                if let [parent] = found.parent_ids().collect::<Vec<_>>()[..] {
                    let subject =
                        String::from_utf8_lossy(found.summary_bytes().unwrap_or_default());
                    steps.push(Step { commit: found.id(), parent, subject: subject.into_owned() });
                }
            }
            Ok(steps)
        };
        read().map_err(|cause| self.failure(cause))
    }

    /// Those of a commit's files.
    pub fn paths(&self, commit: Commit) -> Result<Vec<String>, Error> {
        let mut paths = Vec::new();
        let mut read = || {
            self.git.find_commit(commit)?.tree()?.walk(TreeWalkMode::PreOrder, |folder, entry| {
                if entry.kind() == Some(ObjectType::Blob) {
                    paths.push(format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes())));
                }
                TreeWalkResult::Ok
            })
        };
        read().map_err(|cause| self.failure(cause))?;
        Ok(paths)
    }

    fn ancestors(&self, head: Commit) -> Option<impl Iterator<Item = Commit>> {
        let mut walk = self.git.revwalk().ok()?;
        walk.push(head).ok()?;
        Some(walk.map_while(Result::ok))
    }
}
