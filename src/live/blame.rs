//! Which of a build's commits each failing test points to.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use failfirst_engine::coverage::{Reach, Suspicion, Verdicts};
use failfirst_engine::features::Lookups;
use failfirst_engine::history::{Builder, Change, History, Job, Snapshot, TestId};
use failfirst_engine::progress::Progress;
use schemars::JsonSchema;
use serde::Serialize;

use super::situation::Past;
use super::{GivenCoverage, LiveJob};
use crate::assemble::{self, Layout};
use crate::error::Error;
use crate::harvest::extract::extract;
use crate::source::coverage;
use crate::source::coverage::load::{count_known, finish, root};
use crate::source::git::{Bases, Commit, Repo, Step, Untracked};
use crate::store::{BuildRecord, Store, is_store};

pub struct Blame {
    pub job: LiveJob,
    /// The failing job's reports or logs. With none, the store's build is taken, by default its last.
    pub files: Vec<PathBuf>,
    pub coverage: GivenCoverage,
}

/// A line of `blame --json`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Blamed {
    pub test: String,
    /// All of the build's but its merges, the likeliest first. Of two that tie, the later is first.
    pub commits: Vec<Suspect>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Suspect {
    /// Null for the checkout's uncommitted edits.
    pub commit: Option<String>,
    /// The first line of its message.
    pub subject: String,
    #[serde(flatten)]
    pub suspicion: Suspicion,
}

impl Blame {
    /// Empty if no test failed.
    pub fn run(&self, progress: &dyn Progress) -> Result<Vec<Blamed>, Error> {
        let LiveJob { store, config, keys, checkout, .. } = &self.job;
        let repo = Repo::open(checkout.as_ref().map_or(Path::new("."), |checkout| &checkout.path))?;
        let needs_store = self.files.is_empty() || self.coverage.paths.is_empty();
        let store = (needs_store || is_store(store)).then(|| Store::open(store)).transpose()?;
        let layout =
            store.as_ref().map(|store| Layout::new(store, config, progress)).transpose()?;
        let (history, build, head) = match layout.as_ref().filter(|_| self.files.is_empty()) {
            Some(layout) => self.stored_build(layout, &repo)?,
            None => (self.read_reports()?, keys.build.clone(), repo.head()?),
        };
        let past = store.as_ref().zip(layout.as_ref()).map(|(store, layout)| {
            let earlier = match &*build.name {
                "" => layout.build_count(),
                name => layout.builds_before(name),
            };
            Past { store, layout, earlier }
        });
        let (tests, failing) = verdicts(&history);
        if failing.is_empty() {
            return Ok(Vec::new());
        }
        let inherited = past.filter(|_| self.coverage.paths.is_empty());
        let inherited = inherited
            .map(|past| past.inherited(&repo, head, &build.name).ok_or(Error::NoCoverage))
            .transpose()?;
        let named = self.coverage.at.as_ref().map(|at| repo.find(at)).transpose()?;
        let measured = inherited.as_ref().map(|&(commit, _)| commit).or(named);
        // Tests leave files behind, and a stored build is of its commit alone.
        let edits = (!self.files.is_empty())
            .then(|| repo.working_change(head, Untracked::None))
            .transpose()?;
        let edits = edits.filter(|edits| !edits.files.is_empty());
        let steps = self.commits((&repo, head), &build, past, measured)?;
        let base = steps.first().map(|first| first.parent).or(edits.as_ref().map(|_| head));
        let measured = measured.unwrap_or(base.ok_or(Error::NoCommits)?);
        let snapshot = match past.zip(inherited) {
            Some((past, (_, files))) => past.store.read_coverage(&files, None)?,
            None => self.read_given(&repo, measured, progress)?,
        };
        let coverage = (snapshot.fetch)().ok_or(Error::NoCoverage)?;
        progress.note(
            &count_known(&coverage, &history.tests().into_iter().collect::<Vec<_>>())
                .map_err(crate::source::coverage::Error::NoKnownTests)?,
        );

        let reach = &Reach::new(coverage, history.names());
        let lookups = Lookups::new(history.names());
        let verdicts = Verdicts { reach, tests: &tests, failing: &failing };
        let unranked = |&place: &usize| Blamed {
            test: history.test(tests[place]).name.clone(),
            commits: Vec::new(),
        };
        let mut blamed: Vec<_> = failing.iter().map(unranked).collect();
        let mut weigh =
            |commit: Option<Commit>, subject: &str, change: &Change, carried: &Change| {
                let own_files = lookups.circumstances(None, Some(change), None).own_files(&tests);
                let is_changed =
                    |place: usize| own_files.as_ref().is_some_and(|each| each[place].is_some());
                for (test, suspicion) in
                    blamed.iter_mut().zip(verdicts.suspect(&reach.touched(carried), is_changed))
                {
                    let commit = commit.map(|commit| commit.to_string());
                    let subject = subject.to_owned();
                    test.commits.push(Suspect { commit, subject, suspicion });
                }
            };
        if let Some(edits) = &edits {
            weigh(
                None,
                "uncommitted edits",
                edits,
                &repo.carry_working(edits, measured, Untracked::None)?,
            );
        }
        for Step { commit, parent, subject } in steps.into_iter().rev() {
            let change = repo.change(parent, commit)?;
            weigh(Some(commit), &subject, &change, &repo.carry(&change, measured, commit)?);
        }
        blamed
            .iter_mut()
            .for_each(|test| test.commits.sort_by_key(|own| Reverse(own.suspicion.strength())));
        Ok(blamed)
    }

