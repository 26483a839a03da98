//! `failfirst record` adds a CI job's results, and optionally its coverage, to the store.

use std::path::PathBuf;

use failfirst_extractors::Totals;

use super::job_options::{JobArgs, name};
use super::{Console, Error};
use crate::common::format_numbers::counted;
use crate::common::text_table::sanitize_for_terminal;
use crate::live::{Record, RecordOutcome, RecordedCoverage};

#[derive(clap::Args)]
#[command(
    after_help = "Example: failfirst record target/surefire-reports --build 41 --variant jdk17"
)]
pub(super) struct Args {
    /// The job's XML reports or logs, or folders of them; - is standard input
    #[arg(required_unless_present = "coverage", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also keep this per-test coverage for later builds: a report, or a folder of them; repeat for
    /// several
    #[arg(long, value_name = "FILE")]
    coverage: Vec<PathBuf>,
    /// Only some tests were run, so do not treat the others as deleted; implied if `order` left
    /// some out
    #[arg(long)]
    partial: bool,
    /// The project that the store must hold [default: the CI service's, or else any]
    #[arg(long, value_name = "NAME", value_parser = name)]
    project: Option<String>,
    /// The CI service's id of the job, so that a later harvest does not count it twice
    #[arg(long, value_name = "ID", value_parser = name)]
    job_id: Option<String>,
    #[command(flatten)]
    job: JobArgs,
}

/// Adds the CI job's results to the store. A file that cannot be used fails the command, but the
/// others are still recorded.
pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    let mut job = args.job.into_job()?;
    job.keys.project = args.project.or(job.keys.project);
    job.keys.id = args.job_id.or(job.keys.id);
    let has_results = !args.files.is_empty();
    let record = Record { job, files: args.files, coverage: args.coverage, partial: args.partial };
    let outcome = record.run(console)?;
    let RecordOutcome { build, variant, shard, totals, change, coverage, refused, warnings } =
        &outcome;
    console.messages("error", refused.iter());
    console.warnings(warnings.iter());
    let shard = shard.as_ref().map(|shard| format!(", shard {shard}")).unwrap_or_default();
    let passed = totals.passed();
    let Totals { failed, skipped, .. } = totals;
    let change = change.as_ref().map(|change| format!("; {change}")).unwrap_or_default();
    let totals = format!("{passed} passed, {failed} failed, {skipped} skipped{change}");
    let results = format!("Recorded build {build}, variant {variant}{shard}: {totals}");
    let coverage =
        coverage.as_ref().map(|RecordedCoverage { commit, tests, covered_lines, .. }| {
            let at = commit.as_ref().map(|commit| format!(" at {commit:.7}")).unwrap_or_default();
            let lines = counted(*covered_lines, "covered line");
            format!("Recorded coverage{at}: {}, {lines}", counted(*tests, "test"))
        });
    let lines = has_results.then_some(results).into_iter().chain(coverage);
    let text = || lines.map(|line| sanitize_for_terminal(&line) + "\n").collect();
    console.result(&[&outcome], text)?;
    if refused.is_empty() { Ok(()) } else { Err(Error::Reported) }
}
