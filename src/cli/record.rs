//! `failfirst record`

use std::path::PathBuf;

use super::job::{JobArgs, name};
use super::{Console, Error};
use crate::extractors::Totals;
use crate::report::harmless;
use crate::workflow::{Record, RecordOutcome};

#[derive(clap::Args)]
#[command(
    after_help = "Example: failfirst record target/surefire-reports --build 41 --variant jdk17"
)]
pub(super) struct Args {
    /// The job's XML reports or logs, or folders of them; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only some tests were run, so the others still exist; implied if `order` left some out
    #[arg(long)]
    partial: bool,
    /// The project that the store must hold [default: the CI service's, or else any]
    #[arg(long, value_name = "NAME", value_parser = name)]
    project: Option<String>,
    /// The service's id of the job, by which a harvest of it does not count twice
    #[arg(long, value_name = "ID", value_parser = name)]
    job_id: Option<String>,
    #[command(flatten)]
    job: JobArgs,
}

/// A file that is refused does not stop the others, but fails the command.
pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    let mut job = args.job.job()?;
    job.keys.project = args.project.or(job.keys.project);
    job.keys.id = args.job_id.or(job.keys.id);
    let outcome = Record { job, files: args.files, partial: args.partial }.run(console)?;
    let RecordOutcome { build, variant, shard, totals, change, refused, warnings } = &outcome;
    console.listed("error", refused.iter());
    console.warnings(warnings.iter());
    let shard = shard.as_ref().map(|shard| format!(", shard {shard}")).unwrap_or_default();
    let (passed, Totals { failed, skipped, .. }) = (totals.passed(), totals);
    let change = change.as_ref().map(|change| format!("; {change}")).unwrap_or_default();
    let totals = format!("{passed} passed, {failed} failed, {skipped} skipped{change}");
    let text =
        || harmless(&format!("Recorded build {build}, variant {variant}{shard}: {totals}")) + "\n";
    console.result(&[&outcome], text)?;
    if refused.is_empty() { Ok(()) } else { Err(Error::Reported) }
}
