//! Replays an experiment's policies on a history in parallel, and saves each run's results so that
//! an interrupted experiment can resume.

use std::collections::HashSet;

use failfirst_engine::history::History;
use failfirst_engine::prioritize::ReplayedJob;
use failfirst_engine::progress::Progress;
use failfirst_engine::replay::{Cell, add_score};
use failfirst_engine::score::{BuildScore, RunScores};
use serde::{Deserialize, Serialize};

use super::time_to_first_failure::{ByFailureKind, JobWait};
use super::{CellSettings, NamedHistory};
use crate::common::files::FileError;
use crate::common::parallel;
use crate::store::{Cache, digest};

/// The most runs for each thread in one batch of parallel replays: enough that a thread seldom
/// waits for the others, and few enough to keep in memory.
const RUNS_PER_THREAD: usize = 32;
/// The most CI jobs, summed over runs, for each thread in one batch of parallel replays. A run
/// keeps a score for each failing job, so a long history needs smaller batches.
const JOBS_PER_THREAD: usize = 1 << 20;
/// The number of steps into which a [`DetectionCurve`] divides a job's time.
const CURVE_STEPS: usize = 100;

/// One variant's results from one replay (run) of a history. A saved run is a list of these.
#[derive(Default, Serialize, Deserialize)]
pub struct VariantRun {
    pub(super) scores: RunScores,
    pub(super) detection: DetectionCurve,
    /// How long each failing job took to show a failure. Empty if a budget limits the tests.
    pub(super) waits: ByFailureKind<Vec<JobWait>>,
}

/// A histogram of when failures are found: for each hundredth of a job's time, the share of its
/// failing tests that end in it, summed over jobs.
#[derive(Serialize, Deserialize)]
pub(super) struct DetectionCurve(Vec<f64>);

/// One combination of a dataset, a policy and conditions in an experiment, and the key under which
/// its runs are saved.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CellRecord {
    dataset: String,
    #[serde(flatten)]
    settings: CellSettings,
    /// The name of the folder of saved runs: a hash of the history, the settings and failfirst's
    /// version.
    key: String,
}

/// Replays policies on histories, reusing any runs whose results were saved earlier, and counts the
/// runs replayed and reused.
pub struct Replayer<'a> {
    pub(super) progress: &'a dyn Progress,
    saved: Option<Cache>,
    /// The combinations of dataset, policy and conditions whose runs have been saved or reused.
    pub cells: Vec<CellRecord>,
    pub runs_replayed: usize,
    pub runs_reused: usize,
}

/// Returns a hash of a history's contents, which does not depend on the file that it came from.
pub fn fingerprint(history: &History) -> String {
    let jobs: Vec<String> = parallel::map(history.jobs(), digest);
    digest(&(history.builds(), history.names(), jobs))
}

/// Returns the run numbers in `0..runs` that have no results saved in `folder`.
pub fn missing_runs(folder: &Cache, runs: u64) -> Vec<u64> {
    let saved: HashSet<String> = folder.names().into_iter().collect();
    (0..runs).filter(|&run| !saved.contains(&file_name(run))).collect()
}

/// Loads one run's results from `folder`, or else replays the history and saves them there. Also
/// returns whether they were loaded.
pub fn load_or_replay(
    cell: &Cell<'_>,
    run: u64,
    folder: Option<&Cache>,
) -> Result<(Vec<VariantRun>, bool), FileError> {
    let name = &file_name(run);
    if let Some(saved) = folder.and_then(|folder| folder.get(name)) {
        return Ok((saved, true));
    }
    let variants = if cell.budget.is_limited() {
        cell.replay(run, VariantRun::add)
    } else {
        cell.replay_with_runner_order(run, |variant: &mut VariantRun, job| {
            variant.add(job);
            variant.waits.add(job, cell.timeline);
        })
    };
    folder.map_or(Ok(()), |folder| folder.put(name, &variants))?;
    Ok((variants, false))
}

/// Returns the name of a saved run's file. Runs count from 0 here, and from 1 for users.
fn file_name(run: u64) -> String {
    (run + 1).to_string()
}

