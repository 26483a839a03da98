//! Makes one run of the test runner: writes its files, starts it, cleans up and reads its results.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};
use std::{env, io};

use failfirst_extractors::{RUN_BEGINS, RUN_DISCARDED};

use super::earlier_run_findings::{RunnerState, StateKey};
use super::run_results::RunResults;
use super::supervisor::{Invocation, RunnerExit, Supervisor};
use super::write_and_restore_files::{self, Backup, OutFolder};
use crate::common::files::{AtPath, FileError, relative_name};
use crate::error::Error;
use crate::live::runners::{
    OUTCOME_FILE, Reordering, ResultSource, RunContext, RunMode, RunSetup, Selection,
};

/// SIGHUP, SIGINT, SIGKILL and SIGTERM. No test order causes these, so a runner that dies of one is
/// not started again.
const STOPPING_SIGNALS: [u8; 4] = [1, 2, 9, 15];

/// The warning for a command that did not pass our arguments on to the runner.
pub(super) const ARGUMENTS_LOST: &str = "the order never reached the runner; the command must pass \
    on the arguments that follow it, as `npm test --` does";

/// Starts the test runner for each run of one job, and holds what those runs share.
pub(super) struct Executor<'a> {
    pub(super) key: StateKey<'a>,
    pub(super) state: RunnerState,
    pub(super) folder: OutFolder,
    /// The working folder, as an absolute path.
    pub(super) project: PathBuf,
    /// The user's command, without our arguments.
    pub(super) command: &'a [OsString],
    pub(super) supervisor: &'a mut dyn Supervisor,
    /// The warnings that have been printed, so that none is repeated.
    pub(super) warned: BTreeSet<String>,
}

/// A finished run of the test runner.
pub(super) struct Run {
    pub(super) status: u8,
    pub(super) started: SystemTime,
    pub(super) seconds: f64,
    pub(super) results: RunResults,
    pub(super) setup: RunSetup,
    is_preview: bool,
    /// A backup, from before the run, of the files that the runner uses to order its next run.
    runner_caches: Backup,
}

/// Why a job's sequence of runs ends early.
pub(super) enum Abort {
    /// A signal stopped failfirst or the runner. Holds the status to exit with.
    Interrupted(u8),
    /// failfirst could not write its own files. The tests must still run, so the user's command is
    /// started with no changes.
    RunUnchanged(FileError),
    /// The job fails with this error.
    Failed(Error),
}

impl From<FileError> for Abort {
    fn from(cause: FileError) -> Self {
        Self::RunUnchanged(cause)
    }
}

impl Executor<'_> {
    /// Returns the arguments and files that make this job's test runner run the tests in
    /// `selection`.
    pub(super) fn prepare(&self, selection: &Selection<'_>) -> RunSetup {
        let words = self.command.iter().map(|word| word.to_string_lossy().into_owned());
        let command: &Vec<_> = &words.collect();
        let project = &self.project;
        let order_files = &self.state.order_files(project);
        let context = RunContext { project, out: &self.folder.absolute, command, order_files };
        self.key.runner.prepare(selection, &context)
    }

    /// Prints "running" and the `description`, runs the user's command with this setup, and then
    /// restores the files that the setup changed.
    pub(super) fn run(
        &mut self,
        description: &str,
        mode: RunMode,
        setup: RunSetup,
    ) -> Result<Run, Abort> {
        let is_preview = mode == RunMode::Preview;
        for warning in setup.warnings.iter().filter(|_| !is_preview) {
            self.warn(warning);
        }
        let runner = self.key.runner;
        let out = self.folder.absolute.clone();
        let needs_results = mode == RunMode::UsualWithResults || !setup.changes_nothing();
        let reads_output = matches!(runner.results, ResultSource::Output { .. })
            || matches!(runner.results, ResultSource::Plugin) && setup.stops_early;
        let copy = (needs_results && reads_output).then(|| tempfile::tempfile_in(&out));
        let copy = copy.transpose().at("write in", &out)?;
        let variables = extended_search_paths(&setup).at("use", &out)?;

        write_and_restore_files::remove(&out.join(OUTCOME_FILE))?;
        let mut backup = Backup::before_run(&setup, &out);
        let runner_caches = Backup::of(setup.runner_caches.iter().cloned());
        write_and_restore_files::write_all(&setup).inspect_err(|_| drop(backup.restore()))?;

        self.supervisor.print(&format!("{RUN_BEGINS} {description}"), false);
        let started = SystemTime::now();
        let clock = Instant::now();
        let command = setup.applied_to(self.command);
        let exit =
            self.supervisor.run(Invocation { command, variables, is_preview, copy: copy.as_ref() });
        let seconds = clock.elapsed().as_secs_f64();

        let used = backup.used_order_files(&setup);
        let is_ours = |file: &PathBuf| setup.text_of(file).is_some();
        if setup.reordering != Reordering::None && !is_preview && !used.iter().all(is_ours) {
            self.warn(
                "the runner's order file has a new name, so ordering resumes in the next build",
            );
        }
        self.state.add_order_files(used.iter().map(|file| relative_name(file, &self.project)));
        self.restore(&backup);

        let exit = exit.map_err(|cause| Abort::Failed(start_error(self.command, cause)))?;
        let RunnerExit { status, signal } = exit;
        // A runner that is told to stop may exit with 0, which a mere preview must not pass on.
        if is_preview && let Some(signal) = signal {
            return Err(Abort::Interrupted(RunnerExit::status_after(signal)));
        }
        let was_killed = STOPPING_SIGNALS.map(RunnerExit::status_after).contains(&status);
        if signal.is_some() || was_killed && !is_preview {
            return Err(Abort::Interrupted(status));
        }
        let results = match needs_results {
            true => RunResults::read(runner, &self.project, &out, started, copy),
            false => RunResults::default(),
        };
        Ok(Run { status, started, seconds, results, setup, is_preview, runner_caches })
    }

    /// Discards a run: undoes its changes to the runner's caches, and prints the line that tells
    /// readers of the log, `record` among them, that the run does not count.
    pub(super) fn discard(&mut self, run: &Run, reason: &str) {
        self.restore(&run.runner_caches);
        self.supervisor.print(&format!("{RUN_DISCARDED}, since {reason}"), !run.is_preview);
    }

    /// Restores backed-up files, and only warns if that fails.
    fn restore(&mut self, backup: &Backup) {
        if let Err(cause) = backup.restore() {
            self.warn(cause);
        }
    }

    /// Prints a warning, unless this job has printed it already.
    pub(super) fn warn(&mut self, message: impl ToString) {
        if self.warned.insert(message.to_string()) {
            self.supervisor.warn(&message.to_string());
        }
    }
}

/// Returns the error for a command whose program could not be started.
pub(super) fn start_error(command: &[OsString], cause: io::Error) -> Error {
    Error::CannotStartRunner { program: command[0].display().to_string(), cause }
}

/// Returns the environment variables, such as `PYTHONPATH`, that `setup` adds a folder to, each
/// with that folder appended to its current value.
fn extended_search_paths(setup: &RunSetup) -> io::Result<Vec<(&'static str, OsString)>> {
    let mut variables = Vec::new();
    for (&name, folder) in &setup.search_paths {
        let list = env::var_os(name).filter(|list| !list.is_empty());
        let folders = list.iter().flat_map(env::split_paths).chain([folder.into()]);
        variables.push((name, env::join_paths(folders).map_err(io::Error::other)?));
    }
    Ok(variables)
}
