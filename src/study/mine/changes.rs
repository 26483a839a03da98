//! After a harvest: finds each build's change in the repository, or else asks the service.

use std::path::{Path, PathBuf};

use failfirst_engine::history::Change;
use failfirst_engine::progress::Progress;
use rayon::prelude::*;

use crate::assemble::Layout;
use crate::common::config::Config;
use crate::error::Error;
use crate::harvest::service::{Answer, Question, compare};
use crate::harvest::{Harvested, Source};
use crate::source::git::{self, Bases, Commit, Repo};
use crate::store::{self, Bearing, BuildRecord, ChangeRecord, Finding, Store};

/// Inside the store.
const CLONE_FOLDER: &str = "clone.git";

/// Where the project's code is.
pub enum Code {
    Repository(PathBuf),
    /// By default, from the project's service.
    Clone(Option<String>),
}

/// Fills the store in `folder` with the source's jobs and, given its code, with their builds' changes.
pub fn harvest_with_changes(
    (source, code): (&Source, Option<&Code>),
    (folder, project): (&Path, Option<&str>),
    config: &Config,
    progress: &dyn Progress,
) -> Result<(Store, Harvested), Error> {
    let harvest = || source.harvest(folder, project, progress);
    // A mistake in either option shows before a long harvest, and a clone has every commit of it.
    let (repo, (store, harvested)) = match code {
        None => return Ok(harvest()?),
        Some(Code::Repository(path)) => (Repo::open(path)?, harvest()?),
        Some(Code::Clone(url)) => {
            let url = url.clone().or_else(|| source.clone_url()).ok_or(Error::NoCloneUrl)?;
            let harvested = harvest()?;
            progress.begin("Cloning", 0);
            (git::clone(&url, &folder.join(CLONE_FOLDER))?, harvested)
        }
    };
    let layout = Layout::new(&store, config, progress)?;
    Search { store: &store, layout: &layout, progress }.run(&repo, source)?;
    if !layout.memory().is_empty() {
        find_coverage(&store, &layout.whole(progress)?, &repo, progress)?;
    }
    drop(layout);
    Ok((store, harvested))
}

/// Ties each build whose change is known to its nearest ancestor's coverage. A recorded job's own
/// finding stands.
fn find_coverage(
    store: &Store,
    layout: &Layout<'_>,
    repo: &Repo,
    progress: &dyn Progress,
) -> Result<(), Error> {
    progress.begin("Coverage", layout.build_count());
    for (earlier, build) in layout.builds().enumerate() {
        progress.step();
        let news = || {
            let stored = layout.change_of(&build.name)?;
            let base = repo.commit(stored.base.as_ref()?)?;
            let head = repo.commit(build.commit.as_ref()?)?;
            let (measured, files) = layout.memory().inherited((repo, head), &build, earlier)?;
            let is_known =
                |known: &Bearing| known.files == files || stored.finding == Finding::Checkout;
            if stored.coverage.as_ref().is_some_and(is_known) {
                return None;
            }
            Some((stored, files, repo.carry(&repo.change(base, head).ok()?, measured, head).ok()?))
        };
        if let Some((stored, files, carried)) = news() {
            store.update_bearing(stored, files, &carried)?;
        }
    }
    Ok(())
}

struct Search<'a> {
    store: &'a Store,
    layout: &'a Layout<'a>,
    progress: &'a dyn Progress,
}

/// A build whose change is sought.
struct Sought<'a> {
    build: &'a BuildRecord,
    /// Its base and its own commit, or why the repository has none.
    commits: Result<(Commit, Commit), Finding>,
    last_push: Option<String>,
}

