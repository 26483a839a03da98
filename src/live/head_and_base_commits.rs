//! Finds, in a job's git checkout, the commit under test and the base commit that its code change
//! is measured from.

use std::path::PathBuf;

use failfirst_engine::history::Change;

use crate::common::format_numbers::counted;
use crate::source::git::{BaseFinder, Commit, Error, Repo, Tree, Untracked};
use crate::store::BuildRecord;

/// The git checkout that a job tests.
#[derive(Clone)]
pub struct Checkout {
    pub path: PathBuf,
    /// The revision to measure the code change from (`--base`). By default, a pull request's
    /// target, or else the last ancestor that was built.
    pub base: Option<String>,
}

/// The commit that a job's change is measured from.
#[derive(Clone, Copy)]
pub(super) struct Base {
    pub(super) commit: Commit,
    /// Whether neither the user, the CI service nor an earlier build says where the change starts.
    pub(super) is_guess: bool,
}

impl Base {
    pub(super) fn exact(commit: Commit) -> Self {
        Self { commit, is_guess: false }
    }
}

impl Checkout {
    /// Returns the working folder as a checkout, though it may be in no repository.
    pub(super) fn working_folder() -> Self {
        Self { path: PathBuf::from("."), base: None }
    }

    /// Returns the working folder as a checkout, if it is in a repository that `is_meant` accepts.
    pub(super) fn here(is_meant: impl FnOnce(&Repo) -> bool) -> Option<Self> {
        let checkout = Self::working_folder();
        is_meant(&Repo::open(&checkout.path).ok()?).then_some(checkout)
    }

    /// Returns the checked-out commit, or `None` if there are uncommitted edits. Otherwise a test
    /// whose result an edit changed would seem to pass and fail on one commit, and so look flaky.
    pub(super) fn commit(&self) -> Option<String> {
        let repo = Repo::open(&self.path).ok()?;
        let is_clean = !repo.working_tree(Untracked::None).ok()?.has_uncommitted_edits;
        is_clean.then_some(repo.head().ok()?.to_string())
    }

    /// Finds the commit to measure a build's change from. `build` is as the CI service and the
    /// options describe it, and `earlier` has the builds before it. `otherwise` is used if no base
    /// is named and no ancestor was built. Without it, the base is guessed.
    pub(super) fn find_base(
        &self,
        repo: &Repo,
        tree: &Tree,
        build: &BuildRecord,
        earlier: &[BuildRecord],
        otherwise: Option<Commit>,
    ) -> Result<Base, Error> {
        let head = repo.head()?;
        let usual = || {
            let mut bases = BaseFinder::new(repo);
            earlier.iter().for_each(|earlier| bases.add(earlier));
            bases.find(build, head)
        };
        // In CI, any edits are those of the job's own steps.
        let is_uncommitted = build.commit.is_none() && tree.has_uncommitted_edits;
        let guess = || Some(Base { commit: repo.guess_base(is_uncommitted)?, is_guess: true });
        let lacking = if repo.is_shallow() { Error::TooShallow } else { Error::NoBase };
        match &self.base {
            None => usual().or(otherwise).map(Base::exact).or_else(guess).ok_or(lacking),
            Some(reference) => match repo.merge_base(reference)? {
                // One CI step serves both pull requests and pushes to their target. On a push, the
                // named base is the head itself, so the usual base is used.
                base if base == head && !is_uncommitted => {
                    usual().map(Base::exact).ok_or_else(|| Error::AtBase(reference.clone()))
                }
                base => Ok(Base::exact(base)),
            },
        }
    }
}

/// Summarizes a change for the user, such as `3 files since 1a2b3c4`.
pub(super) fn describe(change: &Change) -> String {
    let since = change.base.as_ref().map(|base| format!(" since {base:.7}"));
    counted(change.files.len(), "file") + &since.unwrap_or_default()
}
