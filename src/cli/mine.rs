//! `failfirst mine`

use std::path::{Path, PathBuf};

use super::options::{Rules, Runs, policies_help};
use super::source::{SourceArgs, TOKENS_HELP};
use super::{Console, Error, harvest};
use crate::prioritize::{DEFAULT_POLICY, Policy};
use crate::report;
use crate::workflow::{Mine, Mined};

#[derive(clap::Args)]
#[command(after_help = format!("{TOKENS_HELP}\n\n{}", policies_help()))]
pub(super) struct Args {
    /// The folder to write the dataset, report, audit and orders to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The store to fill and read [default: .failfirst inside --out]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
    #[command(flatten)]
    rules: Rules,
    /// The policy that orders the next build; repeat to compare others with it
    #[arg(long, value_name = "P", default_value = DEFAULT_POLICY)]
    policy: Vec<Policy>,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    source: SourceArgs,
}

pub(super) fn run(mut args: Args, console: &Console) -> Result<(), Error> {
    let mine = Mine {
        source: args.source.source()?,
        code: args.source.code(),
        project: args.source.project,
        out: args.out,
        store: args.store,
        config: args.rules.load()?,
        policy: args.policy.remove(0),
        rivals: args.policy,
        runs: args.runs.runs,
        seed: args.runs.seed,
    };
    let mined = mine.run(console)?;
    harvest::warn(&mined.harvest, console);
    console.warnings(mined.usage.warnings.iter());
    Ok(console.result(&[&mined], || summary(&mined, &mine.out))?)
}

fn summary(mined: &Mined, out: &Path) -> String {
    format!(
        "Mined {}\n{}\n{}\nWrote to {}:\n  \
         report.html                   the answer in plain words, with plots\n  \
         results.parquet, results.csv  the dataset\n  \
         coleman/                      the same, as COLEMAN's tools read it\n  \
         orders/vts/, orders/wts/      each variant's next order, by {}\n  \
         audit.json, datapackage.json  each job's fate; provenance and checksums\n",
        report::shape(&mined.harvest.project, &mined.shape),
        harvest::usage(&mined.usage),
        report::comparison(&mined.study.design, &mined.study.findings[0]),
        out.display(),
        mined.policy,
    )
}
