//! `failfirst._native`: the Rust half of the Python package.
//!
//! Each function takes its options as command-line words and parses them with the command's own
//! definitions, so Python and the command cannot differ in a default or a check. `replay`, `order`
//! and `rows` take their tables and lists in memory, and return Python objects. The other commands
//! go through `call`, which returns their `--json` output.

mod arrow_export;
mod arrow_import;
mod command_callbacks;
mod dask_cluster;
mod policy;
mod run_on_python_thread;

use std::path::PathBuf;
use std::sync::Arc;

use arrow_pyarrow::{FromPyArrow, Table};
use failfirst::Dataset;
use failfirst::cli::{Error, ErrorKind};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arrow_import::ArrowTable;

/// Converts paths and `pyarrow.Table`s to datasets. The tables are named `table`, `table#2` and so
/// on, in results and in messages.
fn datasets(given: &[Bound<'_, PyAny>]) -> PyResult<Vec<Dataset>> {
    let mut tables = 0;
    let convert = |dataset: &Bound<'_, PyAny>| {
        if dataset.is_instance_of::<PyString>() {
            return dataset.extract::<PathBuf>().map(Dataset::Path);
        }
        let (batches, schema) = Table::from_pyarrow_bound(dataset)?.into_inner();
        tables += 1;
        let name = if tables == 1 { "table".to_owned() } else { format!("table#{tables}") };
        Ok(Dataset::Table { name, table: Arc::new(ArrowTable { schema, batches }) })
    };
    given.iter().map(convert).collect()
}

/// Returns the exception from `failfirst.errors` that matches an error's kind.
fn to_exception(py: Python<'_>, error: &Error) -> PyErr {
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

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::sync::Arc;

    use failfirst::Task;
    use failfirst::cli::{self, Host};
    use failfirst_engine::features::{FEATURES, STUDY_FEATURES};
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;
    use pythonize::pythonize;

    use crate::arrow_export::TableBuilder;
    use crate::command_callbacks::PythonHost;
    use crate::run_on_python_thread::serve;
    use crate::to_exception;

    /// The thread count to pass in order to get the default number of threads, as on the command
    /// line.
    const ALL_THREADS: usize = 0;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const STUDY_FEATURE_COUNT: usize = STUDY_FEATURES;

    /// Initializes the Python module, by installing a panic hook that hides the panics that
    /// failfirst catches. The module has its own copy of Rust's runtime, so the hook affects no
    /// other module.
    #[pymodule_init]
    fn init(_: &Bound<'_, PyModule>) -> PyResult<()> {
        failfirst::hide_caught_panics();
        Ok(())
    }

    #[pyfunction]
    fn feature_names() -> Vec<&'static str> {
        FEATURES.iter().map(|feature| feature.name).collect()
    }

    /// Runs a whole command line, prints as the command does, and returns the exit status.
    #[pyfunction]
    fn main(args: Vec<OsString>, host: Bound<'_, PyAny>) -> PyResult<u8> {
        serve(&host, ALL_THREADS, |host| cli::run(args, Arc::new(PythonHost(host))))
    }

    /// Runs a command without printing, and returns what `--json` would print.
    #[pyfunction]
    fn call(args: Vec<OsString>, host: Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        run(&host, |host| cli::call(args, host))
    }

    /// Scores test-ordering policies by simulating them on the past builds in `datasets` or, with
    /// none, in the store. Returns a list of dicts.
    #[pyfunction]
    fn replay<'py>(
        options: Vec<OsString>,
        datasets: Vec<Bound<'py, PyAny>>,
        host: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let datasets = crate::datasets(&datasets)?;
        let scores = run(&host, move |host| cli::replay(options, &datasets, host))?;
        Ok(pythonize(host.py(), &scores)?)
    }

    /// Orders the next build's tests. Returns a dict for each, whether it runs or is left out.
    #[pyfunction]
    fn order<'py>(
        options: Vec<OsString>,
        tests: Option<Vec<String>>,
        host: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let steps = run(&host, |host| cli::order(options, tests, host))?;
        Ok(pythonize(host.py(), &steps)?)
    }

    /// Returns a `pyarrow.Table` of the test results in a dataset or, with none, in the store. With
    /// `--features`, the table has the features for training a ranking model instead.
    #[pyfunction]
    fn rows<'py>(
        options: Vec<OsString>,
        dataset: Option<Bound<'py, PyAny>>,
        host: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let dataset = crate::datasets(dataset.as_slice())?.pop();
        let table = run(&host, move |host| {
            let (history, rows) = cli::load(options, dataset.as_ref(), host)?;
            let mut table = TableBuilder::new(&rows.fields());
            rows.for_each(&history, |row| table.push(row))?;
            Ok(table)
        })?;
        table.into_pyarrow(host.py())
    }

    /// Runs one task on a Dask worker, with the single thread that Dask allots to it.
    #[pyfunction]
    fn run_task(task: &str, host: Bound<'_, PyAny>) -> PyResult<()> {
        let unknown = |_| PyValueError::new_err("a worker has a different version of failfirst");
        let task: Task = serde_json::from_str(task).map_err(unknown)?;
        serve(&host, 1, move |host| task.run(&PythonHost(host.clone()), &PythonHost(host)))?
            .map_err(|error| to_exception(host.py(), &error.into()))
    }

    /// Runs `work` on Rust's threads, and turns its error into a Python exception.
    fn run<T: Send + 'static>(
        host: &Bound<'_, PyAny>,
        work: impl FnOnce(Arc<dyn Host>) -> Result<T, cli::Error> + Send + 'static,
    ) -> PyResult<T> {
        serve(host, ALL_THREADS, |host| work(Arc::new(PythonHost(host))))?
            .map_err(|error| to_exception(host.py(), &error))
    }
}
