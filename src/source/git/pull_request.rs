//! Infers which commit of a pull request a build tested, when the service's merge of it is gone.
//!
//! A service keeps only a pull request's last commit, so its earlier ones are found by their dates.

use jiff::Timestamp;

use super::{Commit, Repo};
use crate::store::ChangeStatus;

/// The folders of GitHub's and GitLab's references to pull requests, in a mirror and in a checkout.
const FOLDERS: [&str; 4] =
    ["refs/pull", "refs/merge-requests", "refs/remotes/pull", "refs/remotes/origin/merge-requests"];

/// A pull request's last commit at some time, and now.
#[derive(Clone, Copy)]
pub(super) struct Heads {
    pub(super) then: Commit,
    pub(super) now: Commit,
}

impl Repo {
    /// Returns the last commit that pull request `number` had at `time`, judging by dates.
    pub fn pull_request_head(&self, number: u64, time: Timestamp) -> Option<Commit> {
        Some(self.pull_request_heads(number, time).ok()?.then)
    }

    /// Finds the last commit that pull request `number` had at `time`. This may be a commit of its
    /// target, if the pull request has none so old.
    pub(super) fn pull_request_heads(
        &self,
        number: u64,
        time: Timestamp,
    ) -> Result<Heads, ChangeStatus> {
        let in_folder = |folder| self.parse_reference(&format!("{folder}/{number}/head"));
        let now = FOLDERS.into_iter().find_map(in_folder).ok_or(ChangeStatus::NoPullRequestRef)?;
        let mut commit = self.git.find_commit(now).or(Err(ChangeStatus::NotInRepository))?;
        while commit.time().seconds() > time.as_second() {
            // A commit that is amended or rebased keeps its author's date. The build may have had
            // its earlier version.
            if commit.author().when().seconds() <= time.as_second() {
                return Err(ChangeStatus::Rewritten);
            }
            commit = commit.parent(0).or(Err(ChangeStatus::NotInRepository))?;
        }
        Ok(Heads { then: commit.id(), now })
    }

    /// Returns whether `base` and all that `head` adds to it were committed by `time`. A wrong
    /// clock can date a commit before its parent.
    pub(super) fn is_made_by(&self, base: Commit, head: Commit, time: Timestamp) -> bool {
        let is_early =
            |id| self.git.find_commit(id).map(|c| c.time().seconds() <= time.as_second());
        let check = || -> Result<bool, git2::Error> {
            let mut walk = self.git.revwalk()?;
            walk.push(head).and_then(|()| walk.hide(base))?;
            walk.try_fold(is_early(base)?, |all, id| Ok(all && is_early(id?)?))
        };
        check().unwrap_or(false)
    }
}
