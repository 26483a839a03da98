//! Finds, in a job's git checkout, the commit under test and the base commit that its code change
//! is measured from.

use std::path::PathBuf;

use failfirst_engine::history::Change;

use crate::common::format_numbers::counted;
use crate::source::git::{BaseFinder, Commit, Error, Repo};
use crate::store::BuildRecord;

/// The git checkout that a job tests.
#[derive(Clone)]
pub struct Checkout {
    pub path: PathBuf,
    /// The revision to measure the code change from (`--base`). By default, a pull request's
    /// target, or else the last ancestor that was built.
    pub base: Option<String>,
}

impl Checkout {
    /// Returns the working folder as a checkout, if it is in a repository that `is_meant` accepts.
    pub(super) fn here(is_meant: impl FnOnce(&Repo) -> bool) -> Option<Self> {
        let path = PathBuf::from(".");
        is_meant(&Repo::open(&path).ok()?).then_some(Self { path, base: None })
    }

    /// Returns the checked-out commit, or `None` if there are uncommitted edits. Otherwise a test
    /// whose result an edit changed would seem to pass and fail on one commit, and so look flaky.
    pub(super) fn commit(&self) -> Option<String> {
        let repo = Repo::open(&self.path).ok()?;
        (!repo.has_uncommitted_edits().ok()?).then_some(repo.head().ok()?.to_string())
    }

    /// Finds the commit to measure a build's change from. `build` is as the CI service and the
    /// options describe it, and `earlier` has the builds before it. `otherwise` is used if no base
    /// is named and no ancestor was built.
    pub(super) fn find_base(
        &self,
        repo: &Repo,
        build: &BuildRecord,
        earlier: &[BuildRecord],
        otherwise: Option<Commit>,
    ) -> Result<Commit, Error> {
        let head = repo.head()?;
        let usual = || {
            let mut bases = BaseFinder::new(repo);
            earlier.iter().for_each(|earlier| bases.add(earlier));
            bases.find(build, head)
        };
        Ok(match &self.base {
            None => usual().or(otherwise).ok_or(Error::NoBase)?,
            Some(reference) => match repo.merge_base(reference)? {
                // One CI step serves both pull requests and pushes to their target. On a push, the
                // named base is the head itself, so the usual base is used.
                base if base == head
                    && (build.commit.is_some() || !repo.has_uncommitted_edits()?) =>
                {
                    usual().ok_or_else(|| Error::AtBase(reference.clone()))?
                }
                base => base,
            },
        })
    }
}

/// Summarizes a change for the user, such as `3 files since 1a2b3c4`.
pub(super) fn describe(change: &Change) -> String {
    let since = change.base.as_ref().map(|base| format!(" since {base:.7}"));
    counted(change.files.len(), "file") + &since.unwrap_or_default()
}
