//! Finds each harvested build's code change, in the repository or else by asking the CI service. The
//! last resort, for a pull request, is to infer its commits from their dates.

use std::collections::HashMap;

use failfirst_engine::history::Change;
use failfirst_engine::progress::Progress;
use rayon::prelude::*;

use crate::assemble::{BuildIndex, TestedMerge};
use crate::error::Error;
use crate::harvest::Source;
use crate::harvest::service::{ComparisonRequest, ComparisonResult, fetch_changes};
use crate::source::git::{BaseFinder, Commit, Repo};
use crate::store::{self, BuildRecord, ChangeRecord, ChangeStatus, CoverageReference, Store};

/// Finds and stores the code change (diff) of each build that lacks one, and links builds to any
/// recorded coverage.
pub(super) fn find_changes(
    index: &BuildIndex<'_>,
    repo: &Repo,
    source: &Source,
    progress: &dyn Progress,
) -> Result<(), Error> {
    let store = index.store();
    ChangeFinder { store, index, progress }.run(repo, source)?;
    if !index.coverage_timeline().is_empty() {
        link_coverage(store, &index.full_index(progress)?, repo, progress)?;
    }
    Ok(())
}

/// Links each build whose code change is known to the coverage recorded at the nearest ancestor
/// commit that has some. A link that `record` made in the job's own checkout is kept.
fn link_coverage(
    store: &Store,
    index: &BuildIndex<'_>,
    repo: &Repo,
    progress: &dyn Progress,
) -> Result<(), Error> {
    progress.begin("Coverage", index.build_count());
    for (earlier, (build, merge)) in index.builds().zip(index.tested_merges()).enumerate() {
        progress.step();
        let new_link = || {
            let stored = index.change_of(&build.name)?;
            let base = repo.find_by_id(stored.base.as_ref()?)?;
            let head = named_head(repo, &build, merge.as_ref())?;
            let (measured, files) =
                index.coverage_timeline().of_nearest_ancestor((repo, head), &build, earlier)?;
            let is_kept = |old: &CoverageReference| {
                old.files == files || stored.finding == ChangeStatus::Checkout
            };
            if stored.coverage.as_ref().is_some_and(is_kept) {
                return None;
            }
            let tree = &repo.tree_of(head).ok()?;
            let change = repo.change(base, tree).ok()?;
            Some((stored, files, repo.map_change(&change, measured, tree).ok()?))
        };
        if let Some((stored, files, mapped_change)) = new_link() {
            store.update_coverage_reference(stored, files, &mapped_change)?;
        }
    }
    Ok(())
}

/// Returns the first that the repository has of a build's commit and the head of its tested merge.
pub(super) fn named_head(
    repo: &Repo,
    build: &BuildRecord,
    merge: Option<&TestedMerge<'_>>,
) -> Option<Commit> {
    let merged = merge.and_then(|merge| merge.commits.head.as_ref());
    build.commit.iter().chain(merged).find_map(|id| repo.find_by_id(id))
}

/// Finds builds' code changes (diffs), and stores each change or the reason that it is unknown.
struct ChangeFinder<'a> {
    store: &'a Store,
    index: &'a BuildIndex<'a>,
    progress: &'a dyn Progress,
}

/// A build whose code change (diff) has yet to be found.
struct PendingBuild<'a> {
    build: &'a BuildRecord,
    /// The build's base commit and its own commit, or the reason that the repository lacks them.
    commits: Result<(Commit, Commit), ChangeStatus>,
    /// The base and last commit that are inferred for a pull request, if `commits` has none.
    inferred: Option<(Commit, Commit)>,
    /// The commit last pushed to the build's branch, or to its pull request's target. The CI
    /// service can be asked to diff the build against it.
    last_push: Option<String>,
}

/// Why the repository cannot give a build's code change, and what can be inferred of it.
struct Unresolved {
    reason: ChangeStatus,
    inferred: Option<Change>,
}

