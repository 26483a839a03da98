//! `failfirst store`

use std::path::PathBuf;

use super::{Console, Error};
use crate::report::counted;
use crate::store::{self, Store};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Take in what other stores of the same project have
    #[command(after_help = "Example: failfirst store merge artifacts/*/.failfirst")]
    Merge {
        /// The stores to take from; they are left as they are
        #[arg(required = true, value_name = "OTHER")]
        others: Vec<PathBuf>,
        /// The store to fill
        #[arg(long, value_name = "DIR", default_value = store::DEFAULT_FOLDER)]
        store: PathBuf,
    },
}

/// A store or file that is refused does not stop the others, but fails the command.
pub(super) fn run(
    Command::Merge { others, store }: &Command,
    console: &Console,
) -> Result<(), Error> {
    let mut outcome = Ok(());
    for other in others {
        match Store::merge(store, other) {
            Ok(merged) => {
                console.listed("error", merged.refused.iter());
                let text =
                    || format!("Took {} from {}\n", counted(merged.jobs, "new job"), merged.from);
                console.result(&[&merged], text)?;
                if !merged.refused.is_empty() {
                    outcome = Err(Error::Reported);
                }
            }
            Err(cause) => {
                console.message("error", &cause);
                outcome = Err(Error::Reported);
            }
        }
    }
    outcome
}
