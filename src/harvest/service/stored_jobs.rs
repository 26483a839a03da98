//! What the store has from earlier harvests.

use std::collections::{BTreeMap, HashSet};

use super::provider::Service;
use crate::store::{self, JobKey, JobRecord, NoLog, RunRecord, Store};

#[derive(Default)]
pub(super) struct Held {
    jobs: BTreeMap<JobKey, JobRecord>,
    runs: BTreeMap<String, RunRecord>,
    /// Nothing that a harvest stored has been deleted since.
    pub(super) is_intact: bool,
}

impl Held {
    /// What was deleted from the store, as a damaged file should be, counts as never fetched.
    pub(super) fn of(store: &Store) -> Result<Self, store::Error> {
        let mut held = Self { jobs: BTreeMap::new(), runs: store.runs()?, is_intact: true };
        let mut whole = HashSet::new();
        for mut job in store.jobs()? {
            if store.holds_all(&job) {
                whole.insert(job.key());
            } else {
                job.files.retain(|file| store.holds(file));
                job.no_log =
                    Some(NoLog::NotFetched("a file was deleted from the store".to_owned()));
            }
            held.jobs.insert(job.key(), job);
        }
        for run in
            held.runs.values_mut().filter(|run| !run.jobs.iter().all(|job| whole.contains(job)))
        {
            (run.version, held.is_intact) = (None, false);
            run.artifacts.clear();
        }
        Ok(held)
    }

    pub(super) fn has_any_file(&self) -> bool {
        self.jobs.values().any(|job| !job.files.is_empty())
    }

    /// A service's runs, each with its id.
    pub(super) fn runs_of(&self, service: &Service) -> impl Iterator<Item = (&str, &RunRecord)> {
        let prefix = service.run_name("");
        self.runs.iter().filter_map(move |(name, run)| Some((name.strip_prefix(&prefix)?, run)))
    }

    pub(super) fn run(&self, name: &str) -> Option<&RunRecord> {
        self.runs.get(name)
    }

    /// The stored record of this job. Travis gives a restarted job its old id and wipes its log,
    /// so a job that has another start than before is numbered as a further attempt.
    pub(super) fn job(&self, record: &mut JobRecord) -> Option<&JobRecord> {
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
