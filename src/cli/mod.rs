//! The command line: arguments, progress and exit statuses. This is the only code that prints.
//!
//! Each command has a file with its arguments and a `run` function, which calls the library and
//! prints the result through a `Console`. The Python package runs the same commands in its own
//! process, and adds its policies and its cluster through a [`Host`].

mod blame;
mod completions;
mod console;
mod discover;
mod error;
mod experiment;
mod export;
mod extract;
mod harvest;
mod host;
mod job_options;
mod mine;
mod mine_corpus;
mod options;
mod order;
mod plan;
mod project_list;
mod record;
mod replay;
mod select;
#[cfg(unix)]
mod signals;
mod source_options;
mod stats;
mod store;
mod supervisor;
mod training_options;

use std::ffi::OsString;
use std::io;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};

use console::Console;
pub use error::{Error, ErrorKind};
pub use host::{Host, call, load};

const NAME: &str = "failfirst";

/// Mines CI history and puts failing tests first.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done, 1 failed, 2 wrong usage.\n\n\
    Examples:\n  failfirst mine github:owner/repo --out project\n  \
    failfirst order --format pytest -- pytest --junitxml=report.xml\n  \
    failfirst record report.xml --build 41"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, one object on each line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Turn a project's CI history into a dataset, compare policies, and order the next build; or
    /// turn many projects' histories into one corpus
    Mine(mine::Args),
    /// Fetch a project's logs and reports into the store
    Harvest(harvest::Args),
    /// Find projects worth mining, from a sample of their jobs
    Discover(discover::Args),
    /// Print the test results in logs or reports
    Extract(extract::Args),
    /// Write a dataset, from the store or from another dataset
    Export(export::Args),
    /// Describe a history
    Stats(stats::Args),
    /// Score policies on a history
    Replay(replay::Args),
    /// Run a plan's grid of replays, with statistics, tables and a report
    Experiment(experiment::Args),
    /// Order a CI job's tests so that failures show as soon as possible
    #[command(after_help = order::help())]
    Order(order::Args),
    /// Pick the tests for a change, from coverage
    Select(select::Args),
    /// Write the durations that a build's shards are balanced by
    Plan(plan::Args),
    /// Add a CI job's results to the store
    Record(record::Args),
    /// Rank a build's commits by how well they match each failing test's coverage
    Blame(blame::Args),
    /// Merge, check or prune a store
    Store(store::Args),
    /// Print a shell's completions
    Completions(completions::Args),
}

/// Returns the definition of every command and option.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs a command line, whose first word is the program's name, and returns its exit status.
pub fn run(args: impl IntoIterator<Item = OsString>, host: Arc<dyn Host>) -> u8 {
    let cli = match host::parse(args, &host) {
        Ok(cli) => cli,
        Err(help_or_error) => {
            // If the stream is closed, there is nowhere to report that.
            let _ = help_or_error.print();
            return if help_or_error.use_stderr() { 2 } else { 0 };
        }
    };
    let console = Console::new(cli.json);
    match cli.command.run(&*host, &console) {
        Ok(()) => 0,
        // A reader such as `head` has closed the pipe, since it has read enough.
        Err(Error::Output(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(Error::Reported) => 1,
        Err(Error::Runner(status)) => status,
        Err(error) => {
            console.message("error", &error);
            if error.kind() == ErrorKind::Usage { 2 } else { 1 }
        }
    }
}

impl Command {
    fn run(self, host: &dyn Host, console: &Console) -> Result<(), Error> {
        match self {
            Self::Mine(args) => mine::run(args, host, console),
            Self::Harvest(args) => harvest::run(&args, console),
            Self::Discover(args) => discover::run(&args, console),
            Self::Extract(args) => extract::run(&args, console),
            Self::Export(args) => export::run(args, console),
            Self::Stats(args) => stats::run(args, console),
            Self::Replay(args) => replay::run(args, host, console),
            Self::Experiment(args) => experiment::run(args, host, console),
            Self::Order(args) => order::run(args, None, console),
            Self::Select(args) => select::run(args, console),
            Self::Plan(args) => plan::run(&args, console),
            Self::Blame(args) => blame::run(args, console),
            Self::Record(args) => record::run(args, console),
            Self::Store(args) => store::run(args, console),
            Self::Completions(args) => completions::run(&args, command(), console),
        }
    }
}
