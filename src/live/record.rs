//! The `record` command: adds the results of the job that has just run to the store.

use std::path::{Component, Path, PathBuf};

use failfirst_engine::progress::Progress;
use failfirst_extractors::{Extraction, Totals};
use jiff::{Timestamp, Unit};
use serde::Serialize;

use super::notes_between_commands::Notes;
use super::record_change::ChangeRecorder;
use super::record_coverage::{MeasuredRun, store_coverage};
use super::train_from_checkpoint::PolicyTrainer;
use super::{Checkout, LiveJob, RecordedCoverage, head_and_base_commits};
use crate::assemble::{Advice, SetAsideReason::Ignored, single_job_history};
use crate::common::files::{relative_name, without_compression_suffix};
use crate::common::secrets::{mask, mask_path};
use crate::error::Error;
use crate::harvest::extract::{ExtractedFile, extract};
use crate::source::coverage::load::has_covered_files;
use crate::source::coverage::{self, ParsedCoverage};
use crate::source::git::{self, Repo};
use crate::source::test_files::TestLister;
use crate::store::{
    BuildRecord, JobRecord, RecordedResults, Recording, ServiceStatus, SourceTest, Store, digest,
};

const SEPARATE_RUN: &str = "this build and variant has another run of these tests, perhaps of other \
    code, so a test that failed in either counts as failed and not as flaky; give each build its own \
    --build and each job of a matrix its own --variant, and record a job's retries in one call";

/// A request to record one job's results, with the options of `record`.
pub struct Record {
    pub job: LiveJob,
    /// The job's logs and reports, or folders of them.
    pub files: Vec<PathBuf>,
    /// The job's per-test coverage reports. If there are any, `files` may be empty.
    pub coverage: Vec<PathBuf>,
    /// Whether the job was meant to run only some of its tests, so that the missing ones are not
    /// taken to be deleted.
    pub partial: bool,
}

/// What was recorded of a job, which `record --json` prints.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RecordOutcome {
    /// The build's name. Empty if only coverage was recorded, outside any build.
    pub build: String,
    pub variant: String,
    pub shard: Option<String>,
    pub totals: Totals,
    /// The build's code change, such as `3 files since 1a2b3c4`, if this job was the one that
    /// stored it.
    pub change: Option<String>,
    pub coverage: Option<RecordedCoverage>,
    /// The error for each log, report or coverage input that could not be recorded. The other files
    /// are recorded all the same.
    pub refused: Vec<String>,
    pub warnings: Vec<String>,
}

impl Record {
    /// Adds the job's results and coverage to the store. If no file has results to record, returns
    /// the error of the last file that could not be read, and tells `progress` of the other errors.
    pub fn run(&self, progress: &dyn Progress) -> Result<RecordOutcome, Error> {
        let mut outcome = RecordOutcome {
            build: mask(&self.job.keys.build.name).into_owned(),
            variant: mask(self.job.name()).into_owned(),
            ..RecordOutcome::default()
        };
        if self.files.is_empty() {
            outcome.coverage = Some(self.record_coverage_only(progress)?);
            return Ok(outcome);
        }
        self.job.build().ok_or(Error::UnnamedBuild)?;
        let mut files = Vec::new();
        let mut refused = Vec::new();
        for item in extract(&self.files) {
            match item {
                Ok(file) => files.push(file),
                Err(refusal) => refused.push(Error::from(refusal)),
            }
        }
        // An empty run is valid: all the tests that the runner was told to run may have been
        // deleted.
        let is_empty_run =
            |file: &Extraction| !file.formats.is_empty() && file.complete && !file.job.failed;
        let has_results = |file: &Extraction| {
            file.totals.tests > 0 || !file.results.is_empty() || !file.test_tasks.is_empty()
        };
        if !files.iter().any(|file| has_results(&file.extraction) || is_empty_run(&file.extraction))
        {
            let cause = refused.pop().unwrap_or(Error::NothingToRecord);
            refused.iter().for_each(|refusal| progress.note(&refusal.to_string()));
            return Err(cause);
        }
        let read_coverage = || coverage::read(&self.coverage, progress).map_err(Error::from);
        let parsed = (!self.coverage.is_empty()).then(read_coverage).transpose();
        let store = self.open_store()?;
        outcome.warnings = self.drop_stale(&mut files, &store)?;
        let mut recorded = RecordedResults { lost: !refused.is_empty(), ..as_recorded(files) };
        outcome.totals = recorded.extractions.iter().map(|file| file.totals).sum();
        let checkout = self.checkout(parsed.as_ref().ok().and_then(Option::as_ref), &store);
        let (record, is_subset) = self.archive(&mut recorded, checkout.as_ref(), &store)?;
        outcome.shard = record.recording.as_ref().and_then(|recording| recording.shard.clone());

        let keep = |parsed| {
            let partial = is_subset || recorded.extractions.iter().any(|file| !file.complete);
            let results = Some(&single_job_history(recorded, &self.job.config)?);
            let run = MeasuredRun { build: &record.build, partial, results };
            store_coverage(parsed, run, checkout.as_ref(), &store, progress)
        };
        match parsed.and_then(|parsed| parsed.map(keep).transpose()) {
            Ok(kept) => outcome.coverage = kept,
            Err(refusal) => refused.push(refusal),
        }
        outcome.refused = refused.iter().map(Error::to_string).collect();
        // The job is archived by now, so trouble with the rest of the store is only a warning.
        match self.learn(&record, checkout.as_ref(), &store, &mut outcome, progress) {
            Err(cause @ Error::JobSetAside(_)) => return Err(cause),
            Err(cause) => outcome.warnings.push(format!("`order` cannot use the store: {cause}")),
            Ok(()) => {}
        }
        Ok(outcome)
    }

