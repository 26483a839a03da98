//! The commit that a build's change is measured from. Of other builds, only earlier ones have a say.

use foldhash::{HashMap, HashSet};

use super::{Commit, Repo};
use crate::store::BuildRecord;

/// Where the default branch may be, in the order to try.
const DEFAULT_BRANCHES: [&str; 6] =
    ["origin/HEAD", "origin/main", "origin/master", "main", "master", "HEAD"];

/// Is shown the builds in order. Any that is no pull request's counts as a push.
pub struct Bases<'a> {
    repo: &'a Repo,
    pushed: HashSet<Commit>,
    /// Those that are not looked up yet. Most bases are found without them.
    pending: Vec<String>,
    branches: HashMap<Option<String>, Branch>,
    /// The first parents from the tip of each branch that pull requests are aimed at.
    mainlines: HashMap<Option<String>, HashSet<Commit>>,
}

struct Branch {
    pushes: usize,
    last_commit: String,
}

impl<'a> Bases<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self {
            repo,
            pushed: Default::default(),
            pending: Default::default(),
            branches: Default::default(),
            mainlines: Default::default(),
        }
    }

    pub fn add(&mut self, build: &BuildRecord) {
        let Some(commit) = build.commit.as_ref().filter(|_| !build.is_pull_request()) else {
            return;
        };
        self.pending.push(commit.clone());
        let pushes = self.branches.get(&build.branch).map_or(0, |branch| branch.pushes) + 1;
        self.branches.insert(build.branch.clone(), Branch { pushes, last_commit: commit.clone() });
    }

    /// That of the next build, whose commit is `head`.
    pub fn find(&mut self, build: &BuildRecord, head: Commit) -> Option<Commit> {
        if build.is_pull_request() {
            self.merge_base(build, head)
        } else {
            self.built_ancestor(build, head)
        }
    }

    /// For a build that the repository lacks: the commit last pushed to its branch, or to its target.
    pub fn last_push(&self, build: &BuildRecord) -> Option<&str> {
        let busiest = || {
            let branches = self.branches.iter();
            Some(branches.max_by_key(|&(name, branch)| (branch.pushes, name))?.1)
        };
        let branch = match (build.is_pull_request(), &build.target_branch) {
            (true, Some(_)) => self.branches.get(&build.target_branch),
            (true, None) => busiest(),
            (false, _) => self.branches.get(&build.branch).or_else(busiest),
        };
        Some(&branch?.last_commit)
    }

    /// That of its own branch comes first: a merge brings in commits that were built on another.
    fn built_ancestor(&mut self, build: &BuildRecord, head: Commit) -> Option<Commit> {
        let Repo { git, .. } = self.repo;
        let last =
            self.branches.get(&build.branch).and_then(|own| self.repo.commit(&own.last_commit));
        let is_ancestor = |&last: &Commit| git.merge_base(head, last) == Ok(last);
        last.filter(is_ancestor).or_else(|| {
            self.pushed.extend(self.pending.drain(..).filter_map(|id| self.repo.commit(&id)));
            self.repo.nearest(head, &self.pushed)
        })
    }

    /// The target may since have merged the request, and git's merge base is then the request itself.
    /// But a merge puts none of the request's commits among the target's first parents.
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
            self.repo.nearest(head, &self.mainlines[target]).filter(|&base| base != head);
        // A fast-forward does put them there, and a merge the other way round takes the target's own
        // away. Then only the target's builds show where it stood.
        let last_push = self.last_push(build).and_then(|id| self.repo.commit(id));
        let by_builds = last_push.and_then(|last| git.merge_base(head, last).ok());
        let is_nearer = |&base: &Commit| {
            by_parents.is_none_or(|other| {
                target.is_some() && git.graph_descendant_of(base, other) == Ok(true)
            })
        };
        by_builds.filter(is_nearer).or(by_parents)
    }

    fn mainline(&self, branch: Option<&str>) -> Option<HashSet<Commit>> {
        let tip = match branch {
            Some(name) => ["refs/remotes/origin", "refs/heads"]
                .iter()
                .find_map(|place| self.repo.git.refname_to_id(&format!("{place}/{name}")).ok()),
            None => DEFAULT_BRANCHES.iter().find_map(|name| self.repo.named(name)),
        };
        let mut walk = self.repo.git.revwalk().ok()?;
        walk.push(tip?).and_then(|()| walk.simplify_first_parent()).ok()?;
        Some(walk.map_while(Result::ok).collect())
    }
}
