//! Reads what is known of the code that a job tests: its change, and the coverage to order by.

use std::path::PathBuf;

use failfirst_engine::history::BuildCoverage;
use failfirst_engine::prioritize::CoverageUse;

use super::checked_out_code::{CheckedOutCode, is_own_file};
use super::code_context::CodeContext;
use super::{Checkout, LiveJob};
use crate::assemble::BuildIndex;
use crate::error::Error;
use crate::source::coverage::ParsedCoverage;
use crate::source::coverage::load::{has_covered_files, into_lazy_coverage, match_to_repository};
use crate::source::git::{self, Commit, Repo, Untracked};
use crate::store::{BuildRecord, ChangeStatus, CoverageReference, StoredFile};

const NO_CHANGE: &str = "the order ignores the code change, since";
const NO_ANCESTOR: &str = "none of the store's coverage was measured in an earlier build of this commit or of its ancestors; if the clone is shallow, fetch more of it";

/// Coverage that the user names on the command line, to use instead of the store's.
#[derive(Default)]
pub struct GivenCoverage {
    /// The coverage reports, or folders of them. Empty if the user named none.
    pub paths: Vec<PathBuf>,
    /// The commit at which the coverage was collected. By default, the commit that the job's code
    /// change is measured from.
    pub at: Option<String>,
}

/// The store's history up to, but not including, one build.
#[derive(Clone, Copy)]
pub struct StoredHistory<'a> {
    pub index: &'a BuildIndex<'a>,
    /// How many of the store's builds are included: all those before the build that the history
    /// stops at.
    pub earlier: usize,
}

/// Finds a job's change and coverage, from its checkout, the store and the user's options.
pub(super) struct ContextReader<'a> {
    pub(super) job: &'a LiveJob,
    /// The history before the job's build. `None` if the store cannot be used.
    pub(super) history: Option<StoredHistory<'a>>,
    /// The coverage that the user named, with the commit at which it was collected if they named
    /// that too.
    pub(super) given: Option<(ParsedCoverage, Option<&'a str>)>,
    /// How the test-ordering policy uses coverage: not at all, as an optional input, or as a
    /// requirement.
    pub(super) coverage_use: CoverageUse,
    /// Whether the command is `select`, which always needs coverage.
    pub(super) selects: bool,
    pub(super) strict: bool,
    /// The files that the command itself reads or writes, which are not part of the code change.
    pub(super) own_files: &'a [PathBuf],
}

impl<'a> StoredHistory<'a> {
    /// Returns the history before the build of this name, or all of it if the name is empty.
    pub fn before(index: &'a BuildIndex<'a>, build: &str) -> Self {
        let earlier =
            if build.is_empty() { index.build_count() } else { index.builds_before(build) };
        Self { index, earlier }
    }

    /// Returns the builds in the history, oldest first, or none if there is no history.
    pub fn builds(history: Option<Self>) -> Result<Vec<BuildRecord>, Error> {
        Ok(history.map_or(Ok(Vec::new()), |history| history.index.first_builds(history.earlier))?)
    }

    /// Finds the stored coverage of `head` or of its nearest ancestor that has any. Returns that
    /// commit and the coverage's files.
    pub fn inherited(
        self,
        repo: &Repo,
        head: Commit,
        build: &str,
    ) -> Option<(Commit, Vec<StoredFile>)> {
        // This build has not run, so any coverage of its commit is an earlier run's.
        let build = BuildRecord { name: build.to_owned(), ..BuildRecord::default() };
        self.index.coverage_timeline().of_nearest_ancestor((repo, head), &build, self.earlier)
    }
}

