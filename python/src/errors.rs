//! Each of our errors as an exception of the kind that a Python program would catch.

use std::error::Error as _;
use std::io;

use failfirst::workflow::Error as Workflow;
use failfirst::{cli, harvest, store};
use pyo3::prelude::*;

pub fn raised(py: Python<'_>, error: &cli::Error) -> PyErr {
    let make = || py.import("failfirst.errors")?.call_method1(class(error), (error.to_string(),));
    make().map_or_else(|cause| cause, PyErr::from_value)
}

fn class(error: &cli::Error) -> &'static str {
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    match (error, cause.map(io::Error::kind)) {
        _ if error.is_usage() => "UsageError",
        (cli::Error::Incomplete(_), _) => "ServiceError",
        (_, Some(io::ErrorKind::NotFound)) => "NotFoundError",
        (_, Some(_)) => "FileError",
        (cli::Error::Workflow(error), None) => match error {
            Workflow::Store(store::Error::Missing(_))
            | Workflow::Harvest(harvest::Error::NoSource(_)) => "NotFoundError",
            Workflow::Harvest(harvest::Error::Service(_) | harvest::Error::GaveUp(_)) => {
                "ServiceError"
            }
            _ => "Error",
        },
        _ => "Error",
    }
}
