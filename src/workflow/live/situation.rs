//! What is known of the code that a job tests: its change, and the coverage to go by.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Checkout, LiveJob, checkout};
use crate::changes::{Commit, Repo, Untracked};
use crate::coverage::Reading;
use crate::dataset::assemble::Layout;
use crate::history::{Change, Recalled, Snapshot};
use crate::store::{BuildRecord, Store};
use crate::workflow::Error;
use crate::workflow::coverage::{finish, root};

/// Coverage that the user names, in place of the store's.
#[derive(Default)]
pub struct GivenCoverage {
    /// Reports, or folders of them. With none, none is given.
    pub paths: Vec<PathBuf>,
    /// The commit at which it was collected. By default, the change's base.
    pub at: Option<String>,
}

/// A store, as it stood before a build.
#[derive(Clone, Copy)]
pub(in crate::workflow) struct Past<'a> {
    pub store: &'a Store,
    pub layout: &'a Layout<'a>,
    pub earlier: usize,
}

pub(super) struct Question<'a> {
    pub(super) job: &'a LiveJob,
    pub(super) past: Option<Past<'a>>,
    /// With the commit at which it was collected, if that is named.
    pub(super) given: Option<(Reading, Option<&'a str>)>,
    /// Whether the policy can use coverage, and whether it is lost without.
    pub(super) wants_coverage: bool,
    pub(super) needs_coverage: bool,
    pub(super) strict: bool,
}

#[derive(Default)]
pub(super) struct Situation {
    pub(super) change: Option<Change>,
    pub(super) coverage: Option<Recalled>,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
}

impl Past<'_> {
    pub fn builds(past: Option<Self>) -> impl Iterator<Item = BuildRecord> {
        past.into_iter().flat_map(|past| past.layout.builds().take(past.earlier))
    }

    /// The coverage that `head` inherits, and its commit.
    pub fn inherited(
        self,
        repo: &Repo,
        head: Commit,
        build: &str,
    ) -> Result<Option<(Commit, Snapshot)>, Error> {
        // This build has not run, so any coverage of its commit is an earlier run's.
        let build = BuildRecord { name: build.to_owned(), ..BuildRecord::default() };
        let found = self.layout.memory().inherited((repo, head), &build, self.earlier);
        found.map(|(commit, files)| Ok((commit, self.store.read_coverage(&files)?))).transpose()
    }
}

impl Question<'_> {
    pub(super) fn answer(mut self) -> Result<Situation, Error> {
        let (implied, mut situation) = (self.implied_checkout(), Situation::default());
        match self.job.checkout.as_ref().or(implied.as_ref()) {
            Some(checkout) => match self.read_checkout(checkout, &mut situation) {
                Err(Error::Changes(cause)) if !self.strict => situation
                    .warnings
                    .push(format!("the order takes no account of the change, since {cause}")),
                outcome => outcome?,
            },
            None => self.read_store(&mut situation)?,
        }
        if let Some((reading, _)) = self.given {
            situation.coverage = Some(Recalled { snapshot: finish(reading), carried: None });
        }
        let change = situation.change.as_ref();
        situation
            .notes
            .extend(change.map(|change| format!("the change is {}", checkout::describe(change))));
        Ok(situation)
    }

    /// Coverage says little without the change, so the working folder is taken if it is that code.
    fn implied_checkout(&self) -> Option<Checkout> {
        let is_its_code = |repo: &Repo| match &self.given {
            Some((reading, _)) => checkout::has_files_of(repo, reading),
            None => self.past.is_some_and(|past| past.layout.memory().is_of(repo)),
        };
        (self.needs_coverage && self.job.checkout.is_none()).then(|| Checkout::here(is_its_code))?
    }

    fn read_store(&self, situation: &mut Situation) -> Result<(), Error> {
        let Some(Past { layout, earlier, .. }) = self.past else { return Ok(()) };
        let build = &self.job.keys.build.name;
        situation.change = layout.read_change(build)?;
        if self.wants_coverage && self.given.is_none() {
            situation.coverage = layout.recall(build, earlier, Store::read_coverage)?;
            if situation.coverage.as_ref().is_some_and(|recalled| recalled.carried.is_none()) {
                let note = "with no repository to show which is an ancestor's, the last recorded coverage is used";
                situation.notes.push(note.to_owned());
            }
        }
        Ok(())
    }

    fn read_checkout(
        &mut self,
        checkout: &Checkout,
        situation: &mut Situation,
    ) -> Result<(), Error> {
        let (repo, build) = (Repo::open(&checkout.path)?, &self.job.keys.build);
        let head = repo.head()?;
        let mut measured = match &self.given {
            Some((_, at)) => at.map(|at| repo.find(at)).transpose()?,
            None => self.inherit(&repo, head, situation)?,
        };
        let otherwise = measured.or(self.given.as_ref().map(|_| head));
        let base = checkout.base_or(&repo, build, Past::builds(self.past), otherwise)?;
        let untracked = Untracked::AllBut(&self.job.store);
        let change = situation.change.insert(repo.working_change(base, untracked)?);
        if let Some((mut reading, _)) = self.given.take() {
            situation
                .warnings
                .extend(root(&mut reading, &repo, *measured.get_or_insert(base))?.warning());
            situation.coverage = Some(Recalled { snapshot: finish(reading), carried: None });
        }
        if let Some((recalled, measured)) = situation.coverage.as_mut().zip(measured) {
            recalled.carried = Some(repo.carry_working(change, measured, untracked)?);
        }
        Ok(())
    }

    /// Gives the commit of the coverage that it finds.
    fn inherit(
        &self,
        repo: &Repo,
        head: Commit,
        situation: &mut Situation,
    ) -> Result<Option<Commit>, Error> {
        let Some(past) = self.past.filter(|_| self.wants_coverage) else { return Ok(None) };
        let Some((commit, snapshot)) = past.inherited(repo, head, &self.job.keys.build.name)?
        else {
            if !past.layout.memory().is_empty() {
                let warning = "none of the store's coverage is from an earlier build of this commit or an ancestor; if the clone is shallow, fetch more of it";
                situation.warnings.push(warning.to_owned());
            }
            return Ok(None);
        };
        situation.notes.push(format!("the coverage is that of {:.7}", commit.to_string()));
        situation.coverage = Some(Recalled { snapshot, carried: None });
        Ok(Some(commit))
    }
}

impl Situation {
    pub(super) fn fetch_coverage(&self) -> Option<Arc<crate::matrix::Coverage>> {
        (self.coverage.as_ref()?.snapshot.fetch)()
    }
}
