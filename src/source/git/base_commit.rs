//! Chooses the base commit that a build's change is measured from. The choice may depend on earlier
//! builds, but never on later ones.

use failfirst_extractors::PullRequestMerge;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::pull_request::Heads;
use super::{Commit, Repo};
use crate::store::{BuildRecord, ChangeStatus};

/// The references that may name the default branch, in the order to try them.
const DEFAULT_BRANCHES: [&str; 6] =
    ["origin/HEAD", "origin/main", "origin/master", "main", "master", "HEAD"];

/// Finds each build's base commit, which its code change is diffed against. It must be given the
/// builds oldest first. Any build that is not of a pull request counts as a push.
pub struct BaseFinder<'a> {
    repo: &'a Repo,
    /// The commits of earlier pushes.
    pushed: HashSet<Commit>,
    /// The commit ids of earlier pushes that have not yet been looked up in the repository and
    /// added to `pushed`. The lookup is put off, since most base commits are found without it.
    pending: Vec<String>,
    branches: HashMap<Option<String>, Branch>,
    /// For each branch that pull requests target, the chain of first parents from its tip.
    mainlines: HashMap<Option<String>, HashSet<Commit>>,
}

struct Branch {
    pushes: usize,
    last_commit: String,
}

impl Repo {
    /// Guesses the base of a checkout that no earlier build says anything about. It is where `HEAD`
    /// left the default branch. On that branch it is `HEAD` if the change `is_uncommitted`, and else
    /// the commit before it.
    pub fn guess_base(&self, is_uncommitted: bool) -> Option<Commit> {
        let head = self.head().ok()?;
        let default_branch = DEFAULT_BRANCHES.iter().find_map(|name| self.parse_reference(name))?;
        let fork = self.git.merge_base(head, default_branch).ok().filter(|&fork| fork != head);
        fork.or(is_uncommitted.then_some(head)).or_else(|| self.parse_reference("HEAD^"))
    }
}

