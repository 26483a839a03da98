//! The change in the checkout that a job tests.

use std::path::PathBuf;

use crate::changes::{Bases, Error, Repo};
use crate::history::Change;
use crate::store::BuildRecord;

pub struct Checkout {
    pub path: PathBuf,
    /// By default, the base that a harvest would take.
    pub base: Option<String>,
}

impl Checkout {
    pub(super) fn commit(&self) -> Option<String> {
        Some(Repo::open(&self.path).ok()?.head().ok()?.to_string())
    }

    /// `earlier` gives the builds before this one.
    pub(super) fn change(
        &self,
        build: &BuildRecord,
        earlier: impl Iterator<Item = BuildRecord>,
        with_untracked: bool,
    ) -> Result<Change, Error> {
        let repo = Repo::open(&self.path)?;
        let base = match &self.base {
            Some(reference) => repo.merge_base(reference)?,
            None => {
                let mut bases = Bases::new(&repo);
                earlier.for_each(|earlier| bases.add(&earlier));
                bases.find(build, repo.head()?).ok_or(Error::NoBase)?
            }
        };
        repo.working_change(base, with_untracked)
    }
}
