//! The `blame` command: ranks a build's commits by how likely each is to have broken each failing
//! test.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use failfirst_engine::coverage::{JobVerdicts, MatchedCoverage, Suspicion};
use failfirst_engine::features::ContextCache;
use failfirst_engine::history::{Change, History, HistoryBuilder, Job, TestId};
use failfirst_engine::progress::Progress;
use serde::Serialize;

use super::load_diff_and_coverage::StoredHistory;
use super::record::as_recorded;
use super::{GivenCoverage, LiveJob};
use crate::assemble::{self, BuildIndex};
use crate::error::Error;
use crate::harvest::extract::extract;
use crate::source::coverage::load::{
    describe_matched_tests, into_lazy_coverage, match_to_repository,
};
use crate::source::coverage::{self, Error::NoKnownTests};
use crate::source::git::{BaseFinder, Commit, NonMergeCommit, Repo, Untracked};
use crate::store::{BuildRecord, Store, is_store};

/// A request to find the commits behind a job's failures, with the options of `blame`.
pub struct Blame {
    pub job: LiveJob,
    /// The failing job's reports or logs. If empty, the results of a stored build are used, by
    /// default the last.
    pub files: Vec<PathBuf>,
    pub coverage: GivenCoverage,
}

/// One failing test and its suspect commits, which is a line of `blame --json`.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct BlamedTest {
    pub test: String,
    /// All of the build's commits except merges, the likeliest first. In a tie, the later commit is
    /// first.
    pub commits: Vec<Suspect>,
}

/// One commit, with the evidence that it broke a test.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Suspect {
    /// The commit's id. Null for the checkout's uncommitted edits.
    pub commit: Option<String>,
    /// The first line of the commit's message.
    pub subject: String,
    #[serde(flatten)]
    pub suspicion: Suspicion,
}

impl Blame {
    /// Returns each failing test with its suspect commits. The list is empty if no test failed.
    pub fn run(&self, progress: &dyn Progress) -> Result<Vec<BlamedTest>, Error> {
        let LiveJob { store, config, keys, checkout, .. } = &self.job;
        let repo = Repo::open(checkout.as_ref().map_or(Path::new("."), |checkout| &checkout.path))?;
        let needs_store = self.files.is_empty() || self.coverage.paths.is_empty();
        let store = (needs_store || is_store(store)).then(|| Store::open(store)).transpose()?;
        let index =
            store.as_ref().map(|store| BuildIndex::new(store, config, progress)).transpose()?;
        let (history, build, head) = match index.as_ref().filter(|_| self.files.is_empty()) {
            Some(index) => self.stored_build(index, &repo)?,
            None => (self.read_reports()?, keys.build.clone(), repo.head()?),
        };
        let past = index.as_ref().map(|index| StoredHistory::before(index, &build.name));
        let (tests, failing) = verdicts(&history);
        if failing.is_empty() {
            return Ok(Vec::new());
        }
        let inherited = past.filter(|_| self.coverage.paths.is_empty());
        let inherited = inherited.map(|past| past.inherited(&repo, head, &build.name));
        let inherited = inherited.map(|found| found.ok_or(Error::NoCoverage)).transpose()?;
        let named = self.coverage.at.as_ref().map(|at| repo.resolve(at)).transpose()?;
        let measured = inherited.as_ref().map(|&(commit, _)| commit).or(named);
        // Untracked files are ignored, since tests leave files behind. A stored build has no
        // uncommitted edits.
        let edits = (!self.files.is_empty()).then(|| repo.working_tree(Untracked::None));
        let edits = edits.transpose()?.filter(|tree| tree.has_uncommitted_edits);
        let commits = self.commits(&repo, head, &build, past, measured)?;
        let base = commits.first().map(|first| first.parent).or(edits.as_ref().map(|_| head));
        let measured = measured.unwrap_or(base.ok_or(Error::NoNewCommits)?);
        let coverage = match past.zip(inherited) {
            Some((past, (_, files))) => past.index.store().read_coverage(&files, None)?,
            None => {
                let mut parsed = coverage::read(&self.coverage.paths, progress)?;
                let rooted = match_to_repository(&mut parsed, &repo, measured)?;
                rooted.message().inspect(|message| progress.note(message));
                into_lazy_coverage(parsed)
            }
        };
        let coverage = (coverage.fetch)().ok_or(Error::NoCoverage)?;
        let all_tests: Vec<_> = history.tests().iter().collect();
        progress.note(&describe_matched_tests(&coverage, &all_tests).map_err(NoKnownTests)?);

        let matched = &MatchedCoverage::new(coverage, history.names());
        let lookups = ContextCache::new(history.names());
        let verdicts = JobVerdicts { coverage: matched, tests: &tests, failing: &failing };
        let unranked = |&position: &usize| BlamedTest {
            test: history.test(tests[position]).name.clone(),
            commits: Vec::new(),
        };
        let mut blamed: Vec<_> = failing.iter().map(unranked).collect();
        let mut add_suspect = |commit: Option<String>, subject: &str, change, mapped: &Change| {
            let own_files = lookups.build_context(None, Some(&change), None).own_files(&tests);
            let is_changed =
                |index: usize| own_files.as_ref().is_some_and(|all| all[index].is_some());
            let suspicions = verdicts.score_change(&matched.changed_code(mapped), is_changed);
            for (test, suspicion) in blamed.iter_mut().zip(suspicions) {
                let subject = subject.to_owned();
                test.commits.push(Suspect { commit: commit.clone(), subject, suspicion });
            }
        };
        if let Some(tree) = &edits {
            let edits = repo.change(head, tree)?;
            let mapped = repo.map_change(&edits, measured, tree)?;
            add_suspect(None, "uncommitted edits", edits, &mapped);
        }
        for NonMergeCommit { commit, parent, subject } in commits.into_iter().rev() {
            let tree = &repo.tree_of(commit)?;
            let change = repo.change(parent, tree)?;
            let mapped = repo.map_change(&change, measured, tree)?;
            add_suspect(Some(commit.to_string()), &subject, change, &mapped);
        }
        for test in &mut blamed {
            test.commits.sort_by_key(|suspect| Reverse(suspect.suspicion.strength()));
        }
        Ok(blamed)
    }

