//! The command-line options, value parsers and checks that several commands share.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use failfirst_engine::prioritize::{PYTHON_POLICIES, Strategy, built_in_policies};
use failfirst_engine::replay::DEFAULT_RUNS;
use failfirst_extractors::Granularity;

use super::{Console, Error};
use crate::common::config::Config;
use crate::common::files::{AtPath, FileError};
use crate::common::format_numbers::counted;
use crate::dataset::load::{Dataset, HistorySource, LoadedHistory};
use crate::store;

/// The values of `--strategy`: a policy learns from each job configuration separately (`vts`), or
/// from all of them together (`wts`).
pub(super) const STRATEGIES: &[(&str, Strategy)] =
    &[("vts", Strategy::Vts), ("wts", Strategy::Wts)];

/// The options that say how a history is assembled from the store.
#[derive(clap::Args)]
pub(super) struct AssemblyArgs {
    /// Rules for variants and for `select` [default: ./failfirst.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// What counts as one test [default: suite for the JVM and .NET, else the finest that the jobs name]
    #[arg(long, ignore_case = true, value_name = "LEVEL", value_parser = choice(&[("suite", Granularity::Suite), ("case", Granularity::Case)]))]
    granularity: Option<Granularity>,
}

/// The options that say what a history's rows hold.
#[derive(clap::Args)]
pub(super) struct RowArgs {
    /// Leave out the passes that are inferred for jobs that do not name them
    #[arg(long)]
    observed_only: bool,
    /// Include each failure's message, with credentials masked
    #[arg(long)]
    messages: bool,
}

/// The options that name a store, for commands that read one when they are given no dataset.
#[derive(clap::Args)]
pub(super) struct StoreArgs {
    /// The store to read when no dataset is named, or mine's --out [default: .failfirst]
    #[arg(long, value_name = "DIR", value_parser = store_folder())]
    store: Option<PathBuf>,
    #[command(flatten)]
    pub(super) rules: AssemblyArgs,
    #[command(flatten)]
    rows: RowArgs,
}

/// The options that say how many times policies are replayed, and with which seed.
#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// Replays to average over; ties and exploration differ between them
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RUNS, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    pub(super) runs: u64,
    /// The same seed gives the same orders
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub(super) seed: u64,
}

impl AssemblyArgs {
    /// Reads the configuration file, and applies `--granularity` to it.
    pub(super) fn load(&self) -> Result<Config, crate::Error> {
        let config = Config::load(self.config.as_deref())?;
        Ok(Config { granularity: self.granularity.or(config.granularity), ..config })
    }
}

impl RowArgs {
    /// Applies the options to the configuration.
    pub(super) fn apply(&self, mut config: Config) -> Config {
        config.observed_only |= self.observed_only;
        config.messages |= self.messages;
        config
    }
}

impl StoreArgs {
    /// Returns where to read the history of test results from: the dataset at this path or, with
    /// none, the store.
    pub(super) fn source(&self, dataset: Option<PathBuf>) -> Result<HistorySource, Error> {
        if let Some(path) = dataset {
            let observed_only = self.rows.observed_only;
            return self.check_unused().map(|()| HistorySource::Dataset { path, observed_only });
        }
        let folder =
            self.store.clone().unwrap_or_else(|| store::find(store::DEFAULT_FOLDER.as_ref()));
        Ok(HistorySource::Store { folder, config: self.rows.apply(self.rules.load()?) })
    }

    /// Loads the history of test results from a dataset or, with none, from the store. Prints how
    /// many CI jobs were left out of it, and why.
    pub(super) fn load(
        &self,
        dataset: Option<&Dataset>,
        console: &Console,
    ) -> Result<LoadedHistory, Error> {
        let loaded = match dataset {
            Some(dataset) => self
                .check_unused()
                .and_then(|()| Ok(dataset.load(console)?))?
                .filtered(self.rows.observed_only),
            None => self.source(None)?.load(console)?,
        };
        report_audit(&loaded, console);
        Ok(loaded)
    }

    /// Refuses the options that apply only to a store, for a command that was given a dataset.
    pub(super) fn check_unused(&self) -> Result<(), Error> {
        if self.store.is_some() || self.rules.config.is_some() || self.rules.granularity.is_some() {
            let message = "--store, --config and --granularity apply to a store; leave them out, or leave out the dataset";
            return Err(Error::Usage(message.to_owned()));
        }
        Ok(())
    }
}

/// Refuses an output path that is, or contains, one of the inputs being read.
pub(super) fn check_not_input(out: &Path, datasets: &[PathBuf]) -> Result<(), Error> {
    let Ok(target) = out.canonicalize() else { return Ok(()) };
    let is_inside =
        |path: &PathBuf| path.canonicalize().is_ok_and(|real| real.starts_with(&target));
    if datasets.iter().any(is_inside) {
        let problem = "would overwrite the dataset being read; write to another path";
        return Err(Error::Usage(format!("{} {problem}", out.display())));
    }
    Ok(())
}

/// Opens a file, or standard input for `-`.
pub(super) fn open_or_stdin(path: &Path) -> Result<Box<dyn Read>, FileError> {
    if path.as_os_str() == "-" {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).at("read", path)?))
}

/// Prints the warnings that arose while a history was built from the store's CI jobs, and a note
/// for each reason why jobs were left out of it.
pub(super) fn report_audit(loaded: &LoadedHistory, console: &Console) {
    let Some(audit) = &loaded.audit else { return };
    console.warnings(audit.warnings.iter());
    if audit.jobs_without_passes > 0 {
        let jobs = counted(audit.jobs_without_passes, "job");
        console.message("note", &format!("passing tests are not named in {jobs}"));
    }
    for count in &audit.reasons {
        let jobs = counted(count.jobs, "job");
        console.message("note", &format!("{jobs} set aside: {}", count.explanation));
    }
}

/// Returns the parser of `--store`. Given the output folder of `mine` instead of a store, it
/// returns the store that belongs to that folder.
pub(super) fn store_folder() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| store::find(&path))
}

/// Returns a parser that maps one of a few names to its value, so that the library's types need
/// not depend on clap.
pub(super) fn choice<T: Copy + Send + Sync>(
    names: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names.iter().map(|&(name, _)| name)).try_map(|chosen| {
        let found = names.iter().find(|(name, _)| name.eq_ignore_ascii_case(&chosen));
        found.map(|&(_, value)| value).ok_or("it is not one of the choices")
    })
}

/// Returns the list of policies that `--help` shows.
pub(super) fn policies_help() -> String {
    let lines = built_in_policies().map(|(name, about)| format!("\n  {name:<16} {about}"));
    let list: String = lines.collect();
    let python = format!("The Python package adds {PYTHON_POLICIES}.");
    format!("Policies, as NAME or NAME:key=value,key=value:{list}\n{python}")
}
