//! Connects the commands to `failfirst._host.Host`, which loads policies, connects to clusters and
//! receives messages.

use std::path::Path;

use failfirst::cli::Host;
use failfirst_engine::interrupt;
use failfirst_engine::prioritize::{PluginPolicies, Policy};
use failfirst_engine::progress::Progress;
use pyo3::prelude::*;

use crate::dask_cluster::DaskCluster;
use crate::policy::PolicySpec;
use crate::run_on_python_thread::Handle;

/// A Python `failfirst._host.Host`, wrapped to implement [`Host`]. Through it, commands load
/// policies written in Python, connect to Dask clusters and pass on their messages.
pub struct PythonHost(pub Handle);

impl PluginPolicies for PythonHost {
    fn policy(&self, name: &str, folder: &Path) -> Option<Result<Policy, String>> {
        let arguments = (name.to_owned(), folder.to_owned());
        let found = self.0.with(|host| {
            let found = host.call_method1("policy", arguments)?;
            match found.extract::<Option<String>>() {
                Ok(problem) => Ok(problem.map(Err)),
                Err(_) => Ok(Some(Ok((found.extract::<PolicySpec>()?, found.unbind())))),
            }
        });
        Some(found?.map(|(spec, object)| spec.into_policy(self.0.wrap(object))))
    }
}

impl Host for PythonHost {
    fn cluster(&self, address: &str) -> Option<Box<dyn failfirst::Cluster>> {
        let address = address.to_owned();
        let cluster = self.0.with(|host| Ok(host.call_method1("connect", (address,))?.unbind()));
        Some(Box::new(DaskCluster(self.0.wrap(cluster))))
    }

    fn log(&self, level: &str, message: &str) {
        let arguments = (level.to_owned(), message.to_owned());
        self.0.with(|host| host.call_method1("log", arguments).map(drop));
    }
}

/// The progress of a task on a Dask worker. It draws no bar, and only passes on notes.
impl Progress for PythonHost {
    fn begin(&self, _: &str, _: usize) {
        interrupt::check();
    }

    fn step(&self) {
        interrupt::check();
    }

    fn note(&self, text: &str) {
        self.log("note", text);
    }
}