    /// Reads the named build, or else the last, from the store. Returns its results, its record and
    /// its commit.
    fn stored_build(
        &self,
        index: &BuildIndex<'_>,
        repo: &Repo,
    ) -> Result<(History, BuildRecord, Commit), Error> {
        let is_meant = |(build, _): &(BuildRecord, usize)| {
            self.job.build().is_none_or(|name| name == build.name)
        };
        let found = index.builds().zip(0..).filter(is_meant).last();
        let (build, position) =
            found.ok_or_else(|| Error::NoSuchBuild(self.job.build().map(str::to_owned)))?;
        let head =
            build.commit.as_ref().map_or_else(|| repo.head(), |commit| repo.resolve(commit))?;
        Ok((index.history(position..position + 1, HistoryBuilder::default(), false)?, build, head))
    }

    fn read_reports(&self) -> Result<History, Error> {
        let files = extract(&self.files).collect::<Result<Vec<_>, _>>()?;
        if files.iter().all(|file| file.extraction.results.is_empty()) {
            return Err(Error::NoResults);
        }
        Ok(assemble::single_job_history(as_recorded(files), &self.job.config)?)
    }

    /// Returns the commits that may have broken the tests: those since `--base`, or else since the
    /// last build, or else since the commit at which the coverage was collected.
    fn commits(
        &self,
        repo: &Repo,
        head: Commit,
        build: &BuildRecord,
        past: Option<StoredHistory<'_>>,
        measured: Option<Commit>,
    ) -> Result<Vec<NonMergeCommit>, Error> {
        let named = self.job.checkout.as_ref().and_then(|checkout| checkout.base.as_ref());
        let named = named.map(|reference| repo.resolve(reference)).transpose()?;
        let mut bases = BaseFinder::new(repo);
        // The job whose reports these are may have been recorded already.
        let mut earlier = StoredHistory::builds(past)?;
        earlier.retain(|earlier| earlier.commit != Some(head.to_string()));
        earlier.iter().for_each(|earlier| bases.add(earlier));
        for base in [named, bases.find(build, head), measured].into_iter().flatten() {
            let commits = repo.commits_between(base, head)?;
            if !commits.is_empty() {
                return Ok(commits);
            }
        }
        Ok(Vec::new())
    }
}

/// Returns the tests that ran in any of the history's jobs, and the indexes among them of those
/// that failed in any.
fn verdicts(history: &History) -> (Vec<TestId>, Vec<usize>) {
    let results = history.jobs().iter().flat_map(Job::candidates);
    let mut results: Vec<_> = results.map(|result| (result.test, result.faults() == 0)).collect();
    results.sort_unstable();
    results.dedup_by_key(|&mut (test, _)| test);
    let failing = (0..results.len()).filter(|&position| !results[position].1).collect();
    (results.into_iter().map(|(test, _)| test).collect(), failing)
}
