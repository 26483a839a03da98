//! Sends tasks to a Dask cluster, through `failfirst._cluster.Cluster`.

use failfirst::{Cluster, Error, Task, TaskOutcome};
use pyo3::prelude::*;

use crate::run_on_python_thread::Handle;

/// A Dask cluster that commands can send tasks to. It implements [`Cluster`] by calling a Python
/// `failfirst._cluster.Cluster`.
pub struct DaskCluster(pub Handle);

impl Cluster for DaskCluster {
    fn capacity(&self) -> usize {
        self.0.with(|cluster| cluster.call_method0("capacity")?.extract())
    }

    fn run(&self, tasks: &[Task]) -> Result<Box<dyn Iterator<Item = TaskOutcome>>, Error> {
        let tasks = tasks.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>();
        let tasks = tasks.map_err(Error::UnserializableTask)?;
        let ends = self.0.with(|cluster| Ok(cluster.call_method1("run", (tasks,))?.unbind()));
        let ends = self.0.wrap(ends);
        let next = move || {
            let ended: Option<(usize, Option<String>)> =
                ends.with(|ends| ends.try_iter()?.next().map(|ended| ended?.extract()).transpose());
            ended.map(|(index, problem)| (index, problem.map_or(Ok(()), Err)))
        };
        Ok(Box::new(std::iter::from_fn(next)))
    }
}
