//! What is known of the code that a job tests: its change, and the coverage to go by.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use failfirst_engine::history::{Change, FileStatus, Recalled};
use failfirst_engine::matrix::Coverage;
use failfirst_engine::prioritize::CoverageUse;

use super::notes::Notes;
use super::{Checkout, LiveJob, checkout};
use crate::assemble::Layout;
use crate::error::Error;
use crate::source::coverage::Reading;
use crate::source::coverage::load::{finish, has_files_of, root};
use crate::source::git::{Commit, Repo, Untracked};
use crate::store::{Bearing, BuildRecord, Store, StoredFile};

const NO_ANCESTOR: &str = "none of the store's coverage is from an earlier build of this commit or an ancestor; if the clone is shallow, fetch more of it";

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
pub struct Past<'a> {
    pub store: &'a Store,
    pub layout: &'a Layout<'a>,
    pub earlier: usize,
}

pub(super) struct Question<'a> {
    pub(super) job: &'a LiveJob,
    pub(super) past: Option<Past<'a>>,
    /// With the commit at which it was collected, if that is named.
    pub(super) given: Option<(Reading, Option<&'a str>)>,
    pub(super) policy: CoverageUse,
    pub(super) selects: bool,
    pub(super) strict: bool,
    /// The files that the command itself reads or writes.
    pub(super) own_files: &'a [PathBuf],
}

#[derive(Default)]
pub(super) struct Situation {
    pub(super) change: Option<Change>,
    pub(super) coverage: Option<Recalled>,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
}

impl Past<'_> {
    pub fn builds(past: Option<Self>) -> Result<Vec<BuildRecord>, Error> {
        Ok(past.map_or(Ok(Vec::new()), |past| past.layout.first_builds(past.earlier))?)
    }

    /// The commit and the files of the coverage that `head` inherits.
    pub fn inherited(
        self,
        repo: &Repo,
        head: Commit,
        build: &str,
    ) -> Option<(Commit, Vec<StoredFile>)> {
        // This build has not run, so any coverage of its commit is an earlier run's.
        let build = BuildRecord { name: build.to_owned(), ..BuildRecord::default() };
        self.layout.memory().inherited((repo, head), &build, self.earlier)
    }
}

/// The coverage to go by, before it is unpacked.
#[derive(Default)]
struct Lead {
    files: Option<Vec<StoredFile>>,
    /// The change in its terms.
    carried: Option<Change>,
}

