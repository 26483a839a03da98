//! Finds each harvested build's code change, in the repository or else by asking the CI service.

use failfirst_engine::history::Change;
use failfirst_engine::progress::Progress;
use rayon::prelude::*;

use crate::assemble::BuildIndex;
use crate::common::config::Config;
use crate::error::Error;
use crate::harvest::Source;
use crate::harvest::service::{ComparisonRequest, ComparisonResult, fetch_changes};
use crate::source::git::{BaseFinder, Commit, Repo};
use crate::store::{self, BuildRecord, ChangeRecord, ChangeStatus, CoverageReference, Store};

/// Finds and stores the code change (diff) of each build that lacks one, and links builds to any
/// recorded coverage.
pub(super) fn find_changes(
    store: &Store,
    repo: &Repo,
    source: &Source,
    config: &Config,
    progress: &dyn Progress,
) -> Result<(), Error> {
    let index = BuildIndex::new(store, config, progress)?;
    ChangeFinder { store, index: &index, progress }.run(repo, source)?;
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
    for (earlier, build) in index.builds().enumerate() {
        progress.step();
        let new_link = || {
            let stored = index.change_of(&build.name)?;
            let base = repo.find_by_id(stored.base.as_ref()?)?;
            let head = repo.find_by_id(build.commit.as_ref()?)?;
            let (measured, files) =
                index.coverage_timeline().of_nearest_ancestor((repo, head), &build, earlier)?;
            let is_kept = |old: &CoverageReference| {
                old.files == files || stored.finding == ChangeStatus::Checkout
            };
            if stored.coverage.as_ref().is_some_and(is_kept) {
                return None;
            }
            let change = repo.change(base, head).ok()?;
            Some((stored, files, repo.map_change(&change, measured, head).ok()?))
        };
        if let Some((stored, files, mapped_change)) = new_link() {
            store.update_coverage_reference(stored, files, &mapped_change)?;
        }
    }
    Ok(())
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
    /// The commit last pushed to the build's branch, or to its pull request's target. The CI
    /// service can be asked to diff the build against it.
    last_push: Option<String>,
}

impl ChangeFinder<'_> {
    /// Finds each build's code change by diffing its commits in the repository, and then asks the
    /// CI service, if any, for the changes that the repository could not give.
    fn run(&self, repo: &Repo, source: &Source) -> Result<(), Error> {
        let builds: Vec<_> = self.index.builds().collect();
        let mut bases = BaseFinder::new(repo);
        let mut pending = Vec::new();
        for build in &builds {
            pending.extend(self.pending(build, repo, &mut bases));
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
        let is_resolved = |stored: &ChangeRecord| {
            let was_refused = matches!(stored.finding, ChangeStatus::Gone | ChangeStatus::TooLarge);
            stored.file.is_some() || was_refused && !rechecks
        };
        let mut requests = Vec::new();
        for (pending, failure) in pending.iter().zip(failures) {
            let Some(reason) = failure else { continue };
            match pending.request().filter(|_| service.is_some()) {
                _ if self.stored(pending.build).is_some_and(is_resolved) => {}
                Some(request) => requests.push(request),
                None => self.save(pending.build, reason, None)?,
            }
        }
        let Some(service) = service else { return Ok(()) };
        let save =
            |request: &ComparisonRequest<'_>, reply| Ok(self.save_reply(request.build, reply)?);
        Ok(fetch_changes(service, &requests, self.progress, save)?)
    }

    /// Stores the CI service's reply to a request for a build's code change.
    fn save_reply(&self, build: &BuildRecord, reply: ComparisonResult) -> Result<(), store::Error> {
        match reply {
            // Once a pull request is merged, it shows no difference from its target branch.
            Ok(change) if build.is_pull_request() && change.files.is_empty() => {
                self.save(build, ChangeStatus::NoBase, None)
            }
            Ok(change) => self.save(build, ChangeStatus::Service, Some(&change)),
            Err(reason) => self.save(build, reason, None),
        }
    }

    /// Returns the commits to diff for a build, or `None` if its code change is already stored. A
    /// push is diffed again if its base commit has changed, as when earlier builds have been
    /// harvested since.
    fn pending<'b>(
        &self,
        build: &'b BuildRecord,
        repo: &Repo,
        bases: &mut BaseFinder<'_>,
    ) -> Option<PendingBuild<'b>> {
        let known = self.stored(build).filter(|stored| stored.file.is_some());
        if known.is_some_and(|old| old.finding == ChangeStatus::Checkout || build.is_pull_request())
        {
            return None;
        }
        let id = build.commit.as_deref().ok_or(ChangeStatus::NoCommit);
        let head = id.and_then(|id| repo.find_by_id(id).ok_or(ChangeStatus::NotInRepository));
        let commits =
            head.and_then(|head| Ok((bases.find(build, head).ok_or(ChangeStatus::NoBase)?, head)));
        let has_new_base = |known: &ChangeRecord| {
            commits.is_ok_and(|(base, _)| known.base != Some(base.to_string()))
        };
        let last_push = bases.last_push(build).map(str::to_owned);
        known.is_none_or(has_new_base).then_some(PendingBuild { build, commits, last_push })
    }

    /// Diffs a build and stores its change. If the repository cannot give it, returns the reason.
    fn diff(
        &self,
        pending: &PendingBuild<'_>,
        repo: Option<&Repo>,
    ) -> Result<Option<ChangeStatus>, Error> {
        self.progress.step();
        // The diff can fail, since a partial clone has commits without their files.
        let change = pending.commits.and_then(|(base, head)| {
            repo.and_then(|repo| repo.change(base, head).ok()).ok_or(ChangeStatus::NotInRepository)
        });
        match change {
            Ok(change) => self.save(pending.build, ChangeStatus::Repository, Some(&change))?,
            Err(reason) => return Ok(Some(reason)),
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
