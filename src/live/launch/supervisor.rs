//! The interface through which the `launch` module starts the test runner's process and prints
//! messages. `cli` implements it.

use std::ffi::OsString;
use std::fs::File;
use std::io;

/// Starts the test runner as a child process, and owns the terminal.
pub trait Supervisor {
    /// Starts a command, and waits for it to end.
    fn run(&mut self, invocation: Invocation<'_>) -> io::Result<RunnerExit>;

    /// Prints a warning.
    fn warn(&self, message: &str);

    /// Prints a line to standard error and, with `to_stdout`, to standard output too.
    fn print(&self, line: &str, to_stdout: bool);
}

/// The command line, environment and output settings for one start of the test runner.
#[derive(Default)]
pub struct Invocation<'a> {
    /// The program and its arguments. Never empty.
    pub command: Vec<OsString>,
    /// The environment variables to set.
    pub variables: Vec<(&'static str, OsString)>,
    /// Whether this is a preview: an early run of a few likely failures, whose results do not
    /// count. Its output goes to standard error.
    pub is_preview: bool,
    /// A file that receives a copy of all the runner's output.
    pub copy: Option<&'a File>,
}

/// How a test runner's process ended.
#[derive(Clone, Copy)]
pub struct RunnerExit {
    /// The runner's exit status, as a shell reports it.
    pub status: u8,
    /// The signal that told failfirst itself to stop, if one did.
    pub signal: Option<u8>,
}

impl RunnerExit {
    /// Returns the exit status that a shell reports for a process killed by this signal.
    pub fn status_after(signal: u8) -> u8 {
        signal.saturating_add(128)
    }
}