impl VariantRun {
    /// Scores one replayed job.
    fn add(&mut self, job: &ReplayedJob<'_>) {
        let failing_before = self.scores.failing.len();
        add_score(&mut self.scores, job);
        if let Some(score) = self.scores.failing.get(failing_before) {
            self.detection.add(score, job);
        }
    }
}

impl Default for DetectionCurve {
    fn default() -> Self {
        Self(vec![0.0; CURVE_STEPS])
    }
}

impl DetectionCurve {
    /// Adds one failing job. If the job took no time, each of its tests counts as equally long.
    fn add(&mut self, score: &BuildScore, job: &ReplayedJob<'_>) {
        let is_timed = score.total_seconds > 0.0;
        let total = if is_timed { score.total_seconds } else { job.order.len() as f64 };
        let mut used = 0.0;
        for test in job.executions().filter(|test| test.ran) {
            used += if is_timed { test.seconds } else { 1.0 };
            if test.faults > 0 {
                // A test that ends at the end of a step belongs to it, despite rounding errors.
                let step = (used / total * CURVE_STEPS as f64 - 1e-9) as usize;
                self.0[step.min(CURVE_STEPS - 1)] += 1.0 / score.failing as f64;
            }
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, share)| *sum += share);
    }

    /// Returns the cumulative share of failing tests found against the share of a job's time, from
    /// (0, 0), as a mean over the `jobs` that were added.
    pub(super) fn points(&self, jobs: usize) -> Vec<(f64, f64)> {
        let cumulative = self.0.iter().zip(1..).scan(0.0, |sum, (share, step)| {
            *sum += share;
            Some((f64::from(step) / CURVE_STEPS as f64, *sum / jobs as f64))
        });
        [(0.0, 0.0)].into_iter().chain(cumulative).collect()
    }
}

impl<'a> Replayer<'a> {
    /// Creates a replayer that keeps its runs in `saved`. Without that folder, it saves nothing.
    pub fn new(progress: &'a dyn Progress, saved: Option<Cache>) -> Self {
        Self { progress, saved, cells: Vec::new(), runs_replayed: 0, runs_reused: 0 }
    }

    /// Loads or replays `runs` runs of each of `cells`, where a cell is a policy under one set of
    /// conditions. Calls `visit` for each run, in order, with the cell's index, the run's number
    /// and its results.
    pub(super) fn replay(
        &mut self,
        named: NamedHistory<'_>,
        cells: &[Cell<'_>],
        runs: u64,
        mut visit: impl FnMut(usize, u64, &[VariantRun]) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let folders = self.register(named, cells);
        let progress = self.progress;
        let obtain = |&(cell, run): &(usize, u64)| {
            load_or_replay(&cells[cell], run, folders.get(cell)).inspect(|_| progress.step())
        };
        let all = (0..cells.len()).flat_map(|cell| (0..runs).map(move |run| (cell, run)));
        let each = (JOBS_PER_THREAD / named.history.jobs().len().max(1)).clamp(1, RUNS_PER_THREAD);
        for batch in all.collect::<Vec<_>>().chunks(each * rayon::current_num_threads()) {
            let done = parallel::try_map(batch, obtain);
            for (&(cell, run), (variants, was_saved)) in batch.iter().zip(done?) {
                *(if was_saved { &mut self.runs_reused } else { &mut self.runs_replayed }) += 1;
                visit(cell, run, &variants)?;
            }
        }
        Ok(())
    }

    /// Records each policy and its conditions in `self.cells`, and returns the folder for the saved
    /// runs of each. If runs are not being saved, it does neither.
    fn register(&mut self, named: NamedHistory<'_>, cells: &[Cell<'_>]) -> Vec<Cache> {
        let Some((saved, history)) = self.saved.as_ref().zip(named.fingerprint) else {
            return Vec::new();
        };
        let folder = |cell: &Cell<'_>| {
            let Cell { policy, budget, strategy, timeline, seed, .. } = *cell;
            let settings = CellSettings::new(policy, budget, strategy, timeline.filter(), seed);
            let key = settings.key(history);
            let folder = saved.within(&key);
            self.cells.push(CellRecord { dataset: cell.dataset.to_owned(), settings, key });
            folder
        };
        cells.iter().map(folder).collect()
    }
}
