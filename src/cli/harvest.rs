//! `failfirst harvest` fetches a project's logs and reports into the store.

use std::path::PathBuf;

use super::job_source_options::{SOURCE_HELP, SourceArgs, TOKENS_HELP};
use super::options::{AssemblyArgs, store_folder};
use super::{Console, Error};
use crate::assemble::describe_set_aside;
use crate::common::format_numbers::counted;
use crate::harvest::HarvestSummary;
use crate::store;
use crate::study::mine::JobUsage;
use crate::study::report;

#[derive(clap::Args)]
#[command(after_help = format!("{TOKENS_HELP}\n\nExamples:\n  failfirst harvest datasets/sample\n  \
    failfirst harvest github:owner/repo --since 2024-01-01 --clone"))]
pub(super) struct Args {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,
    /// The store to fill, or mine's --out
    #[arg(long, value_name = "DIR", default_value = store::DEFAULT_FOLDER, value_parser = store_folder())]
    store: PathBuf,
    #[command(flatten)]
    rules: AssemblyArgs,
    #[command(flatten)]
    options: SourceArgs,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let outcome =
        args.options.harvest(&args.source, args.rules.load()?)?.run(&args.store, console)?;
    warn(&outcome.harvest, console);
    outcome.usage.iter().for_each(|usage| console.warnings(usage.warnings.iter()));
    let HarvestSummary { project, new_jobs, updated_jobs, unchanged_jobs, .. } = &outcome.harvest;
    let text = || {
        let new = counted(*new_jobs, "new job");
        let usage = outcome.usage.as_ref().map(describe_usage).unwrap_or_default();
        format!("{project}: {new}, {updated_jobs} updated, {unchanged_jobs} unchanged\n{usage}")
    };
    Ok(console.result(&[&outcome], text)?)
}

/// Prints warnings about the logs and reports that `harvest` found damaged, could not match to a CI
/// job, or failed to download.
pub(super) fn warn(harvested: &HarvestSummary, console: &Console) {
    console.warnings(harvested.damaged_files.iter());
    console.warnings(harvested.stray_files.iter().map(|stray| format!("skipped {stray}")));
    console.warnings(harvested.unfetched.iter().map(|download| {
        format!("{} is left for the next harvest: {}", download.what, download.problem)
    }));
}

/// Formats how many of the fetched CI jobs have usable test results, why the others are excluded,
/// and for how many builds the code change is known.
pub(super) fn describe_usage(usage: &JobUsage) -> String {
    let JobUsage {
        jobs_used,
        jobs_incomplete,
        jobs_without_passes,
        granularity,
        set_aside,
        advice,
        changes,
        ..
    } = usage;
    let incomplete = (*jobs_incomplete > 0).then(|| format!(" ({jobs_incomplete} incomplete)"));
    let quiet = (*jobs_without_passes > 0).then(|| {
        format!("Passing tests are not named in {}.\n", counted(*jobs_without_passes, "job"))
    });
    format!(
        "{} used{}, {} set aside.\n{}A test is {granularity}.\n{}{}{}",
        counted(*jobs_used, "job"),
        incomplete.unwrap_or_default(),
        set_aside.iter().map(|count| count.jobs).sum::<usize>(),
        describe_set_aside(set_aside, &[]),
        quiet.unwrap_or_default(),
        describe_set_aside(&[], advice),
        report::changes(changes),
    )
}