    /// Removes from `files` the reports that an earlier run left behind, and returns warnings about
    /// them. Also notes in the store that `record` has read every file, coverage included.
    fn drop_stale(
        &self,
        files: &mut Vec<ExtractedFile>,
        store: &Store,
    ) -> Result<Vec<String>, Error> {
        let notes = Notes::of(store, &self.job);
        let build = &self.job.keys.build.name;
        let mut seen = notes.recorded_files();
        let started = notes.starts().filter(|_| !files.is_empty());
        let warnings = seen.drop_stale(files, build, started)?;
        self.coverage.iter().for_each(|path| _ = seen.add(path, build));
        notes.save_recorded_files(&seen)?;
        started.inspect(|_| notes.remove_starts());
        Ok(warnings)
    }

    /// Returns the git checkout that the user named, or else the working folder if it holds the
    /// code that the job's coverage, or stored coverage, describes. Coverage is of little use
    /// without the code change, which is read from the checkout.
    fn checkout(&self, parsed: Option<&ParsedCoverage>, store: &Store) -> Option<Checkout> {
        // Damage elsewhere in the store must not stop this job from being recorded.
        let known = store.coverage_records().unwrap_or_default();
        let is_its_code = |repo: &Repo| {
            let mut commits = known.iter().rev().filter_map(|record| record.commit.as_ref());
            commits.any(|id| repo.find_by_id(id).is_some())
                || parsed.is_some_and(|parsed| has_covered_files(repo, parsed))
        };
        let is_of_use = parsed.is_some() || !known.is_empty();
        self.job.checkout.clone().or_else(|| is_of_use.then(|| Checkout::here(is_its_code))?)
    }

    fn open_store(&self) -> Result<Store, Error> {
        Ok(Store::open_for(&self.job.store, self.job.keys.project.as_deref().unwrap_or_default())?)
    }

    /// Records coverage that comes with no test results.
    fn record_coverage_only(&self, progress: &dyn Progress) -> Result<RecordedCoverage, Error> {
        let parsed = coverage::read(&self.coverage, progress)?;
        let store = self.open_store()?;
        self.drop_stale(&mut Vec::new(), &store)?;
        let checkout = self.checkout(Some(&parsed), &store);
        let noted =
            self.job.build().map(|_| Notes::of(&store, &self.job).claim_subset()).transpose()?;
        let is_subset =
            self.partial || noted.is_some_and(|noted| noted.is_rest || !noted.deferred.is_empty());
        let run = MeasuredRun { build: &self.job.keys.build, partial: is_subset, results: None };
        store_coverage(parsed, run, checkout.as_ref(), &store, progress)
    }

    /// Writes the job and its results to the store, and returns the job's record. Also returns
    /// whether the job left out tests that no other shard runs.
    fn archive(
        &self,
        recorded: &mut RecordedResults,
        checkout: Option<&Checkout>,
        store: &Store,
    ) -> Result<(JobRecord, bool), Error> {
        let LiveJob { keys, shard, .. } = &self.job;
        let commit = keys.build.commit.clone().or_else(|| checkout?.commit());
        let mut subset = Notes::of(store, &self.job).claim_subset()?;
        let only_shard = (subset.shards.len() == 1).then(|| subset.shards.pop_first()).flatten();
        let shard = shard.map(|shard| shard.to_string()).or(only_shard);
        let is_partial =
            self.partial || subset.is_rest || shard.is_none() && !subset.shards.is_empty();
        recorded.deferred = subset.deferred.into_iter().collect();
        let file = store.add_recorded(recorded)?;
        // Two runs are retries only if they have one commit, and no other job can share their name.
        // Otherwise each is marked with its results' hash.
        let run = file.sha256.clone().filter(|_| commit.is_none() || keys.may_share_name);
        let source_tests = self.source_tests(recorded, checkout);
        let mut record = JobRecord {
            source_tests: source_tests.map(|tests| store.add_source_tests(&tests)).transpose()?,
            build: BuildRecord { commit, ..keys.build.clone() },
            name: keys.name.clone(),
            workflow: keys.workflow.clone(),
            attempt: keys.attempt,
            status: is_partial.then_some(ServiceStatus::Unfinished),
            files: vec![file],
            recording: Some(Recording { service_id: keys.id.clone(), shard, run }),
            ..JobRecord::default()
        };
        // The id covers everything but the time, so that recording the same job again adds no
        // second one.
        record.id = format!("recorded-{}", digest(&record));
        // Parquet stores nothing finer than microseconds.
        record.started_at = Timestamp::now().round(Unit::Microsecond).ok();
        Ok((store.update_job(record, None)?, is_partial || !recorded.deferred.is_empty()))
    }

