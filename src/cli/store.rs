//! `failfirst store` merges, checks or prunes a store.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::options::{AssemblyArgs, store_folder};
use super::{Console, Error};
use crate::common::format_numbers::counted;
use crate::live::{Prune, check_store};
use crate::store::{self, Store};
use crate::study::report;

#[derive(clap::Args)]
#[command(after_help = "Example: failfirst store check --store out")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
    /// The store, or mine's --out
    #[arg(long, global = true, value_name = "DIR", default_value = store::DEFAULT_FOLDER, value_parser = store_folder())]
    store: PathBuf,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Copy in the jobs of other stores of the same project
    #[command(after_help = "Example: failfirst store merge artifacts/*/.failfirst")]
    Merge {
        /// The stores to copy from; they are left as they are
        #[arg(required = true, value_name = "OTHER", value_parser = store_folder())]
        others: Vec<PathBuf>,
    },
    /// Verify every file, move damaged ones to damaged/, and rebuild the index and the cache
    #[command(after_help = "It exits with 1 if it finds a file damaged or missing.\n\n\
        Example: failfirst store check --store out")]
    Check {
        #[command(flatten)]
        rules: AssemblyArgs,
    },
    /// Shrink a store for a CI cache: drop its index, files that nothing uses and, with --keep, old
    /// builds
    #[command(
        after_help = "Examples:\n  failfirst store prune --store out --keep 20 --dry-run\n  \
        failfirst store prune --keep 500 --above 1000"
    )]
    Prune {
        /// Permanently drop all but the last N builds [default: keep them all]
        #[arg(long, value_name = "N")]
        keep: Option<NonZeroUsize>,
        /// Drop no builds until there are more than N, since dropping any makes policies relearn
        /// the rest
        #[arg(long, value_name = "N", requires = "keep")]
        above: Option<usize>,
        /// Only say what would be dropped
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        rules: AssemblyArgs,
    },
}

pub(super) fn run(Args { command, store }: Args, console: &Console) -> Result<(), Error> {
    match command {
        Command::Merge { others } => merge(&store, &others, console),
        Command::Check { rules } => {
            let mut shown = Ok(());
            let show = |check: &_| shown = console.result(&[check], || report::checked(check));
            let is_sound = check_store(&store, &rules.load()?, console, show)?;
            if is_sound { Ok(shown?) } else { Err(Error::Reported) }
        }
        Command::Prune { keep, above, dry_run, rules } => {
            let keep = keep.map(NonZeroUsize::get);
            let above = above.unwrap_or(0);
            let prune = Prune { store, config: rules.load()?, keep, above, dry_run };
            let mut shown = Ok(());
            prune.run(console, |pruned| {
                shown = console.result(&[pruned], || report::pruned(pruned))
            })?;
            Ok(shown?)
        }
    }
}

/// Copies the jobs of each store in `others` into `store`. A store or file that cannot be merged
/// fails the command, but the rest are still merged.
fn merge(store: &Path, others: &[PathBuf], console: &Console) -> Result<(), Error> {
    let mut merged = Vec::new();
    let mut refused = Vec::new();
    for other in others {
        match Store::merge(store, other) {
            Ok(outcome) => merged.push(outcome),
            Err(cause) => refused.push(cause.to_string()),
        }
    }
    refused.extend(merged.iter().flat_map(|outcome| outcome.refused.clone()));
    console.messages("error", refused.iter());
    let line = |outcome: &store::MergeOutcome| {
        format!("Took {} from {}\n", counted(outcome.jobs, "new job"), outcome.from)
    };
    let shown = console.result(&merged, || merged.iter().map(line).collect());
    if refused.is_empty() { Ok(shown?) } else { Err(Error::Reported) }
}
