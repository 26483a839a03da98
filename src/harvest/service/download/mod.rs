//! Puts one run in the store.
//!
//! Each job is stored as soon as its log is, and the run last. So after a kill no log is fetched
//! twice, and no run counts as whole before it is.

mod artifacts;
mod copies;
mod log;
mod tally;

use std::cell::RefCell;
use std::sync::Arc;

use failfirst_extractors::JobFacts;
use futures_util::future::try_join_all;
use tokio::sync::Semaphore;

use super::held::Held;
use super::http::{Client, Failure, Kind, Mask};
use super::provider::{Contents, Run, Service};
use super::{Error, Wanted};
use crate::harvest::Harvested;
use crate::store::{self, JobRecord, RunRecord, Store, Stray};
use tally::Tally;

const MAX_WORKERS: usize = 8;

pub(super) struct Intake<'a> {
    service: &'static Service,
    client: &'a Client<'a>,
    store: Arc<Store>,
    held: &'a Held,
    wanted: &'a Wanted,
    /// Bounds the downloads that are under way or wait to be packed.
    in_hand: Semaphore,
    /// Bounds the threads that pack and extract, and so their memory.
    workers: Semaphore,
    tally: RefCell<Tally>,
    /// Only some jobs' logs are fetched, and so only their artifacts.
    pub(super) is_sampling: bool,
}

/// A job that has ended and is in the store.
struct Taken<'a> {
    record: JobRecord,
    /// As it was before this harvest.
    earlier: Option<&'a JobRecord>,
    /// From its log.
    facts: JobFacts,
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        service: &'static Service,
        client: &'a Client<'a>,
        store: &Arc<Store>,
        held: &'a Held,
        wanted: &'a Wanted,
    ) -> Self {
        let store = store.clone();
        let in_hand = Semaphore::new(2 * client.concurrency);
        Self {
            service,
            client,
            store,
            held,
            wanted,
            in_hand,
            // Two more than the cores, for those that wait on the disk.
            workers: Semaphore::new((rayon::current_num_threads() + 2).min(MAX_WORKERS)),
            tally: RefCell::default(),
            is_sampling: false,
        }
    }

    /// Other artifacts are wanted of a run that was harvested with other patterns.
    fn version_of(&self, run: &Run) -> Option<String> {
        let version = run.version.iter().chain(&self.wanted.artifacts).cloned();
        run.version.is_some().then(|| version.collect::<Vec<_>>().join(" "))
    }

    /// Whether the store has the run as it now is. If so, its jobs are counted as unchanged.
    pub(super) fn skips(&self, run: &Run) -> bool {
        let is_current =
            |held: &&RunRecord| run.version.is_some() && held.version == self.version_of(run);
        let held = self
            .held
            .run(&self.service.run_name(&run.id))
            .filter(is_current)
            .filter(|_| !self.wanted.recheck);
        self.tally.borrow_mut().count_unchanged(held.map_or(0, |held| held.jobs.len()));
        held.is_some()
    }

    /// Says whether the run is settled: it has ended, and nothing of it remains to be fetched.
    pub(super) async fn take_run(
        &self,
        run: &Run,
        contents: Result<Contents, Failure>,
    ) -> Result<bool, Error> {
        let name = self.service.run_name(&run.id);
        let earlier = self.held.run(&name);
        let mut record = RunRecord {
            name,
            server: self.client.host.clone(),
            failure: None,
            ..earlier.cloned().unwrap_or_default()
        };
        let mut contents = contents.unwrap_or_else(|failure| match failure.kind {
            Kind::Expired => {
                let stray = ("its jobs".to_owned(), "they have expired".to_owned());
                Contents {
                    strays: record.jobs.is_empty().then_some(stray).into_iter().collect(),
                    ..Contents::default()
                }
            }
            _ => Contents { failure: Some(failure), ..Contents::default() },
        });
        if let Some(failure) = contents.failure.take() {
            self.fail_run(&mut record, &failure)?;
        }
        for (name, reason) in contents.strays {
            set_aside(&mut record, Stray { name, reason, files: Vec::new() });
        }

        let mut jobs =
            try_join_all(contents.jobs.into_iter().map(|job| self.take_job(job))).await?;
        let has_all_logs =
            jobs.iter().all(|job| job.as_ref().is_some_and(|job| !job.record.is_unfetched()));
        self.take_artifacts(contents.artifacts, &mut jobs, &mut record, run.version.is_some())
            .await?;

        for job in &jobs {
            self.tally.borrow_mut().count(job.as_ref());
            record.jobs.extend(job.as_ref().map(|job| job.record.key()));
        }
        self.client.progress.detail(&format!("({} jobs)", self.tally.borrow().jobs()));
        record.version = self.version_of(run).filter(|_| has_all_logs && record.failure.is_none());
        let is_settled = record.version.is_some();
        if earlier != Some(&record) {
            record.revision += u32::from(earlier.is_some());
            self.off_thread(move |store, _| store.add_run(&record)).await?;
        }
        Ok(is_settled)
    }

    fn fail_run(&self, record: &mut RunRecord, failure: &Failure) -> Result<(), Error> {
        let failed_before = self.held.run(&record.name).is_some_and(|run| run.failure.is_some());
        record.failure = Some(failure.to_string());
        self.tally.borrow_mut().fail(record.name.clone(), failure, failed_before)
    }

    /// Runs work that packs, extracts or syncs, while the downloads go on.
    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store, &Mask) -> Result<T, store::Error> + Send + 'static,
    ) -> Result<T, Error> {
        let _worker = self.workers.acquire().await;
        let store = self.store.clone();
        let mask = self.client.mask.clone();
        match tokio::task::spawn_blocking(move || work(&store, &mask)).await {
            Ok(outcome) => Ok(outcome?),
            Err(crash) => std::panic::resume_unwind(crash.into_panic()),
        }
    }

    pub(super) fn finish(self) -> Result<Harvested, Error> {
        let mut tally = self.tally.into_inner();
        tally.has_any_file |= self.held.has_any_file();
        tally.finish(self.store.project(), self.client.requests())
    }
}

fn set_aside(run: &mut RunRecord, stray: Stray) {
    match run.strays.binary_search_by(|other| other.name.cmp(&stray.name)) {
        Ok(place) => run.strays[place] = stray,
        Err(place) => run.strays.insert(place, stray),
    }
}