impl Search<'_> {
    fn run(&self, repo: &Repo, source: &Source) -> Result<(), Error> {
        let builds: Vec<_> = self.layout.builds().collect();
        let mut bases = Bases::new(repo);
        let mut sought = Vec::new();
        for build in &builds {
            sought.extend(self.seek(build, repo, &mut bases));
            bases.add(build);
        }
        self.progress.begin("Diffing", sought.len());
        let path = repo.path();
        // A repository cannot be shared between threads.
        let unknown = sought
            .par_iter()
            .map_init(|| Repo::open(path).ok(), |repo, sought| self.diff(sought, repo.as_ref()));
        let unknown = unknown.collect::<Result<Vec<_>, _>>()?;

        let service = if let Source::Service(service) = source { Some(&**service) } else { None };
        let mut questions = Vec::new();
        for (sought, finding) in sought.iter().zip(unknown) {
            let (Some(finding), stored) = (finding, self.stored(sought.build)) else { continue };
            let is_settled = |stored: &ChangeRecord| {
                let was_refused = matches!(stored.finding, Finding::Gone | Finding::TooLarge);
                stored.file.is_some()
                    || was_refused && !service.is_some_and(|(_, wanted, _)| wanted.recheck)
            };
            match sought.question().filter(|_| service.is_some()) {
                _ if stored.is_some_and(is_settled) => {}
                Some(question) => questions.push(question),
                None => self.keep(sought.build, finding, None)?,
            }
        }
        let Some((remote, _, network)) = service else { return Ok(()) };
        let keep = |question: &Question<'_>, answer| Ok(self.keep_answer(question.build, answer)?);
        Ok(compare(remote, network, &questions, self.progress, keep)?)
    }

    fn keep_answer(&self, build: &BuildRecord, answer: Answer) -> Result<(), store::Error> {
        match answer {
            // A branch that has since merged the request shows no difference from it.
            Ok(change) if build.is_pull_request() && change.files.is_empty() => {
                self.keep(build, Finding::NoBase, None)
            }
            Ok(change) => self.keep(build, Finding::Service, Some(&change)),
            Err(finding) => self.keep(build, finding, None),
        }
    }

    /// None if the store has the change. A push's is sought again if builds before it have come since.
    fn seek<'b>(
        &self,
        build: &'b BuildRecord,
        repo: &Repo,
        bases: &mut Bases<'_>,
    ) -> Option<Sought<'b>> {
        let known = self.stored(build).filter(|stored| stored.file.is_some());
        if known.is_some_and(|known| known.finding == Finding::Checkout || build.is_pull_request())
        {
            return None;
        }
        let id = build.commit.as_deref().ok_or(Finding::NoCommit);
        let head = id.and_then(|id| repo.commit(id).ok_or(Finding::NotInRepository));
        let commits =
            head.and_then(|head| Ok((bases.find(build, head).ok_or(Finding::NoBase)?, head)));
        let is_news = |known: &ChangeRecord| {
            commits.is_ok_and(|(base, _)| known.base != Some(base.to_string()))
        };
        let last_push = bases.last_push(build).map(str::to_owned);
        known.is_none_or(is_news).then_some(Sought { build, commits, last_push })
    }

    /// Stores the change, or gives the reason why the repository has none.
    fn diff(&self, sought: &Sought<'_>, repo: Option<&Repo>) -> Result<Option<Finding>, Error> {
        self.progress.step();
        // A partial clone has commits without their files.
        let change = |(base, head)| repo?.change(base, head).ok();
        match sought.commits.and_then(|commits| change(commits).ok_or(Finding::NotInRepository)) {
            Ok(change) => self.keep(sought.build, Finding::Repository, Some(&change))?,
            Err(finding) => return Ok(Some(finding)),
        }
        Ok(None)
    }

    fn stored(&self, build: &BuildRecord) -> Option<&ChangeRecord> {
        self.layout.change_of(&build.name)
    }

    fn keep(
        &self,
        build: &BuildRecord,
        finding: Finding,
        change: Option<&Change>,
    ) -> Result<(), store::Error> {
        self.store.update_change(&build.name, (finding, change), self.stored(build)).map(drop)
    }
}

impl<'a> Sought<'a> {
    fn question(&self) -> Option<Question<'a>> {
        let Self { build, last_push, .. } = self;
        let target = || build.target_branch.clone().unwrap_or_else(|| "HEAD".to_owned());
        let base = last_push.clone().or_else(|| build.is_pull_request().then(target))?;
        Some(Question { build, head: build.commit.as_deref()?, base })
    }
}
