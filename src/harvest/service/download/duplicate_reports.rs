//! A job that downloads other jobs' artifacts often uploads their reports again, and would then
//! seem to have run their tests.

use std::collections::HashSet;

use failfirst_extractors::ServiceReport;

use crate::store::{self, JobRecord, Store, StoredFile};

/// Takes out of `uploaded` the copies of what the jobs in `others` reported before `job` began.
pub(super) fn take(
    uploaded: &mut Vec<StoredFile>,
    job: &JobRecord,
    others: &[JobRecord],
    store: &Store,
) -> Result<Vec<StoredFile>, store::Error> {
    let came_before =
        |other: &&JobRecord| other.name != job.name && other.finished_at <= job.started_at;
    let originals = || others.iter().filter(came_before).flat_map(|other| &other.files);
    // GitLab's test report has the originals' cases, and not their files. Two real runs never agree
    // in every duration, though one file of them may.
    let ours = reported(uploaded.iter(), store)?;
    let theirs = reported(originals().filter(|file| file.name == ServiceReport::FILE_NAME), store)?;
    if ours.iter().any(|(.., milliseconds)| *milliseconds > 0) && ours.is_subset(&theirs) {
        return Ok(std::mem::take(uploaded));
    }
    let hashes: HashSet<&String> = originals().filter_map(|file| file.sha256.as_ref()).collect();
    let is_copy =
        |file: &mut StoredFile| file.sha256.as_ref().is_some_and(|hash| hashes.contains(hash));
    Ok(uploaded.extract_if(.., is_copy).collect())
}

/// Each reported case's suite, name, failures and milliseconds.
type Case = (String, Option<String>, u64, u64);

fn reported<'a>(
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
