//! The task that a cluster's worker runs for an experiment.

use std::path::PathBuf;

use failfirst_engine::prioritize::{PluginPolicies, Policy, Timeline};
use failfirst_engine::replay::Cell;
use failfirst_engine::score::TestBudget;
use serde::{Deserialize, Serialize};

use super::datasets::source;
use crate::error::Error;
use crate::store::Cache;
use crate::study::compare::{CellSettings, fingerprint, load_or_replay};

/// A cluster task that replays a dataset with one policy under one set of conditions, for some of
/// an experiment's runs, and saves the results. All its paths are absolute.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReplayRuns {
    /// The plan's folder, in which plugin policies and `failfirst.toml` are looked for.
    pub(super) plan_folder: PathBuf,
    /// The dataset's path, which includes the folder that `--data` names.
    pub(super) dataset: PathBuf,
    /// The experiment's folder of saved runs.
    pub(super) cells: PathBuf,
    pub(super) settings: CellSettings,
    /// The hash that the dataset's history must have.
    pub(super) fingerprint: String,
    /// The name of the folder to save the runs in: a hash of the history, the settings and
    /// failfirst's version. A worker with another version computes a different one.
    pub(super) key: String,
    pub(super) runs: Vec<u64>,
}

impl ReplayRuns {
    /// Splits the task into tasks of at most `size` runs.
    pub(super) fn split(&self, size: usize) -> impl Iterator<Item = Self> {
        self.runs.chunks(size).map(|runs| Self { runs: runs.to_vec(), ..self.clone() })
    }

    /// Replays and saves the runs, after checking that this worker has the same version, policy and
    /// history as the command that sent the task.
    pub fn run(&self, plugins: &dyn PluginPolicies) -> Result<(), Error> {
        let Self { plan_folder, dataset, cells, settings, key, .. } = self;
        if !cells.is_dir() {
            return Err(Error::FolderNotShared(cells.clone()));
        }
        if settings.key(&self.fingerprint) != *key {
            return Err(Error::WorkerMismatch("version of failfirst".to_owned()));
        }
        let invalid = |problem| Error::Plan { path: plan_folder.clone(), problem };
        let policy = &Policy::parse(&settings.policy, plugins, plan_folder).map_err(invalid)?;
        let hashes = [policy.source_hash(), settings.code.as_deref()];
        if hashes[0] != hashes[1] {
            let [found, expected] = hashes.map(Option::unwrap_or_default);
            let what = format!("version of the policy ({found}, and not {expected})");
            return Err(Error::WorkerMismatch(what));
        }
        let history = source(plan_folder, dataset.clone())?.load(&())?.history;
        if fingerprint(&history) != self.fingerprint {
            return Err(Error::WorkerMismatch(format!("history in {}", dataset.display())));
        }
        let budget = settings.budget.parse().map_err(invalid)?;
        let cell = Cell {
            dataset: "",
            timeline: &Timeline::new(&history, settings.score),
            policy,
            budget: &TestBudget { budget, overflow: settings.overflow },
            strategy: settings.strategy,
            seed: settings.seed,
        };
        let folder = Cache::at(cells.join(key));
        for &run in &self.runs {
            load_or_replay(&cell, run, Some(&folder))?;
        }
        Ok(())
    }
}
