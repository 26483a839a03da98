//! Downloads a run's logs and artifacts, and puts its jobs in the store.
//!
//! Each job is stored as soon as its log arrives, and the run's own record last. So after a kill no
//! stored log is fetched again, and no run counts as complete before it is. Artifacts come after
//! the logs, which help to show which job uploaded each.

mod artifact_attribution;
mod artifact_reports;
mod artifacts;
mod circuit_breaker;
mod duplicate_reports;
mod job_logs;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use failfirst_extractors::JobFacts;
use futures_util::future::try_join_all;
use tokio::sync::Semaphore;

use super::FetchOptions;
use super::ci_provider_trait::Service;
use super::ci_run::{Run, RunContents};
use super::http::{Client, ErrorKind, RequestError, RequestResult, TokenMask};
use super::stored_jobs::StoredJobs;
use crate::harvest::{Error, HarvestSummary};
use crate::store::{self, JobRecord, RunRecord, Store, UnattributedArtifact};
use circuit_breaker::FailureTracker;

const MAX_WORKERS: usize = 8;

/// Downloads runs into the store, several at once, and counts the outcomes for the summary.
pub(super) struct Downloader<'a> {
    service: &'static Service,
    client: &'a Client<'a>,
    store: Arc<Store>,
    stored: &'a StoredJobs,
    options: &'a FetchOptions,
    /// Limits the downloads that are in progress or waiting to be compressed.
    download_slots: Semaphore,
    /// Limits the threads that compress and extract, and so their memory.
    workers: Semaphore,
    summary: RefCell<HarvestSummary>,
    failures: RefCell<FailureTracker>,
    /// Whether the store has at least one log or report, from this harvest or an earlier one.
    has_any_file: Cell<bool>,
    /// Whether only a sample of the jobs' logs is being fetched, in which case only those jobs'
    /// artifacts are fetched too.
    pub(super) is_sampling: bool,
}

/// A job that has ended and that this harvest has put in the store, or found there.
struct SavedJob<'a> {
    record: JobRecord,
    /// The job's record before this harvest, if it had one.
    earlier: Option<&'a JobRecord>,
    /// What the job's log says about it, such as which artifacts it uploaded.
    facts: JobFacts,
}

impl<'a> Downloader<'a> {
    pub(super) fn new(
        service: &'static Service,
        client: &'a Client<'a>,
        store: &Arc<Store>,
        stored: &'a StoredJobs,
        options: &'a FetchOptions,
    ) -> Self {
        Self {
            service,
            client,
            store: store.clone(),
            stored,
            options,
            download_slots: Semaphore::new(2 * client.concurrency),
            // Two more than the cores, since some workers wait on the disk.
            workers: Semaphore::new((rayon::current_num_threads() + 2).min(MAX_WORKERS)),
            summary: RefCell::default(),
            failures: RefCell::default(),
            has_any_file: Cell::new(stored.has_any_file()),
            is_sampling: false,
        }
    }

    /// Returns the text that is stored with a CI run to detect later whether it has changed, or
    /// `None` if it has not ended. It includes the `--artifact` patterns, so that a harvest with
    /// other patterns looks at the run again.
    fn version_of(&self, run: &Run) -> Option<String> {
        Some([&[run.version.clone()?], &self.options.artifacts[..]].concat().join(" "))
    }

    /// Returns whether a CI run can be skipped: it has not changed since it was stored, and the
    /// user did not ask to recheck stored runs. If so, counts its jobs as unchanged in the summary.
    pub(super) fn skip_if_unchanged(&self, run: &Run) -> bool {
        let name = self.service.run_name(&run.id);
        let Some(stored) = self.stored.runs.get(&name) else { return false };
        let is_current = run.version.is_some() && stored.version == self.version_of(run);
        let is_skipped = is_current && !self.options.recheck;
        if is_skipped {
            self.summary.borrow_mut().unchanged_jobs += stored.jobs.len();
        }
        is_skipped
    }