    /// Lists the test files and classes of the job's commit, if the job names no passing test. With
    /// no checkout given, the working folder serves if it has the commit that the CI service names.
    fn source_tests(
        &self,
        recorded: &RecordedResults,
        checkout: Option<&Checkout>,
    ) -> Option<Vec<SourceTest>> {
        let files = &recorded.extractions;
        if files.iter().flat_map(|file| &file.results).any(|result| !result.partial) {
            return None;
        }
        let has_commit = |repo: &Repo| repo.has_commit_of(&self.job.keys.build);
        let checkout = checkout.cloned().or_else(|| Checkout::here(has_commit))?;
        let runners: Vec<_> =
            files.iter().flat_map(|file| &file.job.runners).map(String::as_str).collect();
        let repo = Repo::open(&checkout.path).ok()?;
        TestLister::new(&repo).list(repo.head().ok()?, &runners).ok()
    }

    /// Indexes the recorded job, stores its build's code change, and trains the default policy on
    /// it. Fails if the job's results cannot be used in the history.
    fn learn(
        &self,
        record: &JobRecord,
        checkout: Option<&Checkout>,
        store: &Store,
        outcome: &mut RecordOutcome,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        let mut index = self.job.open_index(store, progress)?;
        match index.job_outcome(&record.key()) {
            Some(Ok((variant, totals))) => {
                (outcome.variant, outcome.totals) = (variant.into(), totals)
            }
            Some(Err((Ignored, _))) => outcome.warnings.push(Ignored.explanation().into()),
            Some(Err((reason, advice))) => {
                let remedy = |Advice { runner, remedy, .. }| format!(".\nFor {runner}, {remedy}");
                let remedies: String = advice.into_iter().map(remedy).collect();
                return Err(Error::JobSetAside(format!("{}{remedies}", reason.explanation())));
            }
            None => {}
        }
        if index.has_separate_run(record)? {
            outcome.warnings.push(SEPARATE_RUN.to_owned());
        }
        let recorder =
            ChangeRecorder { build: &self.job.keys.build, recorded: &record.build, checkout };
        match recorder.run(&mut index) {
            // `order` has already said why, if that is worth saying.
            Err(Error::Git(_)) if checkout.is_none() => {}
            // The first commit has no base. That is not worth a warning unless the user named a
            // checkout.
            Err(Error::Git(git::Error::NoBase)) if self.job.checkout.is_none() => {}
            Err(Error::Git(cause)) => {
                outcome.warnings.push(format!("the build's change is not recorded, since {cause}"))
            }
            kept => outcome.change = kept?.as_ref().map(head_and_base_commits::describe),
        }
        PolicyTrainer::train_default(&index, progress).map(drop)
    }
}

/// Converts parsed logs and reports to the form that the store keeps, each with its path relative
/// to the working folder. If some lie outside it, the paths are relative to their common parent, so
/// that the store reveals nothing of the machine.
pub(super) fn as_recorded(files: Vec<ExtractedFile>) -> RecordedResults {
    let absolute = |file: &str| {
        let mut whole = PathBuf::new();
        for part in std::path::absolute(file).unwrap_or_default().components() {
            if part == Component::ParentDir { _ = whole.pop() } else { whole.push(part) }
        }
        whole
    };
    let paths: Vec<PathBuf> = files.iter().map(|file| absolute(&file.file)).collect();
    let working_folder = absolute(".");
    let above_first = paths.iter().take(1).flat_map(|first| first.ancestors().skip(1));
    let mut roots = [working_folder.as_path()].into_iter().chain(above_first);
    let root = roots.find(|root| paths.iter().all(|path| path.starts_with(root)));
    let mut recorded = RecordedResults::default();
    for (path, file) in paths.iter().zip(files) {
        let name = relative_name(path, root.unwrap_or(Path::new("")));
        let mut name = without_compression_suffix(&name).to_owned();
        mask_path(&mut name);
        recorded.add(name, file.extraction);
    }
    recorded
}
