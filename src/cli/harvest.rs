//! `failfirst harvest`

use std::path::PathBuf;

use super::{Console, Error};
use crate::harvest::Harvested;
use crate::report::counted;
use crate::{store, workflow};

#[derive(clap::Args)]
pub(super) struct SourceArgs {
    /// A folder of logs and reports: BUILD/VARIANT/files, SHA-BUILD.JOB.log, or a TravisTorrent or
    /// GitLabCI Torrent project
    pub(super) source: PathBuf,
    /// The project's name [default: the folder's]
    #[arg(long, value_name = "NAME")]
    pub(super) project: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// The store to fill
    #[arg(long, value_name = "DIR", default_value = store::DEFAULT_FOLDER)]
    store: PathBuf,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let (_, harvested) = workflow::harvest(
        &args.source.source,
        &args.store,
        args.source.project.as_deref(),
        console,
    )?;
    warn(&harvested, console);
    let Harvested { project, new_jobs, updated_jobs, unchanged_jobs, .. } = &harvested;
    let text = || {
        format!(
            "{project}: {}, {updated_jobs} updated, {unchanged_jobs} unchanged\n",
            counted(*new_jobs, "new job")
        )
    };
    Ok(console.result(&[&harvested], text)?)
}

pub(super) fn warn(harvested: &Harvested, console: &Console) {
    console.warnings(harvested.damaged_files.iter());
    console.warnings(harvested.stray_files.iter().map(|stray| format!("passed over {stray}")));
}
