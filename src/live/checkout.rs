//! The change in the checkout that a job tests.

use std::path::PathBuf;

use failfirst_engine::history::Change;

use crate::common::format::counted;
use crate::source::git::{Bases, Commit, Error, Repo};
use crate::store::BuildRecord;

#[derive(Clone)]
pub struct Checkout {
    pub path: PathBuf,
    /// By default, the base that a harvest would take.
    pub base: Option<String>,
}

impl Checkout {
    /// The working folder, if it is in a repository that passes the test.
    pub(super) fn here(is_meant: impl FnOnce(&Repo) -> bool) -> Option<Self> {
        let path = PathBuf::from(".");
        is_meant(&Repo::open(&path).ok()?).then_some(Self { path, base: None })
    }

    /// None if it has been edited: a result that the edit changed would look like a flake.
    pub(super) fn commit(&self) -> Option<String> {
        let repo = Repo::open(&self.path).ok()?;
        (!repo.is_edited().ok()?).then_some(repo.head().ok()?.to_string())
    }

    /// `build` is as the CI service and the options describe it, and `earlier` has those before it.
    /// `otherwise` is for when none is named and no ancestor was built.
    pub(super) fn find_base(
        &self,
        repo: &Repo,
        build: &BuildRecord,
        earlier: &[BuildRecord],
        otherwise: Option<Commit>,
    ) -> Result<Commit, Error> {
        let head = repo.head()?;
        let usual = || {
            let mut bases = Bases::new(repo);
            earlier.iter().for_each(|earlier| bases.add(earlier));
            bases.find(build, head)
        };
        Ok(match &self.base {
            None => usual().or(otherwise).ok_or(Error::NoBase)?,
            Some(reference) => match repo.merge_base(reference)? {
                // One CI step serves both pull requests and pushes to their target.
                base if base == head && (build.commit.is_some() || !repo.is_edited()?) => {
                    usual().ok_or_else(|| Error::AtBase(reference.clone()))?
                }
                base => base,
            },
        })
    }
}

/// Such as `3 files since 1a2b3c4`.
pub(super) fn describe(change: &Change) -> String {
    let since = change.base.as_ref().map(|base| format!(" since {base:.7}"));
    counted(change.files.len(), "file") + &since.unwrap_or_default()
}
