//! What a program that embeds the commands, such as the Python package, adds to them.

use failfirst_engine::prioritize::PluginPolicies;

use super::Error;
use crate::study::distributed_tasks::Cluster;

/// A program that embeds the commands, such as the Python package. It can supply extra
/// test-ordering policies and a cluster of workers, and it receives notes and warnings. The
/// standalone binary uses `()`, which adds nothing.
pub trait Host: PluginPolicies + Send + 'static {
    /// Connects to the cluster that `--scheduler` names. Returns `None` if the host cannot.
    fn cluster(&self, _address: &str) -> Option<Box<dyn Cluster>> {
        None
    }

    /// Receives a note or a warning that the command would print.
    fn log(&self, _level: &str, _message: &str) {}
}

impl Host for () {}

/// Connects to the cluster at `address`, if `--scheduler` gave one.
pub(super) fn cluster(
    host: &dyn Host,
    address: Option<&str>,
) -> Result<Option<Box<dyn Cluster>>, Error> {
    let message = "--scheduler needs the Python package's command, with its dask extra";
    let unsupported = || Error::Usage(message.to_owned());
    address.map(|address| host.cluster(address).ok_or_else(unsupported)).transpose()
}
