//! Detects test reports that a job downloaded from other jobs and then uploaded again. Such a job
//! would otherwise seem to have run the other jobs' tests.

use std::collections::HashSet;

use failfirst_extractors::ServiceReport;

use crate::store::{self, JobRecord, Store, StoredFile};

/// Removes from `uploaded`, the test reports that `job` uploaded, those that are copies of reports
/// from the jobs in `others` that ended before it began. Returns the removed files.
pub(super) fn remove_copies(
    uploaded: &mut Vec<StoredFile>,
    job: &JobRecord,
    others: &[JobRecord],
    store: &Store,
) -> Result<Vec<StoredFile>, store::Error> {
    let came_before =
        |other: &&JobRecord| other.name != job.name && other.finished_at <= job.started_at;
    let originals = || others.iter().filter(came_before).flat_map(|other| &other.files);
    // GitLab's test report has the original cases but not their files, so cases are compared. Two
    // real runs never agree in every duration, although a single file of theirs may.
    let ours = reported_cases(uploaded.iter(), store)?;
    let theirs =
        reported_cases(originals().filter(|file| file.name == ServiceReport::FILE_NAME), store)?;
    if ours.iter().any(|(.., milliseconds)| *milliseconds > 0) && ours.is_subset(&theirs) {
        return Ok(std::mem::take(uploaded));
    }
    let hashes: HashSet<&String> = originals().filter_map(|file| file.sha256.as_ref()).collect();
    let is_copy = |file: &mut StoredFile| file.sha256.iter().any(|hash| hashes.contains(hash));
    Ok(uploaded.extract_if(.., is_copy).collect())
}

/// A reported test case's suite, name, number of failures, and duration in milliseconds.
type Case = (String, Option<String>, u64, u64);

/// Returns the test cases in these stored reports.
fn reported_cases<'a>(
    files: impl Iterator<Item = &'a StoredFile>,
    store: &Store,
) -> Result<HashSet<Case>, store::Error> {
    let mut cases = HashSet::new();
    for file in files {
        let report = store.extraction(file)?.and_then(Result::ok);
        cases.extend(report.into_iter().flat_map(|report| report.results).map(|result| {
            let milliseconds = (result.seconds.unwrap_or(0.0) * 1e3).round() as u64;
            (result.suite, result.case, result.failures, milliseconds)
        }));
    }
    Ok(cases)
}
