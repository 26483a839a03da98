//! The list of commands, and the dispatch to the one that was typed.

use clap::{CommandFactory, Parser, Subcommand};

use super::{
    Console, Error, Host, blame, completions, discover, experiment, export, extract, harvest, mine,
    order, plan_shards, record, replay, select, stats, store,
};

/// Mines CI history and puts failing tests first.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done, 1 failed, 2 wrong usage.\n\n\
    Examples:\n  failfirst mine github:owner/repo --out project\n  \
    failfirst order --format pytest -- pytest --junitxml=report.xml\n  \
    failfirst record report.xml --build 41"
)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    /// Print JSON, one object on each line
    #[arg(long, global = true)]
    pub(super) json: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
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
    Plan(plan_shards::Args),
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

impl Command {
    pub(super) fn run(self, host: &dyn Host, console: &Console) -> Result<(), Error> {
        match self {
            Self::Mine(args) => mine::run(args, host, console),
            Self::Harvest(args) => harvest::run(&args, console),
            Self::Discover(args) => discover::run(&args, console),
            Self::Extract(args) => extract::run(&args, console),
            Self::Export(args) => export::run(args, console),
            Self::Stats(args) => stats::run(args, console),
            Self::Replay(args) => replay::run(args, console),
            Self::Experiment(args) => experiment::run(args, host, console),
            Self::Order(args) => order::run(args, None, console),
            Self::Select(args) => order::run(args.order, Some(args.objectives), console),
            Self::Plan(args) => plan_shards::run(&args, console),
            Self::Blame(args) => blame::run(args, console),
            Self::Record(args) => record::run(args, console),
            Self::Store(args) => store::run(args, console),
            Self::Completions(args) => completions::run(&args, command(), console),
        }
    }
}
