//! The notes that `order` and `record` leave for each other in the store's `state/` folder.
//!
//! | Kind | Says | Read by |
//! |---|---|---|
//! | `subset` | Which tests an order left out of a build's job | `record` |
//! | `unclaimed-subsets` | The same for orders that named no build | `record` |
//! | `start` | When `order` started the runner | `record` |
//! | `rest`, `empty-rest` | That a list of tests was written by `--rest` | `order` |
//! | `last-run` | How long the runner took, and which unit failed alone | `order` |
//! | `recorded-files` | Which reports have been recorded | Both |
//!
//! Other versions of failfirst read these notes, so keep their names and their JSON fields.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::LiveJob;
use super::stale_reports::{RecordedFiles, RunnerStarts};
use crate::common::files::FileError;
use crate::store::{State, Store, digest};

const RECORDED_FILES: &str = "recorded-files";
/// How many [`Subset`] notes (of the tests that a job leaves out) are kept for one job name, from
/// runs of `order` that named no build. The limit is needed because some of those runs are never
/// followed by a `record`.
const UNCLAIMED_KEPT: usize = 4;

/// Reads and writes the notes that `order` and `record` leave for each other in the store, for one
/// CI job.
pub(super) struct Notes<'a> {
    state: State,
    job: &'a LiveJob,
}

/// A note from `order` to `record` of why a job runs only some of its tests. Without it, a passing
/// subset would look like the whole suite, and the other tests like deleted ones.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Subset {
    /// The shards, such as `2/4`, for which `order` was run with this store.
    pub(super) shards: BTreeSet<String>,
    /// The names of the tests that `--budget` or the `select` command left out of the job.
    pub(super) deferred: BTreeSet<String>,
    /// Whether the job's `--tests` list consisted of the tests that another build left out
    /// (`--rest`).
    pub(super) is_rest: bool,
}

/// What was measured in a job's previous run. It decides which files or classes the next job has
/// time to preview, that is, to run alone before the full run. Without this note, one that failed
/// last time is always previewed, and no other is.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct LastRun {
    /// How long the run of the tests that decided the job's verdict took, in seconds.
    pub(super) seconds: f64,
    /// How long the runner takes to start and stop, apart from its tests.
    pub(super) startup_seconds: Option<f64>,
    /// The name of a test file or class that failed even with no other running before it, and its
    /// number of failed cases.
    pub(super) failed_alone: Option<(String, u64)>,
}

/// A note that a particular list of tests is the one that `order` left out of a job, and so wrote
/// to `--rest`.
#[derive(Serialize, Deserialize)]
struct Rest {
    /// The build that the tests were left out of, if `order` was told its name.
    build: Option<String>,
}

impl<'a> Notes<'a> {
    pub(super) fn of(store: &Store, job: &'a LiveJob) -> Self {
        Self { state: store.state(), job }
    }

    /// Notes that the job's runner is started at this time, in the working folder.
    pub(super) fn save_start(&self, time: SystemTime) -> Result<(), FileError> {
        let name = self.start_name(self.job.build());
        let first = self.state.get::<RunnerStarts>(&name).map_or(time, |earlier| earlier.first);
        let first_of_build = if self.job.build().is_some() { first } else { time };
        self.state.put(&name, &RunnerStarts { first, first_of_build })
    }

    /// Returns when the job's runner was started, if `order` started it.
    pub(super) fn starts(&self) -> Option<RunnerStarts> {
        let read = |build| self.state.get(&self.start_name(build));
        read(self.job.build()).or_else(|| read(None))
    }

    /// Deletes the notes of when the job's runner was started.
    pub(super) fn remove_starts(&self) {
        self.state.remove(&self.start_name(self.job.build()));
        self.state.remove(&self.start_name(None));
    }

    fn start_name(&self, build: Option<&str>) -> String {
        let folder = std::env::current_dir().unwrap_or_default();
        note_name("start", (build, self.job.name(), folder.to_string_lossy()))
    }

    /// Returns the timings saved from this test runner's last run in a job of the same name and
    /// shard, or a default if there are none.
    pub(super) fn last_run(&self, runner: &str) -> LastRun {
        self.state.get(&self.last_run_name(runner)).unwrap_or_default()
    }

    /// Saves the timings of a run of this test runner, and what failed when run alone, for the next
    /// `order` in a job of the same name and shard.
    pub(super) fn save_last_run(&self, runner: &str, run: &LastRun) -> Result<(), FileError> {
        self.state.put(&self.last_run_name(runner), run)
    }