    fn stored_build(
        &self,
        layout: &Layout<'_>,
        repo: &Repo,
    ) -> Result<(History, BuildRecord, Commit), Error> {
        let is_meant = |(build, _): &(BuildRecord, usize)| {
            self.job.build().is_none_or(|name| name == build.name)
        };
        let found = layout.builds().zip(0..).filter(is_meant).last();
        let (build, place) =
            found.ok_or_else(|| Error::NoSuchBuild(self.job.build().map(str::to_owned)))?;
        let head = build.commit.as_ref().map_or_else(|| repo.head(), |commit| repo.find(commit))?;
        Ok((layout.history(place..place + 1, Builder::default(), false)?, build, head))
    }

    fn read_reports(&self) -> Result<History, Error> {
        let files = extract(&self.files).collect::<Result<Vec<_>, _>>()?;
        if files.iter().all(|file| file.extraction.results.is_empty()) {
            return Err(Error::NoResults);
        }
        Ok(assemble::lone_job(crate::live::record::as_recorded(files), &self.job.config)?)
    }

    /// Those since the base that is named, else the last build, else the coverage's commit.
    fn commits(
        &self,
        (repo, head): (&Repo, Commit),
        build: &BuildRecord,
        past: Option<Past<'_>>,
        measured: Option<Commit>,
    ) -> Result<Vec<Step>, Error> {
        let named = self.job.checkout.as_ref().and_then(|checkout| checkout.base.as_ref());
        let named = named.map(|reference| repo.find(reference)).transpose()?;
        let mut bases = Bases::new(repo);
        // The job whose reports these are may have been recorded already.
        let earlier = Past::builds(past)?
            .into_iter()
            .filter(|earlier| earlier.commit != Some(head.to_string()));
        earlier.for_each(|earlier| bases.add(&earlier));
        for base in [named, bases.find(build, head), measured].into_iter().flatten() {
            let steps = repo.steps(base, head)?;
            if !steps.is_empty() {
                return Ok(steps);
            }
        }
        Ok(Vec::new())
    }

    fn read_given(
        &self,
        repo: &Repo,
        measured: Commit,
        progress: &dyn Progress,
    ) -> Result<Snapshot, Error> {
        let mut reading = coverage::read(&self.coverage.paths, progress)?;
        root(&mut reading, repo, measured)?.message().inspect(|message| progress.note(message));
        Ok(finish(reading))
    }
}

/// The tests that ran in any variant, and the places of those that failed in any.
fn verdicts(history: &History) -> (Vec<TestId>, Vec<usize>) {
    let results = history.jobs().iter().flat_map(Job::candidates);
    let mut results: Vec<_> = results.map(|result| (result.test, result.faults() == 0)).collect();
    results.sort_unstable();
    results.dedup_by_key(|&mut (test, _)| test);
    let failing = (0..results.len()).filter(|&place| !results[place].1).collect();
    (results.into_iter().map(|(test, _)| test).collect(), failing)
}
