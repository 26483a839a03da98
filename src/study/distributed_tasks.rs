//! The tasks that can be distributed over other machines, and the cluster that runs them.
//!
//! A task reads and writes a folder that the machines share. It holds no token, and running it
//! twice does no harm.

use failfirst_engine::prioritize::PluginPolicies;
use failfirst_engine::progress::Progress;
use serde::{Deserialize, Serialize};

use super::corpus::MineProject;
use super::experiment::ReplayRuns;
use crate::error::Error;

/// A piece of work that a worker can do on its own. It is sent as JSON.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// Mines one project of a corpus.
    MineProject(Box<MineProject>),
    /// Replays a history for some of an experiment's runs, and saves the results.
    ReplayRuns(Box<ReplayRuns>),
}

/// A finished task's index in the submitted list, and its error message if it failed.
pub type TaskOutcome = (usize, Result<(), String>);

/// A pool of workers that run tasks. The Python package implements it with Dask.
pub trait Cluster {
    /// Returns how many tasks the cluster can run at once.
    fn capacity(&self) -> usize;

    /// Submits the tasks, and returns an iterator over their outcomes in the order that they
    /// finish.
    fn run(&self, tasks: &[Task]) -> Result<Box<dyn Iterator<Item = TaskOutcome>>, Error>;
}

impl Task {
    /// Runs the task in this process. `plugins` provides the policies that are not built in.
    pub fn run(&self, plugins: &dyn PluginPolicies, progress: &dyn Progress) -> Result<(), Error> {
        match self {
            Self::MineProject(task) => task.run(progress),
            Self::ReplayRuns(task) => task.run(plugins),
        }
    }
}
