//! What `order` leaves in the store for `record` and for the next `order`, and `record` for both.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::LiveJob;
use super::freshness::{RecordedFiles, Started};
use super::launch::LastRun;
use crate::common::files::FileError;
use crate::store::{Cache, Store, digest};

/// Their folder in the cache.
pub const NOTES: &str = "notes";
const RECORDED_FILES: &str = "recorded-files";
/// Enough for the builds that can be under way at once.
const NOTES_KEPT: usize = 512;
/// Of one variant's orders that named no build. Some are never followed by a `record`.
const UNCLAIMED_KEPT: usize = 4;

pub(super) struct Notes<'a> {
    cache: Cache,
    job: &'a LiveJob,
}

/// Why a job does not run all of its variant's tests. Without this, a passing subset would look
/// like the whole suite, and the other tests like deleted ones.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Subset {
    /// The shards that were ordered in this store.
    pub(super) shards: BTreeSet<String>,
    /// The tests that a budget left out.
    pub(super) deferred: BTreeSet<String>,
    /// It was given the rest that another build left.
    pub(super) is_rest: bool,
}

impl<'a> Notes<'a> {
    pub(super) fn of(store: &Store, job: &'a LiveJob) -> Self {
        Self { cache: store.cache().within(NOTES), job }
    }

    /// Notes that the job's runner is started in this folder.
    pub(super) fn keep_start(&self, time: SystemTime) -> Result<(), FileError> {
        let name = self.start_name(self.job.build());
        let first = self.cache.get::<Started>(&name).map_or(time, |earlier| earlier.first);
        let surely = if self.job.build().is_some() { first } else { time };
        self.put(&name, &Started { first, surely })
    }

    /// When the job's runner was started, if `order` started it.
    pub(super) fn start(&self) -> Option<Started> {
        [self.job.build(), None].into_iter().find_map(|it| self.cache.get(&self.start_name(it)))
    }

    pub(super) fn forget_start(&self) {
        [self.job.build(), None].into_iter().for_each(|it| self.cache.remove(&self.start_name(it)));
    }

    fn start_name(&self, build: Option<&str>) -> String {
        let folder = std::env::current_dir().unwrap_or_default();
        digest(&("start", build, self.job.name(), folder.to_string_lossy()))
    }

    pub(super) fn last_run(&self, runner: &str) -> LastRun {
        self.cache.get(&self.last_run_name(runner)).unwrap_or_default()
    }

    pub(super) fn keep_last_run(&self, runner: &str, run: &LastRun) -> Result<(), FileError> {
        self.put(&self.last_run_name(runner), run)
    }

    fn last_run_name(&self, runner: &str) -> String {
        digest(&("last run", runner, self.job.name(), self.job.shard))
    }

    pub(super) fn recorded_files(&self) -> RecordedFiles {
        self.cache.get(RECORDED_FILES).unwrap_or_default()
    }

    pub(super) fn keep_recorded_files(&self, files: &RecordedFiles) -> Result<(), FileError> {
        self.put(RECORDED_FILES, files)
    }

    pub(super) fn keep_empty_rest(&self, file: &Path) -> Result<(), FileError> {
        self.put(&empty_rest_name(file), &true)
    }

    pub(super) fn is_empty_rest(&self, file: &Path) -> bool {
        self.cache.get(&empty_rest_name(file)).unwrap_or(false)
    }

    /// Whether these lines are what a budget left out, unless that was in this very build.
    pub(super) fn is_rest(&self, lines: &[String]) -> bool {
        let left_by = self.cache.get::<Option<String>>(&digest(&("rest", lines)));
        left_by.is_some_and(|build| build.is_none() || build.as_deref() != self.job.build())
    }

    pub(super) fn keep_rest(&self, lines: &[String]) -> Result<(), FileError> {
        if lines.is_empty() {
            Ok(())
        } else {
            self.put(&digest(&("rest", lines)), &self.job.build())
        }
    }

    pub(super) fn keep_subset(&self, subset: Subset) -> Result<(), FileError> {
        if self.job.build().is_some() || subset == Subset::default() {
            return self.add_to_build([subset]).map(drop);
        }
        let mut unclaimed = self.unclaimed();
        unclaimed.push_back(subset);
        unclaimed.drain(..unclaimed.len().saturating_sub(UNCLAIMED_KEPT));
        self.put(&self.subset_name(None), &unclaimed)
    }

    /// Any order that named no build may have been this job's. Each `record` uses one up.
    pub(super) fn claim_subset(&self) -> Result<Subset, FileError> {
        let mut unclaimed = self.unclaimed();
        let subset = self.add_to_build(unclaimed.clone())?;
        if unclaimed.pop_front().is_some() {
            self.put(&self.subset_name(None), &unclaimed)?;
        }
        Ok(subset)
    }

    fn unclaimed(&self) -> VecDeque<Subset> {
        self.cache.get(&self.subset_name(None)).unwrap_or_default()
    }

    fn add_to_build(&self, more: impl IntoIterator<Item = Subset>) -> Result<Subset, FileError> {
        let name = self.subset_name(self.job.build());
        let noted =
            self.job.build().and_then(|_| self.cache.get::<Subset>(&name)).unwrap_or_default();
        let mut all = noted.clone();
        for Subset { shards, deferred, is_rest } in more {
            all.shards.extend(shards);
            all.deferred.extend(deferred);
            all.is_rest |= is_rest;
        }
        if all != noted {
            self.put(&name, &all)?;
        }
        Ok(all)
    }

    fn subset_name(&self, build: Option<&str>) -> String {
        digest(&("subset", build, self.job.name()))
    }

    fn put(&self, name: &str, note: &impl Serialize) -> Result<(), FileError> {
        self.cache.keep_newest(NOTES_KEPT);
        self.cache.put(name, note)
    }
}

/// The file may have been carried to another job's folder.
fn empty_rest_name(file: &Path) -> String {
    digest(&("empty rest", file.file_name().unwrap_or_default().to_string_lossy()))
}
