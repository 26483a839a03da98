//! Fetches a run's artifacts, and gives the reports in each to its job or sets them aside.

use std::sync::Arc;

use failfirst_extractors::ServiceReport;
use futures_util::future::try_join_all;

use super::{Intake, Taken, copies, set_aside};
use crate::common::files::Allowance;
use crate::harvest::Error;
use crate::harvest::service::artifact::{self, Opened};
use crate::harvest::service::http::{Failure, Kind};
use crate::harvest::service::provider::Artifact;
use crate::harvest::service::ties::{self, Suspect};
use crate::store::{JobRecord, NoLog, RunRecord, Store, StoredFile, Stray};

enum Outcome {
    Reports(Vec<StoredFile>),
    Expired,
    Refused(String),
    Failed(Failure),
}

impl Intake<'_> {
    /// `jobs` are in the provider's order, with none for one that is still running.
    pub(super) async fn take_artifacts(
        &self,
        artifacts: Vec<Artifact>,
        jobs: &mut [Option<Taken<'_>>],
        run: &mut RunRecord,
        has_ended: bool,
    ) -> Result<(), Error> {
        let wanted = self.tie(artifacts, jobs, run, has_ended);
        if wanted.is_empty() {
            return Ok(());
        }
        let outcomes =
            try_join_all(wanted.iter().map(|(artifact, _)| self.fetch_artifact(artifact))).await?;

        let mut records: Vec<Option<JobRecord>> =
            jobs.iter().map(|job| Some(job.as_ref()?.record.clone())).collect();
        for ((artifact, maker), outcome) in wanted.into_iter().zip(outcomes) {
            let name = format!("artifact \"{}\" ({})", artifact.name, artifact.id);
            run.strays.retain(|stray| stray.name != name);
            if matches!(outcome, Outcome::Reports(_)) {
                run.artifacts.insert(artifact.id);
            }
            let job =
                maker.and_then(|place| records[place].as_mut().ok_or("its job has not ended"));
            let may_have_had_results = artifact.is_named_like_results();
            let (reason, files) = match (outcome, job) {
                (Outcome::Reports(files), _) if files.is_empty() && !may_have_had_results => {
                    continue;
                }
                (Outcome::Reports(files), _) if files.is_empty() => {
                    ("it holds no XML test report".to_owned(), files)
                }
                (Outcome::Reports(files), Ok(job)) => {
                    job.files.extend(files);
                    continue;
                }
                (Outcome::Reports(files), Err(doubt)) => (doubt.to_owned(), files),
                (Outcome::Expired, _) if !may_have_had_results => continue,
                (Outcome::Expired, Ok(job)) => {
                    job.report_expired = true;
                    continue;
                }
                (Outcome::Expired, Err(_)) => ("it has expired".to_owned(), Vec::new()),
                (Outcome::Refused(reason), _) => (reason, Vec::new()),
                (Outcome::Failed(failure), _) => {
                    self.fail_run(run, &failure)?;
                    continue;
                }
            };
            set_aside(run, Stray { name, reason, files });
        }
        let records: Arc<[JobRecord]> = records.into_iter().flatten().collect();
        for (job, record) in
            jobs.iter_mut().flatten().zip(&*records).filter(|(job, record)| job.record != **record)
        {
            let stored = job.record.clone();
            let mut record = record.clone();
            let others =
                if job.facts.downloads_artifacts { records.clone() } else { Arc::default() };
            let work = move |store: &Store, _: &_| {
                let mut uploaded = record.files.split_off(stored.files.len());
                // This also extracts them, while other downloads go on.
                let copies = copies::take(&mut uploaded, &record, &others, store)?;
                record.files.extend(uploaded);
                Ok((store.update_job(record, Some(&stored))?, copies))
            };
            let files;
            (job.record, files) = self.off_thread(work).await?;
            if !files.is_empty() {
                let name = format!("reports of job {}", job.record.id);
                let reason = "they are copies of other jobs' reports".to_owned();
                set_aside(run, Stray { name, reason, files });
            }
        }
        Ok(())
    }

    /// The artifacts that are still to be taken, each with its job's place.
    fn tie(
        &self,
        mut artifacts: Vec<Artifact>,
        jobs: &[Option<Taken<'_>>],
        run: &RunRecord,
        has_ended: bool,
    ) -> Vec<(Artifact, Result<usize, &'static str>)> {
        let suspects: Vec<Suspect<'_>> = (0..)
            .zip(jobs)
            .filter_map(|(place, job)| {
                job.as_ref().map(|job| Suspect {
                    place,
                    record: &job.record,
                    uploads: &job.facts.uploads,
                })
            })
            .filter(|job| job.record.no_log != Some(NoLog::NotRun))
            .collect();
        artifacts.sort_by_key(|artifact| artifact.id);
        artifacts.dedup_by_key(|artifact| artifact.id);
        artifacts.retain(|artifact| !run.artifacts.contains(&artifact.id));

        let logs_are_final = jobs.iter().all(|job| job.as_ref().is_some_and(Taken::is_final));
        let tie = |artifact: Artifact| {
            let maker = artifact.job.map_or_else(|| ties::maker(&artifact, &suspects), Ok);
            let job = maker.ok().and_then(|place| jobs[place].as_ref());
            let has_report = |file: &StoredFile| file.name == ServiceReport::FILE_NAME;
            let is_certain = artifact.job.is_some()
                || job.is_some_and(|job| {
                    job.facts.uploads.iter().any(|up| up.id == Some(artifact.id))
                });
            let is_wanted = match job.map(|job| &job.record) {
                // The service's report is made of the same files.
                Some(record) if record.files.iter().any(has_report) => false,
                record if self.is_sampling => record.is_some_and(|record| record.no_log.is_none()),
                // A log that is yet to come may name another maker.
                _ => is_certain || logs_are_final && has_ended,
            };
            is_wanted.then_some((artifact, maker))
        };
        artifacts.into_iter().filter_map(tie).collect()
    }

    async fn fetch_artifact(&self, artifact: &Artifact) -> Result<Outcome, Error> {
        let Some(url) = &artifact.url else { return Ok(Outcome::Expired) };
        if let Some(reason) = artifact.objection(&self.wanted.artifacts) {
            return Ok(Outcome::Refused(reason));
        }
        let _in_hand = self.in_hand.acquire().await;
        let download = match self.client.download(url, self.store.root()).await {
            Ok(download) => download,
            Err(failure) if failure.is_gone() => return Ok(Outcome::Expired),
            Err(failure) if failure.kind == Kind::TooLarge => {
                return Ok(Outcome::Refused(failure.to_string()));
            }
            Err(failure) => return Ok(Outcome::Failed(failure)),
        };
        let folder = format!("artifact-{}", artifact.id);
        let name = artifact.name.clone();
        let open = move |store: &_, mask: &_| {
            artifact::open(download, (&folder, &name), (store, mask), &Allowance::of_artifact())
        };
        Ok(match self.off_thread(open).await? {
            Opened::Reports(files) => Outcome::Reports(files),
            Opened::TooLarge(cause) => Outcome::Refused(cause.to_string()),
            Opened::Damaged(cause) => Outcome::Failed(self.client.failure(
                url,
                Kind::Rejected,
                &format!("it cannot be unpacked: {cause}"),
            )),
        })
    }
}

impl Taken<'_> {
    /// Its log is here or gone, or has failed to come in two harvests.
    fn is_final(&self) -> bool {
        !self.record.is_unfetched() || self.earlier.is_some_and(JobRecord::is_unfetched)
    }
}
