//! Has a cluster replay those runs of an experiment whose results are not yet saved.
//!
//! The experiment then finds them saved, as it would after a restart, so its outputs are those of a
//! local run.

use std::path::Path;

use failfirst_engine::progress::Progress;

use super::ReplayRuns;
use super::datasets::{LoadedDataset, plan_folder};
use crate::common::files::absolute;
use crate::error::Error;
use crate::store::Cache;
use crate::study::compare::{Design, missing_runs};
use crate::study::distributed_tasks::{Cluster, Task};

/// The number of tasks to aim for on each of the cluster's threads. Every task loads its history,
/// so there should be few, but the last ones to finish should be short.
const TASKS_PER_THREAD: usize = 4;

/// Has a cluster replay the experiment's runs that are not yet saved in the folder `cells`, and
/// returns how many there were. If a task fails, the others still finish and save their runs.
pub fn distribute(
    cluster: &dyn Cluster,
    design: &Design,
    datasets: &[LoadedDataset],
    plan: &Path,
    cells: &Path,
    progress: &dyn Progress,
) -> Result<usize, Error> {
    let plan = absolute(plan)?;
    let cells = absolute(cells)?;
    // Each cell starts as one task, with all its runs that are not saved yet.
    let mut whole_cells = Vec::new();
    for dataset in datasets {
        for settings in design.cells(&dataset.loaded.history) {
            let key = settings.key(&dataset.fingerprint);
            whole_cells.push(ReplayRuns {
                plan_folder: plan_folder(&plan).to_owned(),
                dataset: absolute(dataset.source.path())?,
                cells: cells.clone(),
                settings,
                fingerprint: dataset.fingerprint.clone(),
                runs: missing_runs(&Cache::at(cells.join(&key)), design.runs),
                key,
            });
        }
    }

    let total: usize = whole_cells.iter().map(|cell| cell.runs.len()).sum();
    let size = total.div_ceil(TASKS_PER_THREAD * cluster.capacity().max(1)).max(1);
    let parts: Vec<_> = whole_cells.iter().flat_map(|cell| cell.split(size)).collect();
    let tasks: Vec<_> = parts.iter().map(|part| Task::ReplayRuns(Box::new(part.clone()))).collect();

    progress.begin("On cluster", total);
    let mut failures = Vec::new();
    for (index, outcome) in cluster.run(&tasks)? {
        let ReplayRuns { settings, dataset, runs, .. } = &parts[index];
        runs.iter().for_each(|_| progress.step());
        if let Err(problem) = outcome {
            let label = format!("{} on {}", settings.policy, dataset.display());
            if failures.is_empty() {
                progress.note(&format!("{label} failed; waiting for the other tasks"));
            }
            failures.push((index, format!("{label}: {problem}")));
        }
    }
    match (failures.len(), failures.into_iter().min()) {
        (failed, Some((_, first))) => Err(Error::TasksFailed { failed, all: tasks.len(), first }),
        _ => Ok(total),
    }
}
