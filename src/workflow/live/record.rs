//! Adds the results of the job that has just run to the store.

use std::path::PathBuf;

use jiff::{Timestamp, Unit};
use schemars::JsonSchema;
use serde::Serialize;

use super::checkpoints::Learner;
use super::notes::Notes;
use super::remember::remember;
use super::{Checkout, LiveJob, Remembered, checkout};
use crate::changes::{self, Repo, Untracked};
use crate::coverage::{self, Reading};
use crate::dataset::assemble::{Advice, Layout, Reason};
use crate::extractors::{Extraction, Totals};
use crate::history::Change;
use crate::prioritize::{Policy, Strategy};
use crate::progress::Progress;
use crate::store::{
    BuildRecord, Finding, JobRecord, Recorded, Recording, ServiceStatus, Store, digest,
};
use crate::workflow::{Error, extract};

pub struct Record {
    pub job: LiveJob,
    /// Logs, reports or folders of them.
    pub files: Vec<PathBuf>,
    /// Reports of per-test coverage. With some, there need be no results.
    pub coverage: Vec<PathBuf>,
    /// It was not meant to run all of its variant's tests.
    pub partial: bool,
}

/// What `record --json` prints.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RecordOutcome {
    /// Empty if only coverage was recorded, outside any build.
    pub build: String,
    pub variant: String,
    pub shard: Option<String>,
    pub totals: Totals,
    /// Such as `3 files since 1a2b3c4`, if this job settled its build's code change.
    pub change: Option<String>,
    pub coverage: Option<Remembered>,
    /// Why files were left out. The others are recorded all the same.
    pub refused: Vec<String>,
    pub warnings: Vec<String>,
}

impl Record {
    /// If nothing can be recorded, `progress` is told of each file that was refused.
    pub fn run(&self, progress: &dyn Progress) -> Result<RecordOutcome, Error> {
        let read_coverage = || coverage::read(&self.coverage, progress).map_err(Error::from);
        let mut outcome = RecordOutcome {
            build: self.job.keys.build.name.clone(),
            variant: self.job.name().to_owned(),
            ..RecordOutcome::default()
        };
        let open = || {
            Store::open_for(&self.job.store, self.job.keys.project.as_deref().unwrap_or_default())
        };
        if self.files.is_empty() {
            let (reading, store) = (read_coverage()?, open()?);
            let checkout = self.checkout(Some(&reading), &store)?;
            let build = (&self.job.keys.build, self.partial);
            outcome.coverage =
                Some(remember(reading, build, checkout.as_ref(), &store, &mut outcome.warnings)?);
            return Ok(outcome);
        }
        self.job.build().ok_or(Error::NoBuild)?;
        let (mut recorded, mut refused) = (Recorded::default(), Vec::new());
        for item in extract(&self.files) {
            match item {
                Ok(file) => recorded.add(file.extraction),
                Err(refusal) => refused.push(refusal),
            }
        }
        recorded.lost = !refused.is_empty();
        // A runner may find that none of the tests that it was told to run is there any more.
        let is_empty_run =
            |file: &Extraction| !file.formats.is_empty() && file.complete && !file.job.failed;
        let has_news = |file: &Extraction| file.totals.tests > 0 || !file.results.is_empty();
        if !recorded.extractions.iter().any(|file| has_news(file) || is_empty_run(file)) {
            let cause = refused.pop().unwrap_or(Error::NothingToRecord);
            refused.iter().for_each(|refusal| progress.note(&refusal.to_string()));
            return Err(cause);
        }
        outcome.totals = recorded.extractions.iter().map(|file| file.totals).sum();
        let reading = (!self.coverage.is_empty()).then(read_coverage).transpose();
        let store = open()?;
        let checkout = self.checkout(reading.as_ref().ok().and_then(Option::as_ref), &store)?;
        let (record, is_subset) = self.archive(recorded, checkout.as_ref(), &store)?;
        outcome.shard = record.recording.as_ref().and_then(|recording| recording.shard.clone());

        let keep = |reading| {
            remember(
                reading,
                (&record.build, is_subset),
                checkout.as_ref(),
                &store,
                &mut outcome.warnings,
            )
        };
        match reading.and_then(|reading| reading.map(keep).transpose()) {
            Ok(kept) => outcome.coverage = kept,
            Err(refusal) => refused.push(refusal),
        }
        outcome.refused = refused.iter().map(Error::to_string).collect();
        // The job is safe by now, whatever is wrong with the rest of the store.
        match self.learn(&record, checkout.as_ref(), &store, &mut outcome, progress) {
            Err(cause @ Error::SetAside(_)) => return Err(cause),
            Err(cause) => outcome.warnings.push(format!("`order` cannot use the store: {cause}")),
            Ok(()) => {}
        }
        Ok(outcome)
    }

