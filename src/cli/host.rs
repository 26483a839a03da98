//! The entry points for a program that embeds the commands, as the Python package does.
//!
//! Options are passed as command-line words and parsed by the commands' own definitions, so that no
//! default, check or warning is written twice. Nothing is printed: messages go to the [`Host`].

use std::ffi::OsString;
use std::sync::Arc;

use clap::FromArgMatches;
use failfirst_engine::history::History;
use failfirst_engine::prioritize::{PluginPolicies, Policy};
use failfirst_engine::replay::Scores;

use super::options::StoreArgs;
use super::training_options::TrainingArgs;
use super::{Cli, Console, Error, NAME, order, replay};
use crate::dataset::load::Dataset;
use crate::dataset::rows::RowKind;
use crate::live::OrderedTest;
use crate::study::cluster::Cluster;

/// A program that embeds the commands. It supplies plugin policies and a cluster, and receives the
/// messages. The plain command uses `()`, which adds nothing.
pub trait Host: PluginPolicies + Send + 'static {
    /// Connects to the cluster that `--scheduler` names. Returns `None` if the host cannot.
    fn cluster(&self, _address: &str) -> Option<Box<dyn Cluster>> {
        None
    }

    /// Receives a note or a warning that the command would print.
    fn log(&self, _level: &str, _message: &str) {}
}

impl Host for () {}

impl dyn Host {
    /// Scores policies on `datasets` or, with none, on the store. Takes the options of `replay`.
    pub fn replay(
        self: Arc<Self>,
        options: Vec<OsString>,
        datasets: &[Dataset],
    ) -> Result<Vec<Scores>, Error> {
        let args: replay::Args = parse_options(options, &self)?;
        Ok(args.score_policies(datasets, &console(self))?.concat())
    }

    /// Orders the next build's tests, and returns them all, including any that the budget leaves
    /// out. Takes the options of `order`, with `tests` in place of the lines of `--tests`.
    pub fn order(
        self: Arc<Self>,
        options: Vec<OsString>,
        tests: Option<Vec<String>>,
    ) -> Result<Vec<OrderedTest>, Error> {
        let args: order::Args = parse_options(options, &self)?;
        args.steps(tests, &console(self))
    }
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

/// Loads the history in `dataset`, or else in the store, and says which rows of it are wanted.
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
pub(super) fn parse(
    args: impl IntoIterator<Item = OsString>,
    host: &Arc<dyn Host>,
) -> Result<Cli, clap::Error> {
    let command = super::command().mut_subcommands(|command| accept_plugin_policies(command, host));
    Cli::from_arg_matches(&command.try_get_matches_from(args)?)
}

/// Connects to the cluster at `address`, if `--scheduler` gave one.
pub(super) fn cluster(
    host: &dyn Host,
    address: Option<&str>,
) -> Result<Option<Box<dyn Cluster>>, Error> {
    let message = "--scheduler needs the Python package's command, with its dask extra";
    let unsupported = || Error::Usage(message.to_owned());
    address.map(|address| host.cluster(address).ok_or_else(unsupported)).transpose()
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
