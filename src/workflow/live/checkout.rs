//! The change in the checkout that a job tests.

use std::path::PathBuf;

use crate::changes::{Bases, Error, Repo, Untracked};
use crate::history::Change;
use crate::report::counted;
use crate::store::BuildRecord;

pub struct Checkout {
    pub path: PathBuf,
    /// By default, the base that a harvest would take.
    pub base: Option<String>,
}

impl Checkout {
    /// None if it has been edited: a result that the edit changed would look like a flake.
    pub(super) fn commit(&self) -> Option<String> {
        let repo = Repo::open(&self.path).ok()?;
        (!repo.is_edited().ok()?).then_some(repo.head().ok()?.to_string())
    }

    /// `build` is as the CI service and the options describe it, and `earlier` gives those before it.
    pub(super) fn change(
        &self,
        build: &BuildRecord,
        earlier: impl Iterator<Item = BuildRecord>,
        untracked: Untracked<'_>,
    ) -> Result<Change, Error> {
        let repo = Repo::open(&self.path)?;
        let head = repo.head()?;
        let usual = || {
            let mut bases = Bases::new(&repo);
            earlier.for_each(|earlier| bases.add(&earlier));
            bases.find(build, head)
        };
        let base = match &self.base {
            None => usual().ok_or(Error::NoBase)?,
            Some(reference) => match repo.merge_base(reference)? {
                // One CI step serves both pull requests and pushes to their target.
                base if base == head && (build.commit.is_some() || !repo.is_edited()?) => {
                    usual().ok_or_else(|| Error::AtBase(reference.clone()))?
                }
                base => base,
            },
        };
        repo.working_change(base, untracked)
    }
}

/// Such as `3 files since 1a2b3c4`.
pub(super) fn describe(change: &Change) -> String {
    let since = change.base.as_ref().map(|base| format!(" since {base:.7}"));
    counted(change.files.len(), "file") + &since.unwrap_or_default()
}
