//! Our side of `failfirst._cluster.Cluster`.

use failfirst::{Cluster, Ended, Error, Task};
use pyo3::prelude::*;

use crate::host::Handle;

pub struct DaskCluster(pub Handle);

impl Cluster for DaskCluster {
    fn width(&self) -> usize {
        self.0.ask(|cluster| cluster.call_method0("width")?.extract())
    }

    fn run(&self, tasks: &[Task]) -> Result<Box<dyn Iterator<Item = Ended>>, Error> {
        let tasks = tasks.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>();
        let tasks = tasks.map_err(Error::Unsent)?;
        let ends =
            self.0.to(self.0.ask(|cluster| Ok(cluster.call_method1("run", (tasks,))?.unbind())));
        let next = move || {
            let ended: Option<(usize, Option<String>)> =
                ends.ask(|ends| ends.try_iter()?.next().map(|ended| ended?.extract()).transpose());
            ended.map(|(place, problem)| (place, problem.map_or(Ok(()), Err)))
        };
        Ok(Box::new(std::iter::from_fn(next)))
    }
}
