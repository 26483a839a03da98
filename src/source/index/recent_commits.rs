//! The paths that recent commits changed, each read from git only once.

use foldhash::HashMap;

use super::object_key;
use super::terms::{self, Term};
use crate::source::git::{Commit, Repo};

/// How many of a commit's latest ancestors are read.
const RECENT_COMMITS: usize = 300;
/// The most files that a commit may change and still show that they belong together.
const LARGEST_COMMIT: usize = 30;

/// The [terms](terms::identifier) of the paths that each commit changed.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(super) struct RecentCommits(HashMap<u64, Vec<Term>>);

impl RecentCommits {
    /// Returns the paths of `commit` and of each of its latest ancestors, and forgets other commits
    /// once there are many. A merge or a large commit has no paths.
    pub(super) fn read(&mut self, repo: &Repo, commit: Commit) -> Vec<Vec<Term>> {
        let read = |commit: Commit| {
            let key = object_key(commit);
            let paths = || {
                Some(
                    repo.paths_changed_by(commit, LARGEST_COMMIT)?
                        .iter()
                        .map(|path| terms::identifier(path))
                        .collect(),
                )
            };
            Some((key, self.0.get(&key).cloned().or_else(paths)?))
        };
        let recent: Vec<_> = repo
            .ancestors(commit)
            .into_iter()
            .flatten()
            .take(RECENT_COMMITS)
            .filter_map(read)
            .collect();
        if self.0.len() > 2 * RECENT_COMMITS {
            self.0.clear();
        }
        self.0.extend(recent.iter().cloned());
        recent.into_iter().map(|(_, paths)| paths).collect()
    }
}
