//! Plays the runs of cells in parallel, and saves each as it ends.

use std::collections::HashSet;

use failfirst_engine::history::History;
use failfirst_engine::prioritize::Turn;
use failfirst_engine::progress::Progress;
use failfirst_engine::replay::{Cell, tally};
use failfirst_engine::score::Tally;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::wait::{ByFailures, JobWait};
use super::{FoundCurve, Settings, Subject};
use crate::common::files::FileError;
use crate::store::{Cache, digest};

/// Enough that a thread seldom waits for the others, and few enough to hold.
const RUNS_A_THREAD: usize = 32;
/// A run keeps a score for each failing job, so those of a long history go in smaller batches.
const JOBS_A_THREAD: usize = 1 << 20;

/// What a run did for one variant.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub(super) tally: Tally,
    pub(super) found: FoundCurve,
    /// The wait in each failing job. Empty under a budget.
    pub(super) waits: ByFailures<Vec<JobWait>>,
}

/// A cell, and where its runs are saved.
#[derive(Clone, Serialize, JsonSchema)]
pub struct CellRecord {
    dataset: String,
    #[serde(flatten)]
    settings: Settings,
    /// A hash of the history, the settings and our version.
    key: String,
}

pub struct Player<'a> {
    pub(super) progress: &'a dyn Progress,
    saved: Option<Cache>,
    /// Those that were saved.
    pub cells: Vec<CellRecord>,
    pub played: usize,
    pub reused: usize,
}

/// A hash of all that a history holds, whatever file it came from.
pub fn fingerprint(history: &History) -> String {
    let jobs: Vec<String> = history.jobs().par_iter().map(digest).collect();
    digest(&(history.builds(), history.names(), jobs))
}

/// Of a cell's first so many runs, those that its folder lacks.
pub fn missing_runs(saved: &Cache, runs: u64) -> Vec<u64> {
    let names = HashSet::<String>::from_iter(saved.names());
    (0..runs).filter(|&run| !names.contains(&file_name(run))).collect()
}

/// Plays a run unless the cell's folder has it, and says whether it had.
pub fn play_and_save(
    cell: &Cell<'_>,
    run: u64,
    folder: Option<&Cache>,
) -> Result<(Vec<Record>, bool), FileError> {
    let name = &file_name(run);
    if let Some(saved) = folder.and_then(|folder| folder.get(name)) {
        return Ok((saved, true));
    }
    let records = if cell.allowance.is_limited() {
        cell.play(run, Record::add)
    } else {
        cell.play_for_runner(run, |record: &mut Record, turn| {
            record.add(turn);
            record.waits.add(turn, cell.timeline);
        })
    };
    folder.map_or(Ok(()), |folder| folder.put(name, &records))?;
    Ok((records, false))
}

fn file_name(run: u64) -> String {
    (run + 1).to_string()
}

impl Record {
    fn add(&mut self, turn: &Turn<'_>) {
        let failing_before = self.tally.failing.len();
        tally(&mut self.tally, turn);
        if let Some(score) = self.tally.failing.get(failing_before) {
            self.found.add(score, turn);
        }
    }
}

impl<'a> Player<'a> {
    /// It plays only the runs that `saved` lacks. With none, it saves nothing.
    pub fn new(progress: &'a dyn Progress, saved: Option<Cache>) -> Self {
        Self { progress, saved, cells: Vec::new(), played: 0, reused: 0 }
    }

    /// Shows `visit` each run of each cell in order: the cell's place, the run and its records.
    pub(super) fn play(
        &mut self,
        subject: Subject<'_>,
        cells: &[Cell<'_>],
        runs: u64,
        mut visit: impl FnMut(usize, u64, &[Record]) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let folders = self.folders(subject, cells);
        let progress = self.progress;
        let obtain = |&(place, run): &(usize, u64)| {
            play_and_save(&cells[place], run, folders.get(place)).inspect(|_| progress.step())
        };
        let all = (0..cells.len()).flat_map(|place| (0..runs).map(move |run| (place, run)));
        let each = (JOBS_A_THREAD / subject.history.jobs().len().max(1)).clamp(1, RUNS_A_THREAD);
        for batch in all.collect::<Vec<_>>().chunks(each * rayon::current_num_threads()) {
            let done: Result<Vec<_>, _> = batch.par_iter().with_max_len(1).map(obtain).collect();
            for (&(place, run), (records, was_saved)) in batch.iter().zip(done?) {
                *(if was_saved { &mut self.reused } else { &mut self.played }) += 1;
                visit(place, run, &records)?;
            }
        }
        Ok(())
    }

    /// Each cell's, or none if nothing is saved.
    fn folders(&mut self, subject: Subject<'_>, cells: &[Cell<'_>]) -> Vec<Cache> {
        let (Some(saved), Some(history)) = (&self.saved, subject.fingerprint) else {
            return Vec::new();
        };
        let folder = |cell: &Cell<'_>| {
            let Cell { policy, allowance, strategy, timeline, seed, .. } = *cell;
            let settings = Settings::new(policy, allowance, strategy, timeline.filter(), seed);
            let key = settings.key(history);
            let folder = saved.within(&key);
            self.cells.push(CellRecord { dataset: cell.dataset.to_owned(), settings, key });
            folder
        };
        cells.iter().map(folder).collect()
    }
}
