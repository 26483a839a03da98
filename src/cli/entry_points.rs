//! The ways to run a command: from a command line, or from a program that embeds the commands.
//!
//! An embedding program passes options as command-line words, which the commands' own definitions
//! parse, so that no default, check or warning is written twice. It gets the results as values, and
//! the messages through its [`Host`].

use std::ffi::OsString;
use std::io;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches};
use failfirst_engine::history::History;
use failfirst_engine::prioritize::Policy;
use failfirst_engine::replay::Scores;

use super::commands::Cli;
use super::options::StoreArgs;
use super::training_options::TrainingArgs;
use super::{Console, Error, ErrorKind, Host};
use crate::dataset::in_memory_export::RowKind;
use crate::dataset::load::Dataset;
use crate::live::OrderedTest;

const NAME: &str = "failfirst";

/// Runs a command line, whose first word is the program's name, and returns its exit status.
pub fn run(args: impl IntoIterator<Item = OsString>, host: Arc<dyn Host>) -> u8 {
    let cli = match parse(args, &host) {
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

/// Scores test-ordering policies by simulating them on the past builds in `datasets` or, with none,
/// in the store. Takes the command-line options of `failfirst replay`.
pub fn replay(
    options: Vec<OsString>,
    datasets: &[Dataset],
    host: Arc<dyn Host>,
) -> Result<Vec<Scores>, Error> {
    let args: super::replay::Args = parse_options(options, &host)?;
    Ok(args.score_policies(datasets, &console(host))?.concat())
}

/// Orders the next build's tests, and returns them all, including any that the budget leaves
/// out. Takes the options of `order`, with `tests` in place of the lines of `--tests`.
pub fn order(
    options: Vec<OsString>,
    tests: Option<Vec<String>>,
    host: Arc<dyn Host>,
) -> Result<Vec<OrderedTest>, Error> {
    let args: super::order::Args = parse_options(options, &host)?;
    args.steps(tests, &console(host))
}

/// The options of [`load`].
#[derive(clap::Args)]
struct LoadArgs {
    #[arg(long)]
    features: bool,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    training: TrainingArgs,
}

/// Loads the history of test results in `dataset`, or else in the store. Also returns which kind of
/// rows the options ask for: test results, or features for training a ranking model.
///
/// Takes the options of `export` that choose a history, and `--features` with the options of
/// `--format features`.
pub fn load(
    options: Vec<OsString>,
    dataset: Option<&Dataset>,
    host: Arc<dyn Host>,
) -> Result<(History, RowKind), Error> {
    let LoadArgs { features, store, training } = parse_options(options, &host)?;
    let history = store.load(dataset, &console(host))?.history;
    Ok((history, if features { RowKind::Features(training.options()) } else { RowKind::Results }))
}

/// Runs any command without printing, and returns what `--json` would have printed.
pub fn call(args: Vec<OsString>, host: Arc<dyn Host>) -> Result<Vec<u8>, Error> {
    let cli = parse([OsString::from(NAME)].into_iter().chain(args), &host).map_err(usage_error)?;
    let console = console(Arc::clone(&host));
    cli.command.run(&*host, &console)?;
    Ok(console.into_captured())
}

/// Parses a whole command line, in which `--policy` may also name one of the host's policies.
fn parse(
    args: impl IntoIterator<Item = OsString>,
    host: &Arc<dyn Host>,
) -> Result<Cli, clap::Error> {
    let command = Cli::command().mut_subcommands(|command| accept_plugin_policies(command, host));
    Cli::from_arg_matches(&command.try_get_matches_from(args)?)
}

/// Parses one command's options, with no program name or command name before them.
fn parse_options<A: clap::Args>(options: Vec<OsString>, host: &Arc<dyn Host>) -> Result<A, Error> {
    let command = A::augment_args(clap::Command::new(NAME).no_binary_name(true));
    let matches = accept_plugin_policies(command, host).try_get_matches_from(options);
    matches.and_then(|matches| A::from_arg_matches(&matches)).map_err(usage_error)
}

/// Makes a command's `--policy` accept the host's policies as well as the built-in ones.
fn accept_plugin_policies(command: clap::Command, host: &Arc<dyn Host>) -> clap::Command {
    command.mut_args(|arg| {
        let host = Arc::clone(host);
        let parse = move |name: &str| Policy::parse(name, &*host, "".as_ref());
        if arg.get_id() == "policy" { arg.value_parser(parse) } else { arg }
    })
}

/// Returns a console that prints nothing, and sends its messages to the host.
fn console(host: Arc<dyn Host>) -> Console {
    Console::capturing(move |level, message| host.log(level, message))
}

/// Converts clap's error, keeping only its first paragraph. The rest is about `--help`.
fn usage_error(error: clap::Error) -> Error {
    let text = error.to_string();
    let first = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::Usage(first.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}
