//! Arguments, progress and exit statuses. The only code that prints.

mod blame;
mod console;
mod discover;
mod experiment;
mod export;
mod extract;
mod harvest;
mod job;
mod mine;
mod options;
mod order;
mod project_list;
mod record;
mod replay;
mod select;
mod source;
mod stats;
mod store;
mod training;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use console::Console;

use crate::files::FileError;
use crate::workflow;

/// Mines CI history and puts failing tests first.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 done, 1 failed, 2 wrong usage.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Turn a project's CI history into a dataset, compare policies, and order the next build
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
    /// Put a CI job's tests in order, the likeliest to fail soon first
    #[command(after_help = order::help())]
    Order(order::Args),
    /// Pick the tests for a change, from coverage
    Select(select::Args),
    /// Add a CI job's results to the store
    Record(record::Args),
    /// Rank a build's commits by how well they match each failing test's coverage
    Blame(blame::Args),
    /// Look after a store
    #[command(subcommand)]
    Store(store::Command),
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Workflow(#[from] workflow::Error),
    #[error("cannot write to standard output: {0}")]
    Output(#[from] io::Error),
    #[error("{0}")]
    Usage(String),
    #[error("no project could be read")]
    NoProjectRead,
    /// Each failure has been printed already.
    #[error("some files could not be read")]
    Reported,
    #[error("cannot start {program}: {cause}")]
    Start { program: String, cause: io::Error },
    /// The runner has said why.
    #[error("the tests failed")]
    Runner(u8),
}

impl From<FileError> for Error {
    fn from(cause: FileError) -> Self {
        workflow::Error::from(cause).into()
    }
}

/// Runs the command that the process was started with.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.json);
    let outcome = match cli.command {
        Command::Mine(args) => mine::run(args, &console),
        Command::Harvest(args) => harvest::run(&args, &console),
        Command::Discover(args) => discover::run(&args, &console),
        Command::Extract(args) => extract::run(&args, &console),
        Command::Export(args) => export::run(args, &console),
        Command::Stats(args) => stats::run(args, &console),
        Command::Replay(args) => replay::run(args, &console),
        Command::Experiment(args) => experiment::run(args, &console),
        Command::Order(args) => order::run(args, None, &console),
        Command::Select(args) => select::run(args, &console),
        Command::Blame(args) => blame::run(args, &console),
        Command::Record(args) => record::run(args, &console),
        Command::Store(command) => store::run(&command, &console),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has all that it wants.
        Err(Error::Output(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(Error::Reported) => ExitCode::FAILURE,
        Err(Error::Runner(status)) => ExitCode::from(status),
        Err(error) => {
            console.message("error", &error);
            let is_usage = matches!(
                error,
                Error::Usage(_)
                    | Error::Workflow(
                        workflow::Error::Oracle(_)
                            | workflow::Error::NoAudit(_)
                            | workflow::Error::NoBuild
                            | workflow::Error::NoCloneUrl
                            | workflow::Error::Replay(crate::replay::Error::NeedsHistory(_))
                            | workflow::Error::Harvest(crate::harvest::Error::Usage(_))
                    )
            );
            ExitCode::from(if is_usage { 2 } else { 1 })
        }
    }
}
