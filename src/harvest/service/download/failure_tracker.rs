//! Counts what a harvest did, and ends one in which nothing works.

use super::Taken;
use crate::harvest::service::http::{Failure, Kind};
use crate::harvest::{Error, Harvested, Unfetched};

/// So many new failures with no success between them end a harvest. A refusal counts for more.
const PATIENCE: usize = 20;
const WEIGHT_OF_REFUSAL: usize = 4;

#[derive(Default)]
pub(super) struct Tally {
    counts: Harvested,
    /// The first that was met.
    failure: Option<Failure>,
    failures_in_a_row: usize,
    pub(super) has_any_file: bool,
}

impl Tally {
    /// None is a job that is still running.
    pub(super) fn count(&mut self, job: Option<&Taken<'_>>) {
        self.has_any_file |= job.is_some_and(|job| !job.record.files.is_empty());
        *match job {
            None => &mut self.counts.running_jobs,
            Some(Taken { earlier: None, .. }) => &mut self.counts.new_jobs,
            Some(Taken { earlier: Some(earlier), record, .. }) if *earlier == record => {
                &mut self.counts.unchanged_jobs
            }
            Some(_) => &mut self.counts.updated_jobs,
        } += 1;
    }

    pub(super) fn count_unchanged(&mut self, jobs: usize) {
        self.counts.unchanged_jobs += jobs;
    }

    pub(super) fn jobs(&self) -> usize {
        self.counts.new_jobs + self.counts.updated_jobs
    }

    pub(super) fn succeed(&mut self) {
        self.failures_in_a_row = 0;
    }

    /// What failed before is expected to fail again, and says nothing of the service as a whole.
    pub(super) fn fail(
        &mut self,
        what: String,
        failure: &Failure,
        failed_before: bool,
    ) -> Result<(), Error> {
        let weight = if failure.kind == Kind::Withheld { WEIGHT_OF_REFUSAL } else { 1 };
        self.failures_in_a_row += if failed_before || failure.is_gone() { 0 } else { weight };
        if failure.is_fatal() {
            return Err(failure.clone().into());
        }
        if self.failures_in_a_row >= PATIENCE {
            return Err(Error::GaveUp(failure.clone()));
        }
        self.failure.get_or_insert_with(|| failure.clone());
        self.counts.unfetched.push(Unfetched { what, problem: failure.to_string() });
        Ok(())
    }

    pub(super) fn finish(mut self, project: &str, requests: usize) -> Result<Harvested, Error> {
        if let Some(failure) = self.failure.filter(|_| !self.has_any_file) {
            return Err(Error::GaveUp(failure));
        }
        self.counts.unfetched.sort();
        Ok(Harvested { project: project.to_owned(), requests, ..self.counts })
    }
}
