//! `store merge`: copies into one store the archived files and records that only another has.

use std::path::Path;

use serde::Serialize;

use super::content_addressed_files::Archive;
use super::{CHANGES, COVERAGE, Error, FILES, JOBS, Manifest, RUNNER_FACTS, RUNS, Store};
use crate::common::parallel;

/// What `store merge` copied from one other store. With `--json`, it prints a line of this for each
/// store.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MergeOutcome {
    /// The other store's folder.
    pub from: String,
    /// The number of job records that were new.
    pub jobs: usize,
    /// The number of logs, reports, recorded results, changes and coverage files that were new.
    pub files: usize,
    /// An error message for each file that could not be copied. Such a failure does not stop the
    /// other files from being copied.
    pub refused: Vec<String>,
}

impl Store {
    /// Copies the archived files and records of the store in `other` into the store in `root`,
    /// which is created if need be. The `state/` folder and the caches are not copied.
    ///
    /// `other` is not locked, so it may be read-only or in use, and two stores can merge from each
    /// other at once.
    pub fn merge(root: &Path, other: &Path) -> Result<MergeOutcome, Error> {
        let store = Self::open_for(root, &Manifest::read(other)?.project)?;
        let archives = |name: &str| (Archive::new(root.join(name)), Archive::new(other.join(name)));
        let list = |name: &str| {
            let (ours, theirs) = archives(name);
            ours.missing_from(&theirs)
        };
        // A record is written after its files. Listing records first, and copying them last,
        // ensures that none arrives without its files, even while `other` is being written to.
        let records = [RUNS, COVERAGE, CHANGES, RUNNER_FACTS].map(|name| (name, list(name)));
        let jobs = list(JOBS)?;
        let files = list(FILES)?;

        let mut refused = Vec::new();
        let mut copy_all = |name: &str, hashes: Vec<String>| {
            let (ours, theirs) = archives(name);
            let copy = |hash: &str| {
                if name == JOBS && !store.has_all_files(&theirs.record(hash)?) {
                    return Err(Error::LacksFiles(theirs.path(hash)));
                }
                ours.copy_from(&theirs, hash)
            };
            let copied = parallel::map(hashes.iter(), |hash| copy(hash));
            let failures: Vec<_> = copied.into_iter().filter_map(Result::err).collect();
            refused.extend(failures.iter().map(Error::to_string));
            hashes.len() - failures.len()
        };
        let files = copy_all(FILES, files);
        let jobs = copy_all(JOBS, jobs);
        for (name, hashes) in records {
            copy_all(name, hashes?);
        }
        Ok(MergeOutcome { from: other.display().to_string(), jobs, files, refused })
    }
}
