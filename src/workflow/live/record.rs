//! Adds the results of the job that has just run to the store.

use std::path::PathBuf;

use jiff::{Timestamp, Unit};
use schemars::JsonSchema;
use serde::Serialize;

use super::checkpoints::Learner;
use super::notes::Notes;
use super::{LiveJob, checkout};
use crate::changes::Untracked;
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
    /// It was not meant to run all of its variant's tests.
    pub partial: bool,
}

/// What `record --json` prints.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RecordOutcome {
    pub build: String,
    pub variant: String,
    pub shard: Option<String>,
    pub totals: Totals,
    /// Such as `3 files since 1a2b3c4`, if this job settled its build's code change.
    pub change: Option<String>,
    /// Why files were left out. The others are recorded all the same.
    pub refused: Vec<String>,
    pub warnings: Vec<String>,
}

impl Record {
    /// If nothing can be recorded, `progress` is told of each file that was refused.
    pub fn run(&self, progress: &dyn Progress) -> Result<RecordOutcome, Error> {
        let build = self.job.build().ok_or(Error::NoBuild)?.to_owned();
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
        let totals = recorded.extractions.iter().map(|file| file.totals).sum();
        let project = self.job.keys.project.as_deref().unwrap_or_default();
        let store = Store::open_for(&self.job.store, project)?;
        let record = self.archive(recorded, &store)?;

        let mut outcome = RecordOutcome {
            build,
            variant: self.job.name().to_owned(),
            shard: record.recording.as_ref().and_then(|recording| recording.shard.clone()),
            totals,
            change: None,
            refused: refused.iter().map(Error::to_string).collect(),
            warnings: Vec::new(),
        };
        // The job is safe by now, whatever is wrong with the rest of the store.
        match self.learn(&record, &store, &mut outcome, progress) {
            Err(cause @ Error::SetAside(_)) => return Err(cause),
            Err(cause) => outcome.warnings.push(format!("`order` cannot use the store: {cause}")),
            Ok(()) => {}
        }
        Ok(outcome)
    }

    fn archive(&self, mut recorded: Recorded, store: &Store) -> Result<JobRecord, Error> {
        let LiveJob { keys, shard, checkout, .. } = &self.job;
        let commit = keys.build.commit.clone().or_else(|| checkout.as_ref()?.commit());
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
        Ok(store.update_job(record, None)?)
    }

    /// Does the default policy's learning now, so that the next `order` need not.
    fn learn(
        &self,
        record: &JobRecord,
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
        match self.keep_change(&mut layout, store) {
            Err(Error::Changes(cause)) => {
                outcome.warnings.push(format!("the build's change is not recorded, since {cause}"))
            }
            kept => outcome.change = kept?.as_ref().map(checkout::describe),
        }
        let learner = Learner { policy: &Policy::default(), strategy: Strategy::Wts, seed: 0 };
        learner.after(layout.build_count(), &layout, store, progress).map(drop)
    }

    /// A build's first job settles its change. Untracked files are left out, since tests leave them.
    fn keep_change(&self, layout: &mut Layout<'_>, store: &Store) -> Result<Option<Change>, Error> {
        let build = &self.job.keys.build;
        let stored = layout.change_of(&build.name);
        let is_unknown = stored.is_none_or(|stored| stored.file.is_none());
        let Some(checkout) = self.job.checkout.as_ref().filter(|_| is_unknown) else {
            return Ok(None);
        };
        let earlier = layout.builds().take(layout.builds_before(&build.name));
        let change = checkout.change(build, earlier, Untracked::None);
        let finding = if change.is_ok() { Finding::Checkout } else { Finding::NoBase };
        store.update_change(&build.name, (finding, change.as_ref().ok()), stored)?;
        layout.reread_changes()?;
        Ok(Some(change?))
    }
}
