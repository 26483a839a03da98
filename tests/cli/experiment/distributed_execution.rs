//! An experiment on a cluster, here one that runs its tasks in the test's own process.

use std::ffi::OsString;
use std::sync::Arc;

use failfirst::cli::{Host, call};
use failfirst::{Cluster, Error, Task, TaskOutcome};
use failfirst_engine::prioritize::PluginPolicies;

use super::*;

/// A cluster that passes each task through JSON, so that it knows only what a worker would.
struct InProcess;

impl PluginPolicies for InProcess {}

impl Host for InProcess {
    fn cluster(&self, _address: &str) -> Option<Box<dyn Cluster>> {
        Some(Box::new(Self))
    }
}

impl Cluster for InProcess {
    fn capacity(&self) -> usize {
        2
    }

    fn run(&self, tasks: &[Task]) -> Result<Box<dyn Iterator<Item = TaskOutcome>>, Error> {
        assert!(!tasks.is_empty());
        let run = |task: &Task| {
            let sent: Task = serde_json::from_value(serde_json::to_value(task).unwrap()).unwrap();
            sent.run(&(), &()).map_err(|error| error.to_string())
        };
        let outcomes: Vec<_> = tasks.iter().map(run).collect();
        Ok(Box::new(outcomes.into_iter().enumerate()))
    }
}

#[test]
fn workers_find_the_datasets_in_the_data_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .write("data/h.csv", history(&["A=1 B=2", "A=1 B=2!"]))
        .write("plan.toml", "datasets = ['h.csv']\npolicies = ['original', 'recent']\nruns = 3")
        .run("experiment plan.toml --data data --out local");

    let [plan, data, out] = ["plan.toml", "data", "out"].map(|name| sandbox.path(name));
    let mut args = ["experiment", "--scheduler", "in-process"].map(OsString::from).to_vec();
    args.extend([plan.into(), "--data".into(), data.into(), "--out".into(), out.into()]);
    let done: Value = serde_json::from_slice(&call(args, Arc::new(InProcess)).unwrap()).unwrap();
    assert_eq!([&done["runs_played"], &done["runs_reused"]], [6, 0]);
    assert_eq!(sandbox.read("out/provenance.json"), sandbox.read("local/provenance.json"));
}
