//! `failfirst extract`

use std::path::PathBuf;

use rayon::prelude::*;

use super::{Console, Error};
use crate::{report, workflow};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Logs or XML reports, plain or as .gz, .zst or .zip; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// A file that is refused does not stop the others, but fails the command.
pub(super) fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let mut outcome = Ok(());
    // Batches keep the output in order, and only a few files' results in memory.
    for batch in args.files.chunks(8 * rayon::current_num_threads()) {
        let items: Vec<_> =
            batch.par_iter().flat_map_iter(|file| workflow::extract(file)).collect();
        for item in items {
            match item {
                Ok(item) => {
                    console.result(&[&item], || report::extraction(&item.file, &item.extraction))?
                }
                Err(error) => {
                    console.message("error", &error);
                    outcome = Err(Error::Reported);
                }
            }
        }
    }
    outcome
}