    /// Downloads and stores what the store lacks of a run. Returns whether the run is complete: it
    /// has ended, and nothing of it remains to be fetched.
    pub(super) async fn download_run(
        &self,
        run: &Run,
        contents: RequestResult<RunContents>,
    ) -> Result<bool, Error> {
        let name = self.service.run_name(&run.id);
        let earlier = self.stored.runs.get(&name);
        let server = self.client.host.clone();
        let mut record =
            RunRecord { name, server, failure: None, ..earlier.cloned().unwrap_or_default() };
        let contents = contents.unwrap_or_else(|error| {
            let mut contents = RunContents::default();
            if error.kind != ErrorKind::Expired {
                contents.error = Some(error);
            } else if record.jobs.is_empty() {
                contents.set_aside("its jobs".to_owned(), "they have expired".to_owned());
            }
            contents
        });
        let RunContents { jobs, artifacts, unattributed, error } = contents;
        if let Some(error) = error {
            self.fail_run(&mut record, &error)?;
        }
        unattributed.into_iter().for_each(|artifact| set_aside(&mut record, artifact));

        let mut jobs = try_join_all(jobs.into_iter().map(|job| self.download_job(job))).await?;
        let has_all_logs =
            jobs.iter().all(|job| job.as_ref().is_some_and(|job| !job.record.is_unfetched()));
        self.download_artifacts(artifacts, &mut jobs, &mut record, run.version.is_some()).await?;
        self.count_jobs(&jobs);

        record.jobs.extend(jobs.iter().flatten().map(|job| job.record.key()));
        record.version = self.version_of(run).filter(|_| has_all_logs && record.failure.is_none());
        let is_complete = record.version.is_some();
        if earlier != Some(&record) {
            record.revision += u32::from(earlier.is_some());
            self.on_worker(move |store, _| store.add_run(&record)).await?;
        }
        Ok(is_complete)
    }

    /// Adds a run's jobs to the summary and the progress display. `None` is a job still running.
    fn count_jobs(&self, jobs: &[Option<SavedJob<'_>>]) {
        let mut summary = self.summary.borrow_mut();
        summary.running_jobs += jobs.iter().filter(|job| job.is_none()).count();
        for SavedJob { record, earlier, .. } in jobs.iter().flatten() {
            summary.count_job(*earlier, record);
            self.has_any_file.update(|has_any| has_any || !record.files.is_empty());
        }
        self.client.progress.detail(&format!("({} jobs)", summary.new_jobs + summary.updated_jobs));
    }

    /// Records that a run's jobs or reports could not be fetched. Fails if the harvest should stop.
    fn fail_run(&self, record: &mut RunRecord, error: &RequestError) -> Result<(), Error> {
        let is_new = self.stored.runs.get(&record.name).is_none_or(|run| run.failure.is_none());
        record.failure = Some(error.to_string());
        self.failures.borrow_mut().add(record.name.clone(), error, is_new)
    }

    /// Runs `work` on a blocking thread, so that downloads continue while it compresses files,
    /// extracts test results or syncs to disk.
    async fn on_worker<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store, &TokenMask) -> Result<T, store::Error> + Send + 'static,
    ) -> Result<T, Error> {
        let _worker = self.workers.acquire().await;
        let store = self.store.clone();
        let mask = self.client.mask.clone();
        match tokio::task::spawn_blocking(move || work(&store, &mask)).await {
            Ok(outcome) => Ok(outcome?),
            Err(crash) => std::panic::resume_unwind(crash.into_panic()),
        }
    }

    /// Returns the harvest's summary. Fails if a download failed and the store has no file at all.
    pub(super) fn finish(self) -> Result<HarvestSummary, Error> {
        let FailureTracker { first_error, mut unfetched, .. } = self.failures.into_inner();
        if let Some(error) = first_error.filter(|_| !self.has_any_file.get()) {
            return Err(Error::GaveUp(error));
        }
        unfetched.sort();
        let project = self.store.project().to_owned();
        let requests = self.client.requests.get();
        Ok(HarvestSummary { project, requests, unfetched, ..self.summary.into_inner() })
    }
}

/// Records in a run that one of its test reports or artifacts cannot be used. The run's list of
/// those stays sorted by name, and any entry of the same name is replaced.
fn set_aside(run: &mut RunRecord, artifact: UnattributedArtifact) {
    match run.strays.binary_search_by(|other| other.name.cmp(&artifact.name)) {
        Ok(index) => run.strays[index] = artifact,
        Err(index) => run.strays.insert(index, artifact),
    }
}
