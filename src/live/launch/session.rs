//! Starts the runner, once for each run of a job, and reads what it did.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use failfirst_extractors::{RUN_BEGINS, RUN_DISCARDED};

use super::files::{self, Folder, Originals};
use super::memory::{Memory, Owner};
use super::observe::Observed;
use super::{Exit, Parent, Start};
use crate::common::files::{AtPath, FileError, relative_name};
use crate::error::Error;
use crate::live::runners::{
    Context, Instructions, OUTCOME_FILE, Purpose, Reach, Results, Selection,
};

/// Hang-up, interrupt, kill and terminate. No order brings these about.
const STOPPING_SIGNALS: [u8; 4] = [1, 2, 9, 15];

pub(super) struct Session<'a> {
    pub(super) owner: Owner<'a>,
    pub(super) memory: Memory,
    pub(super) folder: Folder,
    pub(super) project: PathBuf,
    command: &'a [OsString],
    parent: &'a mut dyn Parent,
    warned: BTreeSet<String>,
}

/// A run that has ended.
pub(super) struct Run {
    pub(super) status: u8,
    pub(super) started: SystemTime,
    pub(super) seconds: f64,
    pub(super) observed: Observed,
    pub(super) given: Instructions,
    /// The files by which the runner orders its next run, as they were.
    runner_caches: Originals,
}

/// Why a job's runs do not go on.
pub(super) enum Stop {
    /// With the status to exit with.
    Interrupted(u8),
    /// Ours, which must not keep the tests from running.
    Trouble(FileError),
    Failed(Error),
}

impl From<FileError> for Stop {
    fn from(cause: FileError) -> Self {
        Self::Trouble(cause)
    }
}

impl<'a> Session<'a> {
    pub(super) fn new(
        owner: Owner<'a>,
        memory: Memory,
        command: &'a [OsString],
        parent: &'a mut dyn Parent,
        folder: Folder,
        project: PathBuf,
    ) -> Self {
        Self { owner, memory, folder, project, command, parent, warned: BTreeSet::new() }
    }

    pub(super) fn instruct(&self, selection: &Selection<'_>) -> Instructions {
        self.with_context(|context| self.owner.runner.instruct(selection, context))
    }

    fn with_context<T>(&self, ask: impl FnOnce(&Context<'_>) -> T) -> T {
        let command: &Vec<_> =
            &self.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let order_files = &self.memory.order_files(&self.project);
        ask(&Context { project: &self.project, out: &self.folder.absolute, command, order_files })
    }

    /// Says what it is `running`, and runs it.
    pub(super) fn run(
        &mut self,
        running: &str,
        purpose: Purpose,
        given: Instructions,
    ) -> Result<Run, Stop> {
        let is_preview = purpose == Purpose::Preview;
        for warning in given.warnings.iter().filter(|_| !is_preview) {
            self.warn(warning.clone());
        }
        let runner = self.owner.runner;
        let out = self.folder.absolute.clone();
        let is_observed = purpose == Purpose::UsualWithResults || !given.changes_nothing();
        let reads_output = matches!(runner.results, Results::Output { .. })
            || matches!(runner.results, Results::PluginOrOutput) && given.stops_early;
        let copy = (is_observed && reads_output).then(|| tempfile::tempfile_in(&out));
        let copy = copy.transpose().at("write in", &out)?;
        let variables = search_paths(&given).at("use", &out)?;

        files::remove(&out.join(OUTCOME_FILE))?;
        let mut originals = Originals::before(&given, &out);
        let runner_caches = Originals::of(given.runner_caches.iter().cloned());
        files::write_all(&given).inspect_err(|_| drop(originals.restore()))?;

        self.parent.say(&format!("{RUN_BEGINS} {running}"), false);
        let started = SystemTime::now();
        let clock = Instant::now();
        let command = given.applied_to(self.command);
        let exit = self.parent.start(Start { command, variables, is_preview, copy: copy.as_ref() });
        let seconds = clock.elapsed().as_secs_f64();

        let used = originals.used_order_files(&given);
        let was_written = |file: &PathBuf| given.files.iter().any(|(own, _)| own == file);
        if given.reach != Reach::None && !is_preview && !used.iter().all(was_written) {
            self.warn("the runner looked for its order under a new name, so the order holds from the next build".to_owned());
        }
        self.memory
            .learn_order_files(used.iter().map(|it| relative_name(it, &self.project)).collect());
        if let Err(cause) = originals.restore() {
            self.warn(cause.to_string());
        }
        let status = match exit.map_err(|cause| Stop::Failed(not_started(self.command, cause)))? {
            // A runner that was stopped may well exit with 0, but a preview is not the whole job.
            Exit { signal: Some(signal), .. } if is_preview => {
                return Err(Stop::Interrupted(Exit::status_after(signal)));
            }
            Exit { status, signal: Some(_) } => return Err(Stop::Interrupted(status)),
            Exit { status, .. } if !is_preview && was_stopped(status) => {
                return Err(Stop::Interrupted(status));
            }
            Exit { status, .. } => status,
        };
        let observed = match is_observed {
            true => self.with_context(|context| Observed::read(runner, context, started, copy)),
            false => Observed::default(),
        };
        Ok(Run { status, started, seconds, observed, given, runner_caches })
    }

    /// Takes a run back: from the runner's caches, and for whoever reads the log.
    pub(super) fn discard(&mut self, run: &Run, since: &str, was_preview: bool) {
        if let Err(cause) = run.runner_caches.restore() {
            self.warn(cause.to_string());
        }
        self.parent.say(&format!("{RUN_DISCARDED}, since {since}"), !was_preview);
    }

    /// Each message is given once.
    pub(super) fn warn(&mut self, message: String) {
        if !self.warned.contains(&message) {
            self.parent.warn(&message);
            self.warned.insert(message);
        }
    }
}

fn was_stopped(status: u8) -> bool {
    STOPPING_SIGNALS.map(Exit::status_after).contains(&status)
}

pub(super) fn not_started(command: &[OsString], cause: io::Error) -> Error {
    Error::Start { program: command[0].display().to_string(), cause }
}

fn search_paths(given: &Instructions) -> io::Result<Vec<(&'static str, OsString)>> {
    let mut variables = Vec::new();
    for (&name, folder) in &given.search_paths {
        let list = env::var_os(name).filter(|list| !list.is_empty());
        let folders = list.iter().flat_map(env::split_paths).chain([folder.into()]);
        variables.push((name, env::join_paths(folders).map_err(io::Error::other)?));
    }
    Ok(variables)
}
