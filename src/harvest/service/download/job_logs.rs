//! Fetches a job's log, unless the store has it, and stores the job.

use std::io::{Read, Seek, SeekFrom};

use failfirst_extractors::{JobFacts, ServiceReport};
use jiff::{SignedDuration, Timestamp};
use tempfile::SpooledTempFile;
use url::Url;

use super::{Intake, Taken};
use crate::harvest::Error;
use crate::harvest::service::http::Kind;
use crate::harvest::service::provider::{Job, Log};
use crate::store::{self, JobRecord, NoLog, Store};

const LOG_NAME: &str = "job.log";
/// A log that is missing so soon after its job ended may still be on its way.
const LOG_DELAY: SignedDuration = SignedDuration::from_mins(2);

enum Fetched {
    Log(SpooledTempFile),
    Nothing(Option<NoLog>),
    NotYet,
}

impl<'a> Intake<'a> {
    /// None for a job that is still running.
    pub(super) async fn take_job(&self, job: Job) -> Result<Option<Taken<'a>>, Error> {
        let Job { mut record, log, report } = job;
        let earlier = self.held.job(&mut record);
        let _in_hand = self.in_hand.acquire().await;
        let answer = earlier.filter(|earlier| self.is_answered(earlier, &record));
        let fetched = match (log, answer) {
            (Log::StillRunning, _) => Fetched::NotYet,
            (_, Some(earlier)) => Fetched::Nothing(earlier.no_log.clone()),
            (Log::Shared, None) => Fetched::Nothing(None),
            (Log::Lacking(reason), None) => Fetched::Nothing(Some(reason)),
            (Log::At(url), None) => self.fetch(&url, &record, earlier, false).await?,
            (Log::PerhapsAt(url), None) => self.fetch(&url, &record, earlier, true).await?,
        };
        let download = match fetched {
            Fetched::NotYet => return Ok(None),
            Fetched::Log(download) => Some(download),
            Fetched::Nothing(reason) => {
                record.no_log = reason;
                None
            }
        };

        let stored = earlier.cloned();
        let (record, facts) = self
            .off_thread(move |store, mask| {
                if let Some(download) = download {
                    record.files.push(store.add_file(LOG_NAME.to_owned(), mask.over(download))?);
                }
                if let Some(report) = report {
                    let json = serde_json::to_vec(&report).expect("a report is plain data");
                    record.files.push(
                        store.add_file(ServiceReport::FILE_NAME.to_owned(), json.as_slice())?,
                    );
                }
                let record = store.update_job(record, stored.as_ref())?;
                let facts = read_files(&record, store)?;
                Ok((record, facts))
            })
            .await?;
        Ok(Some(Taken { record, earlier, facts }))
    }

    /// Whether an earlier harvest got the log, or learned that it is gone.
    fn is_answered(&self, earlier: &JobRecord, now: &JobRecord) -> bool {
        match earlier.no_log {
            None => !earlier.files.is_empty(),
            Some(NoLog::Expired | NoLog::Removed | NoLog::Empty) => !self.wanted.recheck,
            // GitLab can still start a job that was skipped, or that waits for a person.
            Some(NoLog::NotRun) => {
                (earlier.started_at, earlier.status) == (now.started_at, now.status)
            }
            Some(NoLog::NotFetched(_)) => false,
        }
    }

    async fn fetch(
        &self,
        url: &Url,
        record: &JobRecord,
        earlier: Option<&JobRecord>,
        may_not_have_run: bool,
    ) -> Result<Fetched, Error> {
        let since_end = record.finished_at.map(|end| Timestamp::now().duration_since(end));
        let has_just_ended = since_end.is_some_and(|time| time.abs() < LOG_DELAY);
        let reason = match self.client.download(url, self.store.root()).await {
            Ok(mut download) => {
                if !is_empty(&mut download) {
                    self.tally.borrow_mut().succeed();
                    return Ok(Fetched::Log(download));
                }
                NoLog::Empty
            }
            Err(failure) if failure.kind == Kind::Expired => NoLog::Expired,
            Err(failure) if failure.kind == Kind::Missing => NoLog::Removed,
            Err(failure) => {
                let failed_before = earlier.is_some_and(|earlier| earlier.no_log.is_some());
                let name =
                    record.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
                let job = format!("job {}{name} of build {}", record.id, record.build.name);
                self.tally.borrow_mut().fail(job, &failure, failed_before)?;
                return Ok(Fetched::Nothing(Some(NoLog::NotFetched(failure.to_string()))));
            }
        };
        self.tally.borrow_mut().succeed();
        Ok(match reason {
            _ if may_not_have_run => Fetched::Nothing(Some(NoLog::NotRun)),
            _ if has_just_ended => Fetched::NotYet,
            reason => Fetched::Nothing(Some(reason)),
        })
    }
}

fn is_empty(download: &mut (impl Read + Seek)) -> bool {
    let length = download.seek(SeekFrom::End(0));
    download.rewind().is_ok() && length.is_ok_and(|length| length == 0)
}

/// Extracts the job's files now, while others download, and gives what its log says of it.
fn read_files(record: &JobRecord, store: &Store) -> Result<JobFacts, store::Error> {
    let mut facts = JobFacts::default();
    for file in &record.files {
        if let Some(Ok(extraction)) = store.extraction(file)?.filter(|_| file.name == LOG_NAME) {
            facts = extraction.job;
        }
    }
    Ok(facts)
}
