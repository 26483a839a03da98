//! `failfirst extract` prints the test results that it finds in logs or reports, without storing
//! them.

use std::path::PathBuf;

use super::{Console, Error};
use crate::harvest::extract::extract;
use crate::study::report;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  failfirst extract datasets/sample/1\n  \
    failfirst extract job.log.gz target/surefire-reports --json")]
pub(super) struct Args {
    /// Logs, XML reports or folders of them, plain or as .gz, .zst or .zip; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// Prints the test results in each log or report. A file that cannot be read fails the command, but
/// the others are still printed. A caller that captures the output gets the first error at once.
pub(super) fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let mut outcome = Ok(());
    for item in extract(&args.files) {
        match item {
            Ok(item) => {
                console.result(&[&item], || report::extraction(&item.file, &item.extraction))?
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
