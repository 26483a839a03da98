//! Converts the commands' errors to Python exceptions.

use failfirst::cli::{Error, ErrorKind};
use pyo3::prelude::*;

/// Returns the exception from `failfirst.errors` that matches an error's kind.
pub fn to_exception(py: Python<'_>, error: &Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Usage => "UsageError",
        ErrorKind::NotFound => "NotFoundError",
        ErrorKind::File => "FileError",
        ErrorKind::Service => "ServiceError",
        ErrorKind::Other => "Error",
    };
    let make = || py.import("failfirst.errors")?.call_method1(class, (error.to_string(),));
    make().map_or_else(|cause| cause, PyErr::from_value)
}
