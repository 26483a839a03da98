//! `failfirst blame` ranks a build's commits by how likely each is to have broken each failing
//! test.

use std::path::PathBuf;

use failfirst_engine::coverage::Evidence;

use super::job_options::{CoverageArgs, JobArgs};
use super::{Console, Error};
use crate::common::text_table::TextTable;
use crate::live::{Blame, BlamedTest, Suspect};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  failfirst blame --build 41\n  \
    failfirst blame report.xml --base main --coverage coverage.json")]
pub(super) struct Args {
    /// The failing job's XML reports or logs [default: the store's build, by default its last]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    coverage: CoverageArgs,
    #[command(flatten)]
    job: JobArgs,
}

pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    let blame =
        Blame { job: args.job.into_job()?, files: args.files, coverage: args.coverage.given() };
    let blamed = blame.run(console)?;
    if blamed.is_empty() {
        console.message("note", &"no test failed");
    }
    Ok(console.result(&blamed, || table(&blamed))?)
}

/// Formats a table of each failing test and the commits that may have broken it. Commits with no
/// evidence against them are left out.
fn table(blamed: &[BlamedTest]) -> String {
    let mut grid = TextTable::new(3, ["test", "commit", "evidence", "score"].map(str::to_owned));
    for BlamedTest { test, commits } in blamed {
        let suspects = commits.iter().take_while(|one| one.suspicion.evidence != Evidence::None);
        let mut label = Some(test.clone());
        for Suspect { commit, subject, suspicion } in suspects {
            let evidence = match suspicion.evidence {
                Evidence::Lines => "runs a changed line",
                Evidence::OwnFile => "its own file changed",
                Evidence::Outside => "import-time code changed",
                _ => "runs a changed file",
            };
            let commit = commit.as_ref().map(|commit| format!("{commit:.7} ")).unwrap_or_default();
            let commit = format!("{commit}{subject:.40}");
            let score = format!("{:.2}", suspicion.score);
            grid.push_row([label.take().unwrap_or_default(), commit, evidence.to_owned(), score]);
        }
        if let Some(test) = label {
            grid.push_row([&test, "-", "covers no commit's change", "-"].map(str::to_owned));
        }
    }
    if blamed.is_empty() { String::new() } else { grid.to_string() }
}
