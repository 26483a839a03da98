//! Joins stores. Archived files are named by their content, so this only copies what is lacking.

use std::path::Path;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::archive::Archive;
use super::{CHANGES, COVERAGE, Error, FILES, JOBS, Manifest, RUNNER_FACTS, RUNS, Store};

/// A line of `store merge --json`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Merged {
    /// The other store's folder.
    pub from: String,
    /// The jobs' records that were new.
    pub jobs: usize,
    /// The logs, reports, recorded results, changes and coverage that were new.
    pub files: usize,
    /// Why files were left out. The others are taken all the same.
    pub refused: Vec<String>,
}

impl Store {
    /// Takes what the store in `other` has into that in `root`, which is created if need be.
    ///
    /// `other` is not locked, so it may be read-only or in use, and two stores can take from each
    /// other at once.
    pub fn merge(root: &Path, other: &Path) -> Result<Merged, Error> {
        let store = Self::open_for(root, &Manifest::read(other)?.project)?;
        let theirs = |name: &str| Archive::new(other.join(name));
        // A record is written after what it names. So it is listed before that, and copied after.
        let lacking = |ours: &Archive, name: &str| ours.lacking(&theirs(name));
        let runs = lacking(&store.runs, RUNS)?;
        let changes = lacking(&store.changes, CHANGES)?;
        let coverage = lacking(&store.coverage, COVERAGE)?;
        let jobs = lacking(&store.jobs, JOBS)?;
        let files = lacking(&store.files, FILES)?;
        let take_job = |hash: &str| {
            if !store.holds_all(&theirs(JOBS).record(hash)?) {
                return Err(Error::LacksFiles(theirs(JOBS).path(hash)));
            }
            store.jobs.copy_from(&theirs(JOBS), hash)
        };
        let mut refused = Vec::new();
        let files = take(&files, |hash| store.files.copy_from(&theirs(FILES), hash), &mut refused);
        let jobs = take(&jobs, take_job, &mut refused);
        take(&runs, |hash| store.runs.copy_from(&theirs(RUNS), hash), &mut refused);
        take(&coverage, |hash| store.coverage.copy_from(&theirs(COVERAGE), hash), &mut refused);
        take(&changes, |hash| store.changes.copy_from(&theirs(CHANGES), hash), &mut refused);
        let facts = lacking(&store.runner_facts, RUNNER_FACTS)?;
        take(
            &facts,
            |hash| store.runner_facts.copy_from(&theirs(RUNNER_FACTS), hash),
            &mut refused,
        );
        Ok(Merged { from: other.display().to_string(), jobs, files, refused })
    }
}

/// Gives how many were taken.
fn take(
    hashes: &[String],
    copy: impl Fn(&str) -> Result<(), Error> + Sync,
    refused: &mut Vec<String>,
) -> usize {
    let failures = hashes.par_iter().filter_map(|hash| Some(copy(hash).err()?.to_string()));
    let failures: Vec<String> = failures.collect();
    let taken = hashes.len() - failures.len();
    refused.extend(failures);
    taken
}
