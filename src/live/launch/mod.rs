//! Starts a test runner so that likely failures come first, without changing the job's verdict.
//!
//! The *usual order* is the one that the user's own command runs the tests in, and only a failure
//! in that order counts. An *ordered run* moves the tests. If it fails, or skips a test that used
//! to run, it is discarded and the runner is started again in the usual order. A *preview* runs a
//! few units (files or classes) alone, and is always discarded. The run that counts is always the
//! last, so its reports are complete.
//!
//! `run_plan` chooses between a preview and an ordered run, `preview_run_and_verify` goes through a
//! job's runs, `executor` starts each one, and `check_order` and `verify_intended_tests_ran` decide
//! whether it counts.

mod check_order;
mod earlier_run_findings;
mod executor;
mod preview_run_and_verify;
mod run_plan;
mod run_results;
mod supervisor;
mod verify_intended_tests_ran;
mod write_and_restore_files;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use earlier_run_findings::OrderDependentUnit;
use earlier_run_findings::{RunnerState, StateKey};
use executor::{Abort, Executor, start_error};
use run_plan::RunPlan;
pub use supervisor::{Invocation, RunnerExit, Supervisor};
use write_and_restore_files::OutFolder;

use super::notes_between_commands::LastRun;
use super::runners::{RunContext, RunMode, Runner};
use super::{LiveJob, Schedule};
use crate::common::files::{AtPath, FileError};
use crate::error::Error;

/// A request to run one job's tests with a runner, in a scheduled order.
pub struct Launch<'a> {
    /// The CI job, whose store holds what earlier runs revealed about the runner.
    pub job: &'a LiveJob,
    /// The test runner that the user's command starts.
    pub runner: &'static Runner,
    /// The tests to run, in order, and the tests to leave out.
    pub schedule: Schedule,
    /// The folder for the plugins and filter files that the runner is given (`--out`).
    pub out: &'a Path,
    /// Whether a failure among reordered tests must be confirmed by running them again in the
    /// runner's own order. `--independent` turns this off.
    pub checks_order: bool,
}

/// The output of `order --format F --json`: the arguments that make a test runner follow an order.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunnerArguments {
    /// One list of arguments for each start of the runner, to put after the user's own. The last is
    /// the job's real run. An earlier one runs a few likely failures ahead of it (a preview), and
    /// its status and results do not count.
    pub runs: Vec<Vec<String>>,
    /// Environment variables that hold a list of folders, such as `PYTHONPATH`, and the folder to
    /// add to each. Only old versions of the runner need them.
    pub search_paths: BTreeMap<&'static str, String>,
    /// Warnings about the parts of the order or the filter that the test runner cannot be made to
    /// follow.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Launch<'_> {
    /// Runs the job's tests by starting `command` one or more times, and returns the job's exit
    /// status. `command` must not be empty.
    pub fn run(self, command: &[OsString], supervisor: &mut dyn Supervisor) -> Result<u8, Error> {
        if self.schedule.is_empty() {
            let line = "failfirst: no tests are assigned to this job, so the runner is not started";
            supervisor.print(line, false);
            return Ok(0);
        }
        let variant = self.schedule.variant.clone();
        let key = StateKey { job: self.job, runner: self.runner, variant: &variant };
        let loaded = RunnerState::load(key);
        let has_store = loaded.is_ok();
        let state = loaded.unwrap_or_else(|cause| {
            // If the history could not be read either, ordering has already warned about the store.
            if self.schedule.is_ranked {
                supervisor
                    .warn(&format!("what earlier runs showed about order-dependent tests is not used, since {cause}"));
            }
            RunnerState::default()
        });
        let folders = OutFolder::claim(self.out).and_then(|out| Ok((out, working_folder()?)));
        let (folder, project) = match folders {
            Ok(folders) => folders,
            Err(cause) => return Self::run_unchanged(command, supervisor, &cause),
        };
        let warned = BTreeSet::new();
        let mut executor = Executor { key, state, folder, project, command, supervisor, warned };
        let ended = executor.run_job(self.schedule, self.checks_order);
        if has_store && let Err(cause) = executor.state.save(key) {
            executor.warn(format!(
                "what this run showed about order-dependent tests is not saved, since {cause}"
            ));
        }
        match ended {
            Ok(status) | Err(Abort::Interrupted(status)) => Ok(status),
            Err(Abort::RunUnchanged(cause)) => Self::run_unchanged(command, supervisor, &cause),
            Err(Abort::Failed(error)) => Err(error),
        }
    }

    /// Runs the user's command with no changes, and returns its exit status. This is the fallback
    /// for when failfirst cannot write its own files, and it warns with that `cause`.
    pub fn run_unchanged(
        command: &[OsString],
        supervisor: &mut dyn Supervisor,
        cause: &FileError,
    ) -> Result<u8, Error> {
        supervisor.warn(&unchanged_warning(cause));
        let exit =
            supervisor.run(Invocation { command: command.to_vec(), ..Invocation::default() });
        Ok(exit.map_err(|cause| start_error(command, cause))?.status)
    }

    /// Writes the runner's files, and returns the arguments for a user who starts it themselves.
    pub fn arguments(&self) -> Result<RunnerArguments, FileError> {
        let Self { schedule, runner, .. } = self;
        let mut arguments = RunnerArguments::default();
        if schedule.is_empty() {
            return Ok(arguments);
        }
        let project = &working_folder()?;
        let shard = schedule.shard.map_or(String::new(), |own| format!("shard-{}", own.index + 1));
        let prepare = |selection, subfolder: &str| {
            let out = &OutFolder::create(self.out, subfolder)?.absolute;
            let context = RunContext { project, out, command: &[], order_files: &[] };
            Ok::<_, FileError>(runner.prepare(&selection, &context))
        };
        let mut main = prepare(schedule.selection(RunMode::Ordered), &shard)?;
        let plan = RunPlan::unchecked(schedule, &LastRun::default(), main.reordering);
        if plan.usual_reason.is_some() {
            let lasting_files = main.lasting_files;
            main = prepare(schedule.selection(RunMode::Usual), &shard)?;
            main.lasting_files = lasting_files;
        }
        let units: Vec<_> = plan.preview.iter().map(|&index| &schedule.units[index]).collect();
        let preview = (!units.is_empty())
            .then(|| prepare(schedule.preview(&units), &format!("preview{shard}")))
            .transpose()?;
        for setup in preview.filter(|setup| setup.only_listed).into_iter().chain([main]) {
            write_and_restore_files::write_all(&setup)?;
            arguments.runs.push(setup.arguments);
            arguments.search_paths = setup.search_paths;
            arguments.warnings = setup.warnings;
        }
        Ok(arguments)
    }
}

impl RunnerArguments {
    /// Returns arguments that start the runner once with nothing added, and a warning with this
    /// `cause`. This is the fallback for when failfirst cannot write its own files.
    pub fn unchanged(cause: &FileError) -> Self {
        Self { runs: vec![Vec::new()], warnings: vec![unchanged_warning(cause)], ..Self::default() }
    }
}

fn unchanged_warning(cause: &FileError) -> String {
    format!("the command runs unchanged, since failfirst {cause}")
}

fn working_folder() -> Result<PathBuf, FileError> {
    std::env::current_dir().at("find", Path::new("."))
}