impl Question<'_> {
    pub(super) fn answer(mut self) -> Result<Situation, Error> {
        let implied = self.implied_checkout();
        let mut situation = Situation::default();
        let mut lead = Lead::default();
        match self.job.checkout.as_ref().or(implied.as_ref()) {
            Some(checkout) => match self.read_checkout(checkout, &mut situation, &mut lead) {
                Err(Error::Changes(cause)) if !self.strict => situation
                    .warnings
                    .push(format!("the order takes no account of the change, since {cause}")),
                outcome => outcome?,
            },
            None => self.read_store(&mut situation, &mut lead)?,
        }
        let Lead { files, carried } = lead;
        let only = carried.as_ref().filter(|_| self.policy != CoverageUse::Basis);
        let stored =
            self.past.zip(files).map(|(past, files)| past.store.read_coverage(&files, only));
        let stored = match stored.transpose() {
            Err(cause) if !self.strict => {
                situation.warnings.push(format!("the coverage is not used, since {cause}"));
                None
            }
            stored => stored?,
        };
        let snapshot = self.given.map(|(reading, _)| finish(reading)).or(stored);
        situation.coverage = snapshot.map(|snapshot| Recalled { snapshot, carried });
        let change = situation.change.as_ref();
        situation
            .notes
            .extend(change.map(|change| format!("the change is {}", checkout::describe(change))));
        Ok(situation)
    }

    /// The store, if its coverage is wanted.
    fn memory(&self) -> Option<Past<'_>> {
        self.past
            .filter(|_| self.given.is_none() && (self.selects || self.policy != CoverageUse::None))
    }

    /// Coverage says little without the change, so the working folder is taken if it is that code.
    fn implied_checkout(&self) -> Option<Checkout> {
        let is_its_code = |repo: &Repo| match &self.given {
            Some((reading, at)) => at.is_some() || has_files_of(repo, reading),
            None => self.past.is_some_and(|past| past.layout.memory().is_of(repo)),
        };
        let is_needed = self.selects || self.policy == CoverageUse::Basis;
        (is_needed && self.job.checkout.is_none()).then(|| Checkout::here(is_its_code))?
    }

    fn read_store(&self, situation: &mut Situation, lead: &mut Lead) -> Result<(), Error> {
        let Some(Past { store, layout, earlier }) = self.past else { return Ok(()) };
        let build = &self.job.keys.build.name;
        situation.change = layout.read_change(build)?;
        if let Some(Bearing { files, carried }) =
            self.memory().and_then(|_| layout.bearing(build, earlier))
        {
            let note = "the last recorded coverage is used, since no repository here has its commit; if the clone is shallow, fetch more of it";
            situation.notes.extend(carried.is_none().then(|| note.to_owned()));
            *lead = Lead { files: Some(files), carried: store.change(carried.as_ref())? };
        }
        Ok(())
    }

    fn read_checkout(
        &mut self,
        checkout: &Checkout,
        situation: &mut Situation,
        lead: &mut Lead,
    ) -> Result<(), Error> {
        let repo = Repo::open(&checkout.path)?;
        let build = &self.job.keys.build;
        let head = repo.head()?;
        let at = self.given.as_ref().and_then(|&(_, at)| at);
        let mut measured = at.map(|at| repo.find(at)).transpose()?;
        if let Some(past) = self.memory().filter(|past| !past.layout.memory().is_empty()) {
            (measured, lead.files) = past.inherited(&repo, head, &build.name).unzip();
            match measured {
                Some(commit) => situation
                    .notes
                    .push(format!("the coverage is that of {:.7}", commit.to_string())),
                None => situation.warnings.push(NO_ANCESTOR.to_owned()),
            }
        }
        let otherwise = measured.or(self.given.as_ref().map(|_| head));
        let base = checkout.base_or(&repo, build, &Past::builds(self.past)?, otherwise)?;
        let untracked = Untracked::AllBut(&self.job.store);
        let change = situation.change.insert(repo.working_change(base, untracked)?);
        self.drop_outputs(change, &repo);
        if let Some((reading, _)) = &mut self.given {
            let rooted = root(reading, &repo, *measured.get_or_insert(base))?;
            let messages =
                if rooted.found > 0 { &mut situation.notes } else { &mut situation.warnings };
            messages.extend(rooted.message());
        }
        lead.carried =
            measured.map(|measured| repo.carry_working(change, measured, untracked)).transpose()?;
        Ok(())
    }

    /// Takes the reports and lists that runs have left in the checkout out of its change. As new files,
    /// they would make `select` run every test.
    fn drop_outputs(&self, change: &mut Change, repo: &Repo) {
        let Some(root) = repo.root() else { return };
        let recorded = self.past.map(|past| Notes::of(past.store, self.job).recorded_files());
        let recorded = recorded.unwrap_or_default();
        let own: Vec<_> = self.own_files.iter().filter_map(|it| it.canonicalize().ok()).collect();
        let is_output = |path: &Path| own.iter().any(|it| it == path) || recorded.has(path);
        change.files.retain(|file| {
            let path = root.join(&file.path);
            let mut holders = path.ancestors().take_while(|&holder| holder != root);
            file.status != Some(FileStatus::Added) || !holders.any(is_output)
        });
    }
}

impl Situation {
    pub(super) fn fetch_coverage(&self) -> Option<Arc<Coverage>> {
        (self.coverage.as_ref()?.snapshot.fetch)()
    }
}
