//! Downloads a job's log, unless the store has it, and stores the job.

use std::io::{Seek, SeekFrom};

use failfirst_extractors::{JobFacts, ServiceReport};
use jiff::{SignedDuration, Timestamp};
use tempfile::SpooledTempFile;
use url::Url;

use super::{Downloader, SavedJob};
use crate::harvest::Error;
use crate::harvest::service::ci_run::{Job, Log};
use crate::harvest::service::http::ErrorKind;
use crate::store::{self, JobRecord, NoLog, Store};

const LOG_NAME: &str = "job.log";
/// How long after a job's end a missing log may still be on its way to the service's storage.
const LOG_DELAY: SignedDuration = SignedDuration::from_mins(2);

impl<'a> Downloader<'a> {
    /// Stores a job with its log and its part of the service's test report. Returns `None` if the
    /// job is still running, or its log is not there yet.
    pub(super) async fn download_job(&self, job: Job) -> Result<Option<SavedJob<'a>>, Error> {
        let Job { mut record, log, report } = job;
        let earlier = self.stored.match_attempt(&mut record);
        let _slot = self.download_slots.acquire().await;
        let may_not_have_run = matches!(log, Log::PerhapsAt(_));
        let since_end = record.finished_at.map(|end| Timestamp::now().duration_since(end));
        let has_just_ended = since_end.is_some_and(|time| time.abs() < LOG_DELAY);
        let mut download = None;
        match (log, earlier.filter(|earlier| self.is_log_resolved(earlier, &record))) {
            (Log::StillRunning, _) => return Ok(None),
            (_, Some(resolved)) => record.no_log = resolved.no_log.clone(),
            (Log::InParentJob, None) => {}
            (Log::Absent(reason), None) => record.no_log = Some(reason),
            (Log::At(url) | Log::PerhapsAt(url), None) => {
                match self.fetch_log(&url, &record, earlier).await? {
                    Ok(log) => download = Some(log),
                    Err(reason @ NoLog::NotFetched(_)) => record.no_log = Some(reason),
                    Err(_) if may_not_have_run => record.no_log = Some(NoLog::NotRun),
                    Err(_) if has_just_ended => return Ok(None),
                    Err(reason) => record.no_log = Some(reason),
                }
            }
        }

        let stored = earlier.cloned();
        let save = self.on_worker(move |store, mask| {
            if let Some(download) = download {
                record.files.push(store.add_file(LOG_NAME.to_owned(), mask.wrap(download))?);
            }
            if let Some(report) = report {
                let json = serde_json::to_vec(&report).expect("a report is plain data");
                record
                    .files
                    .push(store.add_file(ServiceReport::FILE_NAME.into(), mask.wrap(&json[..]))?);
            }
            let record = store.update_job(record, stored.as_ref())?;
            Ok((extract_files(&record, store)?, record))
        });
        let (facts, record) = save.await?;
        Ok(Some(SavedJob { record, earlier, facts }))
    }

    /// Returns whether an earlier harvest stored the job's log, or learned that there is none.
    fn is_log_resolved(&self, earlier: &JobRecord, now: &JobRecord) -> bool {
        match earlier.no_log {
            None => !earlier.files.is_empty(),
            Some(NoLog::Expired | NoLog::Removed | NoLog::Empty) => !self.options.recheck,
            // GitLab can still start a job that was skipped, or that waits for a person.
            Some(NoLog::NotRun) => {
                earlier.started_at == now.started_at && earlier.status == now.status
            }
            Some(NoLog::NotFetched(_)) => false,
        }
    }

    /// Downloads a job's log, or returns why there is none. Fails only if the harvest should stop.
    async fn fetch_log(
        &self,
        url: &Url,
        job: &JobRecord,
        earlier: Option<&JobRecord>,
    ) -> Result<Result<SpooledTempFile, NoLog>, Error> {
        let log = match self.client.download(url, self.store.root()).await {
            Ok(mut log) => (!is_empty(&mut log)).then_some(log).ok_or(NoLog::Empty),
            Err(error) if error.kind == ErrorKind::Expired => Err(NoLog::Expired),
            Err(error) if error.kind == ErrorKind::Missing => Err(NoLog::Removed),
            Err(error) => {
                let is_new = earlier.is_none_or(|earlier| earlier.no_log.is_none());
                let name = job.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
                let what = format!("job {}{name} of build {}", job.id, job.build.name);
                self.failures.borrow_mut().add(what, &error, is_new)?;
                return Ok(Err(NoLog::NotFetched(error.to_string())));
            }
        };
        self.failures.borrow_mut().reset_streak();
        Ok(log)
    }
}

/// Returns whether a download has no bytes, and rewinds it.
fn is_empty(download: &mut SpooledTempFile) -> bool {
    let length = download.seek(SeekFrom::End(0));
    download.rewind().is_ok() && length.is_ok_and(|length| length == 0)
}

/// Extracts the test results from all of a job's logs and reports into the store's cache now, while
/// other downloads continue. Returns what the log says about the job, such as which artifacts it
/// uploaded.
fn extract_files(record: &JobRecord, store: &Store) -> Result<JobFacts, store::Error> {
    let mut facts = JobFacts::default();
    for file in &record.files {
        if let Some(Ok(extraction)) = store.extraction(file)?.filter(|_| file.name == LOG_NAME) {
            facts = extraction.job;
        }
    }
    Ok(facts)
}
