//! What another program brings when it runs our commands, as the Python package does.

use std::ffi::OsString;
use std::sync::Arc;

use clap::{FromArgMatches, Parser};
use failfirst_engine::history::History;
use failfirst_engine::prioritize::{Guests, Policy};

use super::options::{FromStore, mention_audit};
use super::training::TrainingArgs;
use super::{Cli, Console, Error};
use crate::dataset::rows::Rows;
use crate::study::cluster::Cluster;

/// `()` is the plain command, which has nothing to add.
pub trait Host: Guests + Send + 'static {
    /// The cluster that `--scheduler` names.
    fn cluster(&self, _address: &str) -> Option<Box<dyn Cluster>> {
        None
    }

    /// What the caller calls a dataset, such as one that it had in memory and saved for us.
    fn dataset_name(&self, path: String) -> String {
        path
    }

    /// Takes a note or a warning, where nothing is printed.
    fn tell(&self, _level: &str, _message: &str) {}
}

impl Host for () {}

/// Chooses a history, and the rows that are wanted of it.
#[derive(Parser)]
#[command(no_binary_name = true)]
struct RowsArgs {
    dataset: Option<std::path::PathBuf>,
    #[arg(long)]
    features: bool,
    #[command(flatten)]
    store: FromStore,
    #[command(flatten)]
    training: TrainingArgs,
}

/// Runs a command without printing, and gives what `--json` would have printed.
pub fn call(args: Vec<OsString>, host: Arc<dyn Host>) -> Result<Vec<u8>, Error> {
    let cli = parse([OsString::from(super::NAME)].into_iter().chain(args), &host).map_err(usage)?;
    let console = Console::capturing(Arc::clone(&host));
    cli.command.run(&*host, &console)?;
    Ok(console.into_captured())
}

/// Takes the options of `export` that choose a history, and `--features` with those that shape them.
pub fn load(args: Vec<OsString>, host: Arc<dyn Host>) -> Result<(History, Rows), Error> {
    let args = RowsArgs::try_parse_from(args).map_err(usage)?;
    let console = Console::capturing(host);
    let loaded = args.store.source(args.dataset)?.load(&console)?;
    mention_audit(&loaded, &console);
    let rows = if args.features { Rows::Features(args.training.options()) } else { Rows::Results };
    Ok((loaded.history, rows))
}

/// With the host's policies among ours.
pub(super) fn parse(
    args: impl IntoIterator<Item = OsString>,
    host: &Arc<dyn Host>,
) -> Result<Cli, clap::Error> {
    let with_guests = |arg: clap::Arg| {
        let host = Arc::clone(host);
        match arg.get_id().as_str() {
            "policy" => {
                arg.value_parser(move |typed: &str| Policy::parse(typed, &*host, "".as_ref()))
            }
            _ => arg,
        }
    };
    let command = super::command().mut_subcommands(|command| command.mut_args(with_guests));
    Cli::from_arg_matches(&command.try_get_matches_from(args)?)
}

pub(super) fn cluster(
    host: &dyn Host,
    address: Option<&str>,
) -> Result<Option<Box<dyn Cluster>>, Error> {
    let lacking = || {
        Error::Usage(
            "--scheduler needs the Python package's command, with its dask extra".to_owned(),
        )
    };
    address.map(|address| host.cluster(address).ok_or_else(lacking)).transpose()
}

/// Its first paragraph. The rest is about `--help`.
fn usage(error: clap::Error) -> Error {
    let text = error.to_string();
    let first = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::Usage(first.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}
