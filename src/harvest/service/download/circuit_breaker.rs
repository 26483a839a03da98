//! Keeps track of failed downloads, and stops a harvest in which too many fail in a row.

use crate::harvest::Error;
use crate::harvest::service::http::{ErrorKind, RequestError};
use crate::harvest::summary::FailedDownload;

/// How many failed downloads, with no success between them, stop a harvest. One that also failed in
/// an earlier harvest does not count.
const MAX_FAILURES_IN_A_ROW: usize = 20;
/// How many failed downloads one "403 Forbidden" counts as, towards the number in a row that stops
/// a harvest. It weighs more since the token may lack a permission.
const FORBIDDEN_WEIGHT: usize = 4;

/// The downloads that have failed in one harvest.
#[derive(Default)]
pub(super) struct FailureTracker {
    pub unfetched: Vec<FailedDownload>,
    pub first_error: Option<RequestError>,
    failures_in_a_row: usize,
}

impl FailureTracker {
    /// Records that the service answered a request for a log, which ends a streak of failures.
    pub fn reset_streak(&mut self) {
        self.failures_in_a_row = 0;
    }

    /// Records that `what` could not be fetched, and fails if the harvest should stop. `is_new` is
    /// false if it also failed in an earlier harvest. Such a download, or one that the service no
    /// longer has, says nothing about the service as a whole, so it does not count towards the
    /// limit on failures in a row.
    pub fn add(&mut self, what: String, error: &RequestError, is_new: bool) -> Result<(), Error> {
        let weight = if error.kind == ErrorKind::MaybeForbidden { FORBIDDEN_WEIGHT } else { 1 };
        self.failures_in_a_row += if is_new && !error.is_gone() { weight } else { 0 };
        if error.is_fatal() {
            return Err(error.clone().into());
        }
        if self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
            return Err(Error::GaveUp(error.clone()));
        }
        self.first_error.get_or_insert_with(|| error.clone());
        self.unfetched.push(FailedDownload { what, problem: error.to_string() });
        Ok(())
    }
}
