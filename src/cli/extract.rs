//! `failfirst extract` prints the test results that it finds in logs or reports, without storing
//! them.

use std::path::PathBuf;

use super::{Console, Error};
use crate::common::secrets::mask;
use crate::harvest::extract::{extract, join_allure_folders};
use crate::study::report;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  failfirst extract datasets/sample/1\n  \
    failfirst extract job.log.gz target/surefire-reports --json")]
pub(super) struct Args {
    /// Logs, reports or folders of them, plain or as .gz, .zst or .zip; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// With --json, include the start of each failure's message, with credentials masked
    #[arg(long)]
    messages: bool,
}

/// Prints the test results in each log or report. A file that cannot be read fails the command, but
/// the others are still printed. A caller that captures the output gets the first error at once.
pub(super) fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let mut outcome = Ok(());
    for item in join_allure_folders(extract(&args.files)) {
        match item {
            Ok(mut item) => {
                let results = item.extraction.results.iter_mut();
                for failure in results.flat_map(|result| &mut result.failure_details) {
                    let message = failure.message.take().filter(|_| args.messages);
                    failure.message = message.map(|message| mask(&message).into_owned());
                }
                console.result(&[&item], || report::extraction(&item.file, &item.extraction))?;
            }
            Err(error) if console.is_capturing() => return Err(error.into()),
            Err(error) => {
                console.message("error", &error);
                outcome = Err(Error::Reported);
            }
        }
    }
    outcome
}