impl<'a> BaseFinder<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        let (pushed, pending, branches, mainlines) = Default::default();
        Self { repo, pushed, pending, branches, mainlines }
    }

    /// Records a build, so that its commit can be the base of later ones.
    pub fn add(&mut self, build: &BuildRecord) {
        let Some(commit) = build.commit.as_ref().filter(|_| !build.is_pull_request()) else {
            return;
        };
        self.pending.push(commit.clone());
        let pushes = self.branches.get(&build.branch).map_or(0, |branch| branch.pushes) + 1;
        self.branches.insert(build.branch.clone(), Branch { pushes, last_commit: commit.clone() });
    }

    /// Returns the commit to diff `build` against, given that its own commit is `head`: the merge
    /// base for a pull request and, for a push, the nearest ancestor that an earlier push built.
    pub fn find(&mut self, build: &BuildRecord, head: Commit) -> Option<Commit> {
        match build.is_pull_request() {
            true => self.merge_base(build, head),
            false => self.built_ancestor(build, head),
        }
    }

    /// Returns the base and the last commit of the pull request in a service's merge, if the log
    /// names that commit and the repository has it.
    pub fn of_merge(
        &mut self,
        build: &BuildRecord,
        merge: &PullRequestMerge,
    ) -> Option<(Commit, Commit)> {
        let head = self.repo.find_by_id(merge.head.as_ref()?)?;
        let base = match merge.target.as_ref().and_then(|id| self.repo.find_by_id(id)) {
            Some(target) => self.repo.git.merge_base(head, target).ok(),
            None => self.merge_base(build, head),
        };
        Some((base?, head))
    }

    /// Infers the base and the last commit that pull request `number` had when `build` started.
    /// No commit from the one to the other is dated after `start`.
    pub fn infer(
        &mut self,
        build: &BuildRecord,
        number: u64,
        start: Timestamp,
    ) -> Result<(Commit, Commit), ChangeStatus> {
        let Heads { then, now } = self.repo.pull_request_heads(number, start)?;
        let base = self.merge_base(build, then);
        // If all of the request's commits were replaced, the search by date ends in its target.
        let mainline = &self.mainlines.get(&build.target_branch);
        let is_on_target = |commit| mainline.is_some_and(|mainline| mainline.contains(commit));
        if base == Some(then) || is_on_target(&then) && !is_on_target(&now) {
            return Err(ChangeStatus::Rewritten);
        }
        let base = base.ok_or(ChangeStatus::NoBase)?;
        self.repo
            .is_made_by(base, then, start)
            .then_some((base, then))
            .ok_or(ChangeStatus::Rewritten)
    }

    /// Returns the commit last pushed to a build's branch or, for a pull request, to its target.
    /// This is the base of a build whose commit the repository lacks. A new branch or an unknown
    /// target uses the branch with the most pushes.
    pub fn last_push(&self, build: &BuildRecord) -> Option<&str> {
        let by_pushes = |&(name, branch): &(_, &Branch)| (branch.pushes, name);
        let busiest = || Some(self.branches.iter().max_by_key(by_pushes)?.1);
        let branch = match (build.is_pull_request(), &build.target_branch) {
            (true, Some(_)) => self.branches.get(&build.target_branch),
            (true, None) => busiest(),
            (false, _) => self.branches.get(&build.branch).or_else(busiest),
        };
        Some(&branch?.last_commit)
    }

    /// Returns the nearest ancestor of `head` that an earlier push built. The last push to the same
    /// branch is preferred, since a merge brings in commits that were built on other branches.
    fn built_ancestor(&mut self, build: &BuildRecord, head: Commit) -> Option<Commit> {
        let Repo { git, .. } = self.repo;
        let last =
            self.branches.get(&build.branch).and_then(|own| self.repo.find_by_id(&own.last_commit));
        let is_ancestor = |&last: &Commit| git.merge_base(head, last) == Ok(last);
        last.filter(is_ancestor).or_else(|| {
            self.pushed.extend(self.pending.drain(..).filter_map(|id| self.repo.find_by_id(&id)));
            self.repo.nearest_ancestor(head, &self.pushed)
        })
    }

    /// Returns the commit at which a pull request diverged from its target.
    ///
    /// If the target has since merged the request, git's merge base is the request itself. So this
    /// searches the target's first parents, among which a merge puts none of the request's commits.
    fn merge_base(&mut self, build: &BuildRecord, head: Commit) -> Option<Commit> {
        let Repo { git, .. } = self.repo;
        // A job may have checked out the service's own merge of the request into its target.
        let parents: Vec<_> = git.find_commit(head).ok()?.parent_ids().collect();
        if let [target, own] = parents[..]
            && build.commit == Some(own.to_string())
        {
            return Some(target);
        }
        let target = &build.target_branch;
        if !self.mainlines.contains_key(target) {
            let mainline = self.mainline(target.as_deref()).unwrap_or_default();
            self.mainlines.insert(target.clone(), mainline);
        }
        let by_parents =
            self.repo.nearest_ancestor(head, &self.mainlines[target]).filter(|&base| base != head);
        // A fast-forward does put the request's commits among the first parents, and a merge in the
        // other direction removes the target's own. Then only the target's builds show where it
        // was.
        let last_push = self.last_push(build).and_then(|id| self.repo.find_by_id(id));
        let by_builds = last_push.and_then(|last| git.merge_base(head, last).ok());
        let is_nearer = |&base: &Commit| {
            by_parents.is_none_or(|other| {
                target.is_some() && git.graph_descendant_of(base, other) == Ok(true)
            })
        };
        by_builds.filter(is_nearer).or(by_parents)
    }

    /// Returns the chain of first parents from the tip of `branch`, or of the default branch.
    fn mainline(&self, branch: Option<&str>) -> Option<HashSet<Commit>> {
        let tip_in = |prefix, name| self.repo.git.refname_to_id(&format!("{prefix}/{name}")).ok();
        let tip = match branch {
            Some(name) => {
                tip_in("refs/remotes/origin", name).or_else(|| tip_in("refs/heads", name))
            }
            None => DEFAULT_BRANCHES.iter().find_map(|name| self.repo.parse_reference(name)),
        };
        let mut walk = self.repo.git.revwalk().ok()?;
        walk.push(tip?).and_then(|()| walk.simplify_first_parent()).ok()?;
        Some(walk.map_while(Result::ok).collect())
    }
}