    fn last_run_name(&self, runner: &str) -> String {
        note_name("last-run", (runner, self.job.name(), self.job.shard))
    }

    /// Returns the report and coverage files that `record` has read, in any job.
    pub(super) fn recorded_files(&self) -> RecordedFiles {
        self.state.get(RECORDED_FILES).unwrap_or_default()
    }

    pub(super) fn save_recorded_files(&self, files: &RecordedFiles) -> Result<(), FileError> {
        self.state.put(RECORDED_FILES, files)
    }

    /// Notes that `--rest` wrote this file with no test in it.
    pub(super) fn save_empty_rest(&self, file: &Path) -> Result<(), FileError> {
        self.state.put(&empty_rest_name(file), &true)
    }

    /// Whether `--rest` wrote a file of this name with no test in it.
    pub(super) fn is_empty_rest(&self, file: &Path) -> bool {
        self.state.get(&empty_rest_name(file)).unwrap_or(false)
    }

    /// Whether these test names are exactly the list that an earlier `order` left out of a job. A
    /// list that was left out of this same build does not count.
    pub(super) fn is_rest(&self, lines: &[String]) -> bool {
        let rest = self.state.get(&note_name("rest", lines));
        rest.is_some_and(|Rest { build }| build.is_none() || build.as_deref() != self.job.build())
    }

    /// Notes that `order` left these tests out of the job, so that a later job that is given them
    /// can be recognized as a partial run. Does nothing if there are none.
    pub(super) fn save_rest(&self, lines: &[String]) -> Result<(), FileError> {
        if lines.is_empty() {
            return Ok(());
        }
        let build = self.job.build().map(str::to_owned);
        self.state.put(&note_name("rest", lines), &Rest { build })
    }

    /// Notes for `record` that the job runs only this subset of its tests. The note is filed under
    /// the job's build or, if no build is named, in a queue for a later `record` to claim.
    pub(super) fn save_subset(&self, subset: Subset) -> Result<(), FileError> {
        if self.job.build().is_some() || subset == Subset::default() {
            return self.add_to_build([subset]).map(drop);
        }
        let mut unclaimed = self.unclaimed();
        unclaimed.push_back(subset);
        unclaimed.drain(..unclaimed.len().saturating_sub(UNCLAIMED_KEPT));
        self.state.put(&self.unclaimed_name(), &unclaimed)
    }

    /// Returns what `order` noted about the tests that this job left out. Any `order` that named no
    /// build may have been this job's, so all such notes are merged in, and the oldest is deleted.
    pub(super) fn claim_subset(&self) -> Result<Subset, FileError> {
        let mut unclaimed = self.unclaimed();
        let subset = self.add_to_build(unclaimed.clone())?;
        if unclaimed.pop_front().is_some() {
            self.state.put(&self.unclaimed_name(), &unclaimed)?;
        }
        Ok(subset)
    }

    fn unclaimed(&self) -> VecDeque<Subset> {
        self.state.get(&self.unclaimed_name()).unwrap_or_default()
    }

    fn unclaimed_name(&self) -> String {
        note_name("unclaimed-subsets", self.job.name())
    }

    /// Merges `more` into the stored note of which tests this job leaves out of its build, and
    /// returns the merged note.
    fn add_to_build(&self, more: impl IntoIterator<Item = Subset>) -> Result<Subset, FileError> {
        let name = note_name("subset", (self.job.build(), self.job.name()));
        let noted: Subset = self.state.get(&name).unwrap_or_default();
        let mut all = noted.clone();
        for Subset { shards, deferred, is_rest } in more {
            all.shards.extend(shards);
            all.deferred.extend(deferred);
            all.is_rest |= is_rest;
        }
        if all != noted {
            self.state.put(&name, &all)?;
        }
        Ok(all)
    }
}

/// Returns the name that a note is stored under: its kind and a hash of its key. The key is hashed
/// since it may contain a path or a credential.
fn note_name(kind: &str, key: impl Serialize) -> String {
    format!("{kind}-{}", digest(&key))
}

/// Returns the name of the note which says that `--rest` wrote `file` with no test in it. Only the
/// file's name is used, since the file may be copied to another job's folder.
fn empty_rest_name(file: &Path) -> String {
    note_name("empty-rest", file.file_name().unwrap_or_default().to_string_lossy())
}
