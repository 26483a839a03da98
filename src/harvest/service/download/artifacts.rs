//! Downloads a CI run's artifacts, and adds the test reports in each to the job that uploaded it,
//! or else records why they cannot be used.

use std::io;
use std::sync::Arc;

use failfirst_extractors::ServiceReport;
use futures_util::future::try_join_all;

use super::artifact_attribution::{Candidate, Uploader, find_uploader};
use super::artifact_reports::archive_reports;
use super::duplicate_reports::remove_copies;
use super::{Downloader, SavedJob, set_aside};
use crate::common::files::UnpackLimit;
use crate::harvest::Error;
use crate::harvest::service::ci_run::Artifact;
use crate::harvest::service::http::{ErrorKind, RequestError};
use crate::store::{JobRecord, NoLog, RunRecord, Store, StoredFile, UnattributedArtifact};

/// The outcome of trying to download and unpack one artifact.
enum Outcome {
    /// The artifact's test reports, which are now in the store. There may be none.
    Reports(Vec<StoredFile>),
    Expired,
    /// The artifact is too large or was not selected, for the reason given.
    Skipped(String),
    Failed(RequestError),
}

impl Downloader<'_> {
    /// Downloads a run's artifacts that are not stored yet, and updates the records of the run and
    /// its jobs. `jobs` is in the order in which the CI service's jobs were listed, with `None` for
    /// a job that is still running.
    pub(super) async fn download_artifacts(
        &self,
        artifacts: Vec<Artifact>,
        jobs: &mut [Option<SavedJob<'_>>],
        run: &mut RunRecord,
        has_ended: bool,
    ) -> Result<(), Error> {
        let selected = self.select_artifacts(artifacts, jobs, run, has_ended);
        if selected.is_empty() {
            return Ok(());
        }
        let downloads = selected.iter().map(|(artifact, _)| self.fetch_artifact(artifact));
        let outcomes = try_join_all(downloads).await?;

        let mut records: Vec<Option<JobRecord>> =
            jobs.iter().map(|job| Some(job.as_ref()?.record.clone())).collect();
        for ((artifact, uploader), outcome) in selected.into_iter().zip(outcomes) {
            let name = format!("artifact \"{}\" ({})", artifact.name, artifact.id);
            run.strays.retain(|earlier| earlier.name != name);
            if matches!(outcome, Outcome::Reports(_)) {
                run.artifacts.insert(artifact.id);
            }
            let job =
                uploader.and_then(|index| records[index].as_mut().ok_or("its job has not ended"));
            let may_have_results = artifact.is_named_like_results();
            let mut exclude = |reason: &str, files| {
                let reason = reason.to_owned();
                set_aside(run, UnattributedArtifact { name: name.clone(), reason, files });
            };
            match (outcome, job) {
                (Outcome::Reports(files), _) if files.is_empty() && !may_have_results => {}
                (Outcome::Reports(files), _) if files.is_empty() => {
                    exclude("it holds no XML test report", files)
                }
                (Outcome::Reports(files), Ok(job)) => job.files.extend(files),
                (Outcome::Reports(files), Err(reason)) => exclude(reason, files),
                (Outcome::Expired, _) if !may_have_results => {}
                (Outcome::Expired, Ok(job)) => job.report_expired = true,
                (Outcome::Expired, Err(_)) => exclude("it has expired", Vec::new()),
                (Outcome::Skipped(reason), _) => exclude(&reason, Vec::new()),
                (Outcome::Failed(error), _) => self.fail_run(run, &error)?,
            }
        }
        let records: Arc<[JobRecord]> = records.into_iter().flatten().collect();
        let updates = jobs.iter_mut().flatten().zip(&*records);
        for (job, record) in updates.filter(|(job, record)| job.record != **record) {
            let stored = job.record.clone();
            let mut record = record.clone();
            let others =
                if job.facts.downloads_artifacts { records.clone() } else { Arc::default() };
            let save = move |store: &Store, _: &_| {
                let mut uploaded = record.files.split_off(stored.files.len());
                // This also extracts the reports, while other downloads continue.
                let copies = remove_copies(&mut uploaded, &record, &others, store)?;
                record.files.extend(uploaded);
                Ok((store.update_job(record, Some(&stored))?, copies))
            };
            let (saved, files) = self.on_worker(save).await?;
            job.record = saved;
            if !files.is_empty() {
                let name = format!("reports of job {}", job.record.id);
                let reason = "they are copies of other jobs' reports".to_owned();
                set_aside(run, UnattributedArtifact { name, reason, files });
            }
        }
        Ok(())
    }

    /// Returns a run's artifacts to download now, each with the job that uploaded it. Those that
    /// are stored already are left out, and so are those whose uploader could still be revealed by
    /// a job log that has not arrived.
    fn select_artifacts(
        &self,
        mut artifacts: Vec<Artifact>,
        jobs: &[Option<SavedJob<'_>>],
        run: &RunRecord,
        has_ended: bool,
    ) -> Vec<(Artifact, Uploader)> {
        let mut candidates = Vec::new();
        for (index, job) in jobs.iter().enumerate() {
            let Some(SavedJob { record, facts, .. }) = job else { continue };
            if record.no_log != Some(NoLog::NotRun) {
                candidates.push(Candidate { index, record, uploads: &facts.uploads });
            }
        }
        artifacts.sort_by_key(|artifact| artifact.id);
        artifacts.dedup_by_key(|artifact| artifact.id);
        artifacts.retain(|artifact| !run.artifacts.contains(&artifact.id));

        let logs_are_final =
            jobs.iter().all(|job| job.as_ref().is_some_and(SavedJob::is_log_final));
        let select = |artifact: Artifact| {
            let uploader = artifact.job.map_or_else(|| find_uploader(&artifact, &candidates), Ok);
            let job = uploader.ok().and_then(|index| jobs[index].as_ref());
            let has_report = |file: &StoredFile| file.name == ServiceReport::FILE_NAME;
            let mut uploads = job.iter().flat_map(|job| &job.facts.uploads);
            let is_certain =
                artifact.job.is_some() || uploads.any(|upload| upload.id == Some(artifact.id));
            let is_selected = match job.map(|job| &job.record) {
                // The service's own test report is compiled from the same files.
                Some(record) if record.files.iter().any(has_report) => false,
                record if self.is_sampling => record.is_some_and(|record| record.no_log.is_none()),
                // A log that has not arrived yet may name another uploader.
                _ => is_certain || logs_are_final && has_ended,
            };
            is_selected.then_some((artifact, uploader))
        };
        artifacts.into_iter().filter_map(select).collect()
    }

    async fn fetch_artifact(&self, artifact: &Artifact) -> Result<Outcome, Error> {
        let Some(url) = &artifact.url else { return Ok(Outcome::Expired) };
        if let Some(reason) = artifact.reason_to_skip(&self.options.artifacts) {
            return Ok(Outcome::Skipped(reason));
        }
        let _slot = self.download_slots.acquire().await;
        let download = match self.client.download(url, self.store.root()).await {
            Ok(download) => download,
            Err(error) if error.is_gone() => return Ok(Outcome::Expired),
            Err(error) if error.kind == ErrorKind::TooLarge => {
                return Ok(Outcome::Skipped(error.to_string()));
            }
            Err(error) => return Ok(Outcome::Failed(error)),
        };
        let artifact = artifact.clone();
        let archive = self.on_worker(move |store, mask| {
            archive_reports(download, &artifact, store, mask, &UnpackLimit::for_artifact())
        });
        Ok(match archive.await? {
            Ok(files) => Outcome::Reports(files),
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
                Outcome::Skipped(cause.to_string())
            }
            Err(cause) => {
                let cause = format!("it cannot be unpacked: {cause}");
                Outcome::Failed(self.client.error(url, ErrorKind::Rejected, &cause))
            }
        })
    }
}

impl SavedJob<'_> {
    /// Returns whether there is no log left to wait for: the job's log is stored or gone, or its
    /// download has failed in two harvests.
    fn is_log_final(&self) -> bool {
        !self.record.is_unfetched() || self.earlier.is_some_and(JobRecord::is_unfetched)
    }
}
