//! Starts a test runner in a job's order, without changing the job's verdict.
//!
//! A failure is only ever the usual order's: an ordered run that fails, or that skips a test which used
//! to run, is taken back, and the runner is started again as the user would have. The run that counts is
//! always the last, so its files are whole. `tactic` chooses what comes before it, `runs` goes through
//! them, `session` starts each, and `check_order` and `check_tests` judge it.

mod check_order;
mod check_tests;
mod files;
mod leftovers;
mod memory;
mod observe;
mod runs;
mod session;
mod tactic;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use files::Folder;
pub(super) use memory::LastRun;
pub use memory::OrderDependent;
use memory::{Memory, Owner};
use session::{Session, Stop};
use tactic::Tactic;

use super::runners::{Context, Purpose, Runner};
use super::{LiveJob, Schedule};
use crate::common::files::{AtPath, FileError};
use crate::error::Error;

/// A job's runner, and its order.
pub struct Launch<'a> {
    pub job: &'a LiveJob,
    pub runner: &'static Runner,
    pub schedule: Schedule,
    /// The folder for the runner's files.
    pub out: &'a Path,
    /// Whether the usual order has the last word.
    pub checks_order: bool,
}

/// The process that starts the runner, and owns the terminal.
pub trait Parent {
    /// Waits for the command to end.
    fn start(&mut self, start: Start<'_>) -> io::Result<Exit>;

    fn warn(&self, message: &str);

    /// Prints a line among the messages and, if asked, among the runner's results too.
    fn say(&self, line: &str, among_results: bool);
}

/// One start of the runner.
#[derive(Default)]
pub struct Start<'a> {
    /// Never empty.
    pub command: Vec<OsString>,
    pub variables: Vec<(&'static str, OsString)>,
    /// Its output is for people alone, so it goes among the messages.
    pub is_preview: bool,
    /// Takes a copy of all its output.
    pub copy: Option<&'a File>,
}

/// How a run ended.
#[derive(Clone, Copy)]
pub struct Exit {
    /// As a shell gives it.
    pub status: u8,
    /// The parent was told to stop, by this signal.
    pub signal: Option<u8>,
}

impl Exit {
    /// The status of a process that this signal has ended.
    pub fn status_after(signal: u8) -> u8 {
        signal.saturating_add(128)
    }
}

/// What `order --format F --json` prints: how to make a runner follow an order.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Arguments {
    /// The runner is started once for each, with these arguments after the user's own. The last is the
    /// job's own run. One before it is a preview, whose status and results do not count.
    pub runs: Vec<Vec<String>>,
    /// Variables that hold a list of folders, and the folder to add to each. Only old versions of
    /// the runner need them.
    pub search_paths: BTreeMap<&'static str, String>,
    /// What the runner cannot be made to do.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Launch<'_> {
    /// Returns the job's exit status. `command` is not empty.
    pub fn run(self, command: &[OsString], parent: &mut dyn Parent) -> Result<u8, Error> {
        if self.schedule.is_empty() {
            parent.say(
                "failfirst: this job has no share of the tests, so the runner is not started",
                false,
            );
            return Ok(0);
        }
        let variant = self.schedule.variant.clone();
        let owner = Owner { job: self.job, runner: self.runner, variant: &variant };
        let recalled = Memory::recall(owner);
        let has_store = recalled.is_ok();
        let memory = recalled.unwrap_or_else(|cause| {
            // With no history either, ordering has said why.
            if self.schedule.is_ranked {
                parent.warn(&format!("what earlier runs showed is not used, since {cause}"));
            }
            Memory::default()
        });
        let mut session = match Folder::claim(self.out).and_then(|it| Ok((it, working_folder()?))) {
            Ok((folder, project)) => Session::new(owner, memory, command, parent, folder, project),
            Err(cause) => return Self::run_unchanged(command, parent, &cause),
        };
        let ended = session.run_job(self.schedule, self.checks_order);
        let saved = if has_store { session.memory.save(owner) } else { Ok(()) };
        if let Err(cause) = saved {
            session.warn(format!("what this run showed is not kept, since {cause}"));
        }
        match ended {
            Ok(status) | Err(Stop::Interrupted(status)) => Ok(status),
            Err(Stop::Trouble(cause)) => Self::run_unchanged(command, parent, &cause),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    /// Runs the user's command as it is, after trouble of our own.
    pub fn run_unchanged(
        command: &[OsString],
        parent: &mut dyn Parent,
        trouble: &FileError,
    ) -> Result<u8, Error> {
        parent.warn(&unchanged_warning(trouble));
        let exit = parent.start(Start { command: command.to_vec(), ..Start::default() });
        Ok(exit.map_err(|cause| session::not_started(command, cause))?.status)
    }

    /// Writes the runner's files, and returns the arguments for a user who starts it themselves.
    pub fn arguments(&self) -> Result<Arguments, FileError> {
        let Self { schedule, runner, .. } = self;
        let mut arguments = Arguments::default();
        if schedule.is_empty() {
            return Ok(arguments);
        }
        let project = &working_folder()?;
        let own = schedule.shard.map(|it| format!("shard-{}", it.index + 1)).unwrap_or_default();
        let instruct = |selection, folder: &str| {
            let out = &Folder::at(self.out, folder)?.absolute;
            let context = Context { project, out, command: &[], order_files: &[] };
            Ok::<_, FileError>(runner.instruct(&selection, &context))
        };
        let mut main = instruct(schedule.selection(Purpose::Ordered), &own)?;
        let tactic = Tactic::unchecked(schedule, &Memory::default(), main.reach);
        if tactic.usual_because.is_some() {
            let lasting_files = main.lasting_files;
            main = instruct(schedule.selection(Purpose::Usual), &own)?;
            main.lasting_files = lasting_files;
        }
        let units: Vec<_> = tactic.preview.iter().map(|&place| &schedule.units[place]).collect();
        let preview = (!units.is_empty())
            .then(|| instruct(schedule.preview(&units), &format!("preview{own}")))
            .transpose()?;
        for given in preview.filter(|it| it.only_listed).into_iter().chain([main]) {
            files::write_all(&given)?;
            arguments.runs.push(given.arguments);
            arguments.search_paths = given.search_paths;
            arguments.warnings = given.warnings;
        }
        Ok(arguments)
    }
}

impl Arguments {
    /// One run with none, after trouble of our own.
    pub fn unchanged(trouble: &FileError) -> Self {
        Self {
            runs: vec![Vec::new()],
            warnings: vec![unchanged_warning(trouble)],
            ..Self::default()
        }
    }
}

fn unchanged_warning(trouble: &FileError) -> String {
    format!("the command runs unchanged, since failfirst {trouble}")
}

fn working_folder() -> Result<PathBuf, FileError> {
    std::env::current_dir().at("find", Path::new("."))
}