impl ChangeFinder<'_> {
    /// Finds each build's code change by diffing its commits in the repository, and then asks the
    /// CI service, if any, for the changes that the repository could not give.
    fn run(&self, repo: &Repo, source: &Source) -> Result<(), Error> {
        let builds: Vec<_> = self.index.builds().collect();
        let mut bases = BaseFinder::new(repo);
        let mut pending = Vec::new();
        for (build, merge) in builds.iter().zip(self.index.tested_merges()) {
            pending.extend(self.pending(build, merge, repo, &mut bases));
            bases.add(build);
        }
        self.progress.begin("Diffing", pending.len());
        let path = repo.path();
        // A repository cannot be shared between threads, so each opens its own.
        let failures = pending
            .par_iter()
            .map_init(|| Repo::open(path).ok(), |repo, pending| self.diff(pending, repo.as_ref()));
        let failures = failures.collect::<Result<Vec<_>, _>>()?;

        let service = if let Source::Service(service) = source { Some(&**service) } else { None };
        let rechecks = service.is_some_and(|service| service.options.recheck);
        let mut requests = Vec::new();
        let mut asked = HashMap::new();
        for (pending, failure) in pending.iter().zip(failures) {
            let Some(failure) = failure else { continue };
            let stored = self.stored(pending.build).map(|stored| stored.finding);
            let refusal =
                stored.filter(|s| matches!(s, ChangeStatus::Gone | ChangeStatus::TooLarge));
            let is_asked = match stored {
                Some(status) if status.is_approximate() => rechecks,
                Some(status) if status.is_known() => false,
                _ => rechecks || refusal.is_none(),
            };
            match pending.request().filter(|_| service.is_some() && is_asked) {
                Some(request) => {
                    asked.insert(&pending.build.name, failure);
                    requests.push(request);
                }
                None => self.save_inferred(
                    pending.build,
                    failure.inferred.as_ref(),
                    refusal.unwrap_or(failure.reason),
                )?,
            }
        }
        let Some(service) = service else { return Ok(()) };
        let save = |request: &ComparisonRequest<'_>, reply| {
            Ok(self.save_reply(request.build, reply, &asked[&request.build.name])?)
        };
        Ok(fetch_changes(service, &requests, self.progress, save)?)
    }

    /// Stores the CI service's reply to a request for a build's code change.
    fn save_reply(
        &self,
        build: &BuildRecord,
        reply: ComparisonResult,
        Unresolved { reason, inferred }: &Unresolved,
    ) -> Result<(), store::Error> {
        let reason = match reply {
            // Once a pull request is merged, it shows no difference from its target branch.
            Ok(change) if build.is_pull_request() && change.files.is_empty() => {
                ChangeStatus::NoBase
            }
            Ok(change) => return self.save(build, ChangeStatus::Service, Some(&change)),
            Err(ChangeStatus::NotFetched) => {
                return self.save(build, ChangeStatus::NotFetched, None);
            }
            // No service could be asked, so the repository's own reason says more.
            Err(ChangeStatus::NotInRepository) => *reason,
            Err(refusal) => refusal,
        };
        self.save_inferred(build, inferred.as_ref(), reason)
    }

    /// Stores a build's inferred change or, if it has none, the reason that its change is unknown.
    fn save_inferred(
        &self,
        build: &BuildRecord,
        change: Option<&Change>,
        reason: ChangeStatus,
    ) -> Result<(), store::Error> {
        self.save(build, change.map_or(reason, |_| ChangeStatus::Inferred), change)
    }

    /// Returns the commits to diff for a build, or `None` if its code change is already stored. A
    /// push is diffed again if its base commit has changed, as when earlier builds have been
    /// harvested since. An approximate change is replaced once the build's own commits are found.
    fn pending<'b>(
        &self,
        build: &'b BuildRecord,
        merge: Option<TestedMerge<'_>>,
        repo: &Repo,
        bases: &mut BaseFinder<'_>,
    ) -> Option<PendingBuild<'b>> {
        let stored = self.stored(build).filter(|stored| stored.file.is_some());
        let known = stored.filter(|stored| !stored.finding.is_approximate());
        if known.is_some_and(|old| old.finding == ChangeStatus::Checkout || build.is_pull_request())
        {
            return None;
        }
        let id = build.commit.as_deref().ok_or(ChangeStatus::NoCommit);
        let head = id.and_then(|id| repo.find_by_id(id).ok_or(ChangeStatus::NotInRepository));
        let mut commits =
            head.and_then(|head| Ok((bases.find(build, head).ok_or(ChangeStatus::NoBase)?, head)));
        let mut inferred = None;
        if let (Err(reason), Some(TestedMerge { commits: merge, started_at })) = (commits, merge) {
            commits = bases.of_merge(build, merge).ok_or(reason);
            // If the log names a commit and that is gone, any other would be wrong.
            let is_unnamed = head.is_err() && merge.head.is_none() && stored.is_none();
            if let Some((number, start)) = build.pull_request.zip(started_at).filter(|_| is_unnamed)
            {
                let found = bases.infer(build, number, start);
                inferred = found.ok();
                commits = Err(found.err().unwrap_or(reason));
            }
        }
        let has_new_base = |known: &ChangeRecord| {
            commits.is_ok_and(|(base, _)| known.base != Some(base.to_string()))
        };
        let last_push = bases.last_push(build).map(str::to_owned);
        known.is_none_or(has_new_base).then_some(PendingBuild {
            build,
            commits,
            inferred,
            last_push,
        })
    }

    /// Diffs a build and stores its change, unless the repository cannot give it.
    fn diff(
        &self,
        pending: &PendingBuild<'_>,
        repo: Option<&Repo>,
    ) -> Result<Option<Unresolved>, Error> {
        self.progress.step();
        // The diff can fail, since a partial clone has commits without their files.
        let diff = |(base, head)| repo?.change(base, &repo?.tree_of(head).ok()?).ok();
        match pending.commits.and_then(|commits| diff(commits).ok_or(ChangeStatus::NotInRepository))
        {
            Ok(change) => self.save(pending.build, ChangeStatus::Repository, Some(&change))?,
            Err(reason) => {
                return Ok(Some(Unresolved { reason, inferred: pending.inferred.and_then(diff) }));
            }
        }
        Ok(None)
    }

    fn stored(&self, build: &BuildRecord) -> Option<&ChangeRecord> {
        self.index.change_of(&build.name)
    }

    /// Stores a build's change and where it came from, or else the reason that it is unknown.
    fn save(
        &self,
        build: &BuildRecord,
        status: ChangeStatus,
        change: Option<&Change>,
    ) -> Result<(), store::Error> {
        self.store.update_change(&build.name, (status, change), self.stored(build)).map(drop)
    }
}

impl<'a> PendingBuild<'a> {
    /// Returns the request that asks the CI service to diff the build's commit against the last
    /// push or, failing that, a pull request's target branch. Returns `None` if there is no commit
    /// or no base.
    fn request(&self) -> Option<ComparisonRequest<'a>> {
        let Self { build, last_push, .. } = self;
        let target = || build.target_branch.clone().unwrap_or_else(|| "HEAD".to_owned());
        let base = last_push.clone().or_else(|| build.is_pull_request().then(target))?;
        Some(ComparisonRequest { build, head: build.commit.as_deref()?, base })
    }
}
