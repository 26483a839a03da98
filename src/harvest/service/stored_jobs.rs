//! The jobs and runs that earlier harvests stored, which need not be downloaded again.

use std::collections::{BTreeMap, HashSet};

use super::ci_provider_trait::Service;
use crate::store::{self, JobKey, JobRecord, NoLog, RunRecord, Store};

/// The store's job and run records, as they were when a harvest started.
#[derive(Default)]
pub(super) struct StoredJobs {
    jobs: BTreeMap<JobKey, JobRecord>,
    /// The runs, by their [`Service::run_name`].
    pub(super) runs: BTreeMap<String, RunRecord>,
    /// Whether the store still has every job and file of every stored run.
    pub(super) is_intact: bool,
}

impl StoredJobs {
    /// Loads the store's job and run records. A job whose log or report is missing from the store,
    /// as after a damaged one was removed, counts as never fetched, and its run as incomplete.
    pub(super) fn load(store: &Store) -> Result<Self, store::Error> {
        let mut stored = Self { jobs: BTreeMap::new(), runs: store.runs()?, is_intact: true };
        let mut intact_jobs = HashSet::new();
        for mut job in store.jobs()? {
            if store.has_all_files(&job) {
                intact_jobs.insert(job.key());
            } else {
                job.files.retain(|file| store.has_file(file));
                job.no_log = Some(NoLog::NotFetched("a file was deleted from the store".into()));
            }
            stored.jobs.insert(job.key(), job);
        }
        for run in stored.runs.values_mut() {
            if !run.jobs.iter().all(|job| intact_jobs.contains(job)) {
                stored.is_intact = false;
                run.version = None;
                run.artifacts.clear();
            }
        }
        Ok(stored)
    }

    pub(super) fn has_any_file(&self) -> bool {
        self.jobs.values().any(|job| !job.files.is_empty())
    }

    /// Returns the stored runs that came from `service`, each with its id.
    pub(super) fn runs_of(&self, service: &Service) -> impl Iterator<Item = (&str, &RunRecord)> {
        let prefix = service.run_name("");
        self.runs.iter().filter_map(move |(name, run)| Some((name.strip_prefix(&prefix)?, run)))
    }

    /// Returns the stored record of the job attempt that `record` describes, if there is one. Also
    /// sets the attempt number in `record` if the CI service gave none.
    ///
    /// Travis reuses a restarted job's id and erases its old log, so a job whose start time differs
    /// from those stored is numbered as a further attempt.
    pub(super) fn match_attempt(&self, record: &mut JobRecord) -> Option<&JobRecord> {
        if record.attempt.is_some() {
            return self.jobs.get(&record.key());
        }
        let (build, id, _) = record.key();
        let range = (build.clone(), id.clone(), None)..=(build, id, Some(u32::MAX));
        let attempts = || self.jobs.range(range.clone()).map(|(_, job)| job);
        let same = attempts().find(|job| job.started_at == record.started_at);
        let same = same.or_else(|| attempts().find(|job| job.started_at.is_none()));
        record.attempt = match same {
            Some(same) => same.attempt,
            None => attempts().next_back().map(|last| last.attempt.unwrap_or(1) + 1),
        };
        same
    }
}
