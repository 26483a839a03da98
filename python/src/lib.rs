//! `failfirst._native`. Each function of the package is a command line, run in this process, so
//! Python and the command cannot differ in a default, a check or a result.

mod caller;
mod cluster;
mod errors;
mod host;
mod policy;
mod table;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use failfirst::Task;
    use failfirst::cli;
    use failfirst_engine::features::{FEATURES, STUDY_FEATURES};
    use failfirst_engine::progress::Progress;
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    use crate::errors::raised;
    use crate::host::{PythonHost, with_host};
    use crate::table::Columns;

    /// As many as the command has.
    const ALL_THREADS: usize = 0;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const STUDY_FEATURE_COUNT: usize = STUDY_FEATURES;

    #[pyfunction]
    fn feature_names() -> Vec<&'static str> {
        FEATURES.iter().map(|feature| feature.name).collect()
    }

    /// Runs a whole command line, prints as the command does, and gives the exit status.
    #[pyfunction]
    fn main(args: Vec<OsString>, host: Bound<'_, PyAny>) -> PyResult<u8> {
        with_host(host, ALL_THREADS, |host| cli::run(args, host))
    }

    /// Gives what `--json` would print.
    #[pyfunction]
    fn call(py: Python<'_>, args: Vec<OsString>, host: Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        with_host(host, ALL_THREADS, |host| cli::call(args, host))?.map_err(|e| raised(py, &e))
    }

    /// Gives a history's results or features as a `pyarrow.Table`.
    #[pyfunction]
    fn rows<'py>(args: Vec<OsString>, host: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = host.py();
        let gathered = with_host(host, ALL_THREADS, |host| -> Result<_, cli::Error> {
            let (history, rows) = cli::load(args, host)?;
            let mut columns = Columns::new(&rows.fields());
            rows.each(&history, |row| columns.push(row))?;
            Ok(columns)
        });
        gathered?.map_err(|error| raised(py, &error))?.into_table(py)
    }

    /// Runs a cluster's task. Dask counts on its taking one thread.
    #[pyfunction]
    fn run_task(py: Python<'_>, task: &str, host: Bound<'_, PyAny>) -> PyResult<()> {
        let unknown = |_| PyValueError::new_err("a worker has another version of failfirst");
        let task: Task = serde_json::from_str(task).map_err(unknown)?;
        let run = move |host: std::sync::Arc<PythonHost>| task.run(&*host, &*host as &dyn Progress);
        with_host(host, 1, run)?.map_err(|error| raised(py, &error.into()))
    }
}