    /// Coverage says little without the change, so the working folder is taken if it is that code.
    fn checkout(
        &self,
        reading: Option<&Reading>,
        store: &Store,
    ) -> Result<Option<Checkout>, Error> {
        let known = store.coverage_records()?;
        let is_its_code =
            |repo: &Repo| {
                known.iter().rev().any(|record| {
                    record.commit.as_ref().is_some_and(|id| repo.commit(id).is_some())
                }) || reading.is_some_and(|reading| checkout::has_files_of(repo, reading))
            };
        let is_of_use = reading.is_some() || !known.is_empty();
        Ok(self.job.checkout.clone().or_else(|| is_of_use.then(|| Checkout::here(is_its_code))?))
    }

    /// Also says whether the job was meant to leave some tests to no other job.
    fn archive(
        &self,
        mut recorded: Recorded,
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
        recorded.deferred = Vec::from_iter(subset.deferred);
        let mut record = JobRecord {
            build: BuildRecord { commit, ..keys.build.clone() },
            name: keys.name.clone(),
            workflow: keys.workflow.clone(),
            attempt: keys.attempt,
            status: is_partial.then_some(ServiceStatus::Unfinished),
            files: vec![store.add_recorded(&recorded)?],
            recording: Some(Recording { service_id: keys.id.clone(), shard }),
            ..JobRecord::default()
        };
        // Named by all but the time, so that recording it again adds no second job.
        record.id = format!("recorded-{}", digest(&record));
        // Parquet holds nothing finer.
        record.started_at = Timestamp::now().round(Unit::Microsecond).ok();
        Ok((store.update_job(record, None)?, is_partial || !recorded.deferred.is_empty()))
    }

    /// Does the default policy's learning now, so that the next `order` need not.
    fn learn(
        &self,
        record: &JobRecord,
        checkout: Option<&Checkout>,
        store: &Store,
        outcome: &mut RecordOutcome,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        let mut layout = Layout::cached(store, &self.job.config, progress)?;
        match layout.fate(&record.key()) {
            Some(Ok((variant, totals))) => {
                (outcome.variant, outcome.totals) = (variant.into(), totals)
            }
            Some(Err((Reason::Ignored, _))) => {
                outcome.warnings.push(Reason::Ignored.explanation().into())
            }
            Some(Err((reason, advice))) => {
                let remedy = |Advice { runner, remedy, .. }| format!(".\nFor {runner}, {remedy}");
                let remedies = String::from_iter(advice.into_iter().map(remedy));
                return Err(Error::SetAside(format!("{}{remedies}", reason.explanation())));
            }
            None => {}
        }
        match self.keep_change(&record.build, checkout, &mut layout, store) {
            // Nobody asked for the first build's change.
            Err(Error::Changes(changes::Error::NoBase)) if self.job.checkout.is_none() => {}
            Err(Error::Changes(cause)) => {
                outcome.warnings.push(format!("the build's change is not recorded, since {cause}"))
            }
            kept => outcome.change = kept?.as_ref().map(checkout::describe),
        }
        let learner = Learner { policy: &Policy::default(), strategy: Strategy::Wts, seed: 0 };
        learner.after(layout.build_count(), &layout, store, progress).map(drop)
    }

    /// A build's first job settles its change. Untracked files are left out, since tests leave them.
    fn keep_change(
        &self,
        recorded: &BuildRecord,
        checkout: Option<&Checkout>,
        layout: &mut Layout<'_>,
        store: &Store,
    ) -> Result<Option<Change>, Error> {
        let build = &self.job.keys.build;
        let stored = layout.change_of(&build.name);
        let is_unknown = stored.is_none_or(|stored| stored.file.is_none());
        let Some(checkout) = checkout.filter(|_| is_unknown) else { return Ok(None) };
        let earlier = layout.builds_before(&build.name);
        let read = || {
            let repo = Repo::open(&checkout.path)?;
            let inherited = layout.memory().inherited((&repo, repo.head()?), recorded, earlier);
            let base = checkout.base_or(
                &repo,
                build,
                layout.builds().take(earlier),
                inherited.as_ref().map(|found| found.0),
            )?;
            let change = repo.working_change(base, Untracked::None)?;
            let carry = |(measured, files)| {
                Ok((files, repo.carry_working(&change, measured, Untracked::None)?))
            };
            let bearing = inherited.map(carry).transpose();
            bearing.map(|bearing| (change, bearing))
        };
        let found: Result<_, changes::Error> = read();
        let (change, bearing) =
            found.as_ref().ok().map(|(change, bearing)| (change, bearing.as_ref())).unzip();
        let finding = if found.is_ok() { Finding::Checkout } else { Finding::NoBase };
        let stored = store.update_change(&build.name, (finding, change), stored)?;
        if let Some((stored, (files, carried))) = stored.zip(bearing.flatten()) {
            store.update_bearing(&stored, files.clone(), carried)?;
        }
        layout.reread_changes()?;
        Ok(Some(found?.0))
    }
}