impl ContextReader<'_> {
    /// Reads the job's code change and its per-test coverage. Unless `strict` is set, a failure to
    /// read either is only a warning.
    pub(super) fn read(mut self) -> Result<CodeContext, Error> {
        let implied = self.implied_checkout();
        let mut context = CodeContext::default();
        match self.job.checkout.as_ref().or(implied.as_ref()) {
            Some(checkout) => match self.read_checkout(checkout, &mut context) {
                Err(Error::Git(cause)) if !self.strict => {
                    context.warnings.push(format!("{NO_CHANGE} {cause}"))
                }
                outcome => outcome?,
            },
            None => self.read_store(&mut context)?,
        }
        if self.job.checkout.is_none() && implied.is_none() && self.uses_source() && !self.selects {
            match self.read_working_folder(&mut context) {
                Err(Error::Git(
                    git::Error::NoRepository(_) | git::Error::Unborn | git::Error::NoBase,
                )) => {}
                // CI services make such clones by default.
                Err(Error::Git(cause @ git::Error::TooShallow)) => {
                    context.notes.push(format!("{NO_CHANGE} {cause}"))
                }
                Err(Error::Git(cause)) => context.warnings.push(format!("{NO_CHANGE} {cause}")),
                outcome => outcome?,
            }
        }
        let mapped_change = context.mapped_change.take();
        let only = mapped_change.as_ref().filter(|_| self.coverage_use != CoverageUse::Required);
        let files = self.history.zip(context.coverage_files.take());
        let stored = files.map(|(past, files)| past.index.store().read_coverage(&files, only));
        let stored = match stored.transpose() {
            Err(cause) if !self.strict => {
                context.warnings.push(format!("the coverage is not used, since {cause}"));
                None
            }
            stored => stored?,
        };
        let measured = self.given.map(|(parsed, _)| into_lazy_coverage(parsed)).or(stored);
        context.coverage = measured.map(|measured| BuildCoverage { measured, mapped_change });
        Ok(context)
    }

    /// Whether the policy takes features of the code change, such as its source evidence.
    fn uses_source(&self) -> bool {
        self.coverage_use == CoverageUse::Feature
    }

    /// Returns the store's history if coverage must be taken from it: the user gave none, and the
    /// policy or the `select` command uses coverage.
    fn coverage_history(&self) -> Option<StoredHistory<'_>> {
        let is_used = self.selects || self.coverage_use != CoverageUse::None;
        self.history.filter(|_| is_used && self.given.is_none())
    }

    /// Returns the working folder as the job's git checkout if the user named none, coverage is
    /// used, and the folder holds the code that the coverage describes. Coverage is of little use
    /// without the code change, which is read from the checkout.
    fn implied_checkout(&self) -> Option<Checkout> {
        let is_its_code = |repo: &Repo| match &self.given {
            Some((parsed, at)) => at.is_some() || has_covered_files(repo, parsed),
            None => self.history.is_some_and(|past| past.index.coverage_timeline().is_of(repo)),
        };
        let is_used = self.selects || self.coverage_use != CoverageUse::None;
        (is_used && self.job.checkout.is_none()).then(|| Checkout::here(is_its_code))?
    }

    /// Takes the change and the coverage from the store, for a job with no checkout.
    fn read_store(&self, context: &mut CodeContext) -> Result<(), Error> {
        let Some(StoredHistory { index, earlier }) = self.history else { return Ok(()) };
        let build = &self.job.keys.build.name;
        // A part of the change would select too few tests.
        let is_guess = index
            .change_of(build)
            .is_some_and(|stored| stored.finding == ChangeStatus::GuessedBase);
        context.change = index.read_change(build)?.filter(|_| !(is_guess && self.selects));
        let reference = self.coverage_history().and_then(|_| index.coverage_for(build, earlier));
        if let Some(CoverageReference { files, carried }) = reference {
            let note = "the last recorded coverage is used, since no repository here has its commit; if the clone is shallow, fetch more of it";
            context.notes.extend(carried.is_none().then(|| note.to_owned()));
            context.coverage_files = Some(files);
            context.mapped_change = index.store().change(carried.as_ref())?;
        }
        Ok(())
    }

    /// Reads the job's code change from a git checkout into `context`. If stored coverage is
    /// wanted, also finds that of the checked-out commit or of its nearest ancestor that has any.
    fn read_checkout(
        &mut self,
        checkout: &Checkout,
        context: &mut CodeContext,
    ) -> Result<(), Error> {
        let repo = Repo::open(&checkout.path)?;
        let build = &self.job.keys.build;
        let head = repo.head()?;
        let at = self.given.as_ref().and_then(|&(_, at)| at);
        let mut measured = at.map(|at| repo.resolve(at)).transpose()?;
        let has_coverage = |past: &StoredHistory<'_>| !past.index.coverage_timeline().is_empty();
        if let Some(history) = self.coverage_history().filter(has_coverage) {
            (measured, context.coverage_files) =
                history.inherited(&repo, head, &build.name).unzip();
            match measured.map(|commit| commit.to_string()) {
                Some(id) => context.notes.push(format!("the coverage is from commit {id:.7}")),
                None => context.warnings.push(NO_ANCESTOR.to_owned()),
            }
        }
        let otherwise = measured.or(self.given.as_ref().map(|_| head));
        let untracked = Untracked::AllBut(&self.job.store);
        let code = self.read_code(checkout, repo, untracked, otherwise, &mut context.warnings)?;
        let CheckedOutCode { repo, base, tree, change } = context.code.insert(code);
        context.change = Some(change.clone());
        if let Some((parsed, _)) = &mut self.given {
            let rooted = match_to_repository(parsed, repo, *measured.get_or_insert(*base))?;
            let messages =
                if rooted.found > 0 { &mut context.notes } else { &mut context.warnings };
            messages.extend(rooted.message());
        }
        context.mapped_change =
            measured.map(|commit| repo.map_change(change, commit, tree)).transpose()?;
        Ok(())
    }

    /// Reads the working folder's code for a job that names no checkout, unless the store has the
    /// change of a build that this folder is not known to hold.
    fn read_working_folder(&self, context: &mut CodeContext) -> Result<(), Error> {
        let checkout = Checkout::working_folder();
        let repo = Repo::open(&checkout.path)?;
        let has_commit = repo.has_commit_of(&self.job.keys.build);
        if has_commit || context.change.is_none() {
            let untracked = Untracked::SourceBut(&self.job.store);
            let code = self.read_code(&checkout, repo, untracked, None, &mut context.warnings)?;
            context.change = has_commit.then(|| code.change.clone());
            context.code = Some(code);
        }
        Ok(())
    }

    /// Reads a checkout's working tree and its change. `otherwise` is the base if no better is known.
    fn read_code(
        &self,
        checkout: &Checkout,
        repo: Repo,
        untracked: Untracked<'_>,
        otherwise: Option<Commit>,
        warnings: &mut Vec<String>,
    ) -> Result<CheckedOutCode, Error> {
        let tree = repo.working_tree(untracked)?;
        let earlier = StoredHistory::builds(self.history)?;
        let find = |checkout: &Checkout| {
            checkout.find_base(&repo, &tree, &self.job.keys.build, &earlier, otherwise)
        };
        let base = match find(checkout) {
            // A part of the change still makes a better order, but would select too few tests.
            Err(cause @ (git::Error::NoCommit(_) | git::Error::NoMergeBase(_)))
                if repo.is_shallow() && !self.strict && !self.selects =>
            {
                let Ok(base) = find(&Checkout { base: None, ..checkout.clone() }) else {
                    return Err(cause.into());
                };
                warnings.push(format!("the change may be incomplete, since {cause}"));
                base
            }
            found => found?,
        };
        let is_own =
            is_own_file(self.own_files, self.job, self.history.map(|past| past.index.store()));
        Ok(CheckedOutCode::read(repo, base.commit, tree, is_own)?)
    }
}
