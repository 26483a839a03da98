//! Has a cluster play the runs that an experiment's folder lacks. The experiment then finds them
//! saved, as it would after a restart, so its outputs are those of a local run.

use std::path::{Path, PathBuf};

use failfirst_engine::prioritize::{Guests, Policy, Timeline};
use failfirst_engine::progress::Progress;
use failfirst_engine::replay::Cell;
use failfirst_engine::score::Allowance;
use serde::{Deserialize, Serialize};

use super::datasets::{Named, folder_of, source};
use crate::common::files::absolute;
use crate::error::Error;
use crate::store::Cache;
use crate::study::cluster::{Cluster, Task};
use crate::study::compare::{Design, Settings, fingerprint, missing_runs, play_and_save};

/// Each task loads its history, so there should be few. But the last ones should be short.
const TASKS_A_THREAD: usize = 4;

/// Some runs of one cell.
#[derive(Clone, Serialize, Deserialize)]
pub struct PlayRuns {
    plan_folder: PathBuf,
    dataset: PathBuf,
    cells: PathBuf,
    settings: Settings,
    /// The history's fingerprint.
    history: String,
    key: String,
    runs: Vec<u64>,
}

pub struct Farm<'a> {
    pub cluster: &'a dyn Cluster,
    pub plan: &'a Path,
    pub cells: PathBuf,
}

impl Farm<'_> {
    /// Gives the number of runs that were played. If a task fails, the others still end and are saved.
    pub fn play(
        &self,
        design: &Design,
        datasets: &[Named],
        progress: &dyn Progress,
    ) -> Result<usize, Error> {
        let parts = self.parts(design, datasets)?;
        let runs = parts.iter().map(|part| part.runs.len()).sum();
        let tasks: Vec<_> =
            parts.iter().map(|part| Task::PlayRuns(Box::new(part.clone()))).collect();
        progress.begin("Farming", runs);
        let mut failures = Vec::new();
        for (place, outcome) in self.cluster.run(&tasks)? {
            let PlayRuns { settings, dataset, runs, .. } = &parts[place];
            runs.iter().for_each(|_| progress.step());
            if let Err(problem) = outcome {
                let label = format!("{} on {}", settings.policy, dataset.display());
                if failures.is_empty() {
                    progress.note(&format!("{label} failed; waiting for the other tasks"));
                }
                failures.push((place, format!("{label}: {problem}")));
            }
        }
        match (failures.len(), failures.into_iter().min()) {
            (failed, Some((_, first))) => Err(Error::Tasks { failed, all: tasks.len(), first }),
            _ => Ok(runs),
        }
    }

    fn parts(&self, design: &Design, datasets: &[Named]) -> Result<Vec<PlayRuns>, Error> {
        let plan_folder = folder_of(&absolute(self.plan)?).to_owned();
        let cells = absolute(&self.cells)?;
        let mut lacking = Vec::new();
        for dataset in datasets {
            for settings in design.grid(&dataset.loaded.history) {
                let key = settings.key(&dataset.fingerprint);
                let runs = missing_runs(&Cache::at(cells.join(&key)), design.runs);
                lacking.push((dataset, settings, key, runs));
            }
        }
        let all: usize = lacking.iter().map(|(.., runs)| runs.len()).sum();
        let size = all.div_ceil(TASKS_A_THREAD * self.cluster.width().max(1)).max(1);
        let mut parts = Vec::new();
        for (dataset, settings, key, runs) in lacking {
            for runs in runs.chunks(size) {
                parts.push(PlayRuns {
                    plan_folder: plan_folder.clone(),
                    dataset: absolute(dataset.source.path())?,
                    cells: cells.clone(),
                    settings: settings.clone(),
                    history: dataset.fingerprint.clone(),
                    key: key.clone(),
                    runs: runs.to_vec(),
                });
            }
        }
        Ok(parts)
    }
}

impl PlayRuns {
    pub fn run(&self, guests: &dyn Guests) -> Result<(), Error> {
        let Self { plan_folder, settings, history: expected, .. } = self;
        if !self.cells.is_dir() {
            return Err(Error::NotShared(self.cells.clone()));
        }
        let unlike = |what: &str| Error::Unlike(what.to_owned());
        if settings.key(expected) != self.key {
            return Err(unlike("version of failfirst"));
        }
        let invalid = |problem| Error::Plan { path: plan_folder.clone(), problem };
        let policy = &Policy::parse(&settings.policy, guests, plan_folder).map_err(invalid)?;
        if policy.code() != settings.code.as_deref() {
            let [theirs, ours] =
                [policy.code(), settings.code.as_deref()].map(Option::unwrap_or_default);
            return Err(unlike(&format!("edition of the policy ({theirs}, and not {ours})")));
        }
        let history = source(plan_folder, self.dataset.clone())?.load(&())?.history;
        if fingerprint(&history) != *expected {
            return Err(unlike(&format!("history in {}", self.dataset.display())));
        }
        let budget = settings.budget.parse().map_err(invalid)?;
        let cell = Cell {
            dataset: "",
            timeline: &Timeline::new(&history, settings.score),
            policy,
            allowance: &Allowance { budget, overflow: settings.overflow },
            strategy: settings.strategy,
            seed: settings.seed,
        };
        let saved = Cache::at(self.cells.join(&self.key));
        Ok(self
            .runs
            .iter()
            .try_for_each(|&run| play_and_save(&cell, run, Some(&saved)).map(drop))?)
    }
}
