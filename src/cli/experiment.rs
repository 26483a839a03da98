//! `failfirst experiment` simulates the test-ordering policies that a TOML plan lists on the plan's
//! datasets, and writes statistics, tables and a report.

use std::path::{Path, PathBuf};

use super::options::policies_help;
use super::{Console, Error, Host, host_program_hooks};
use crate::common::format_numbers::counted;
use crate::study::experiment::{Experiment, ExperimentOutcome};
use crate::study::report;

const EXAMPLE: &str = r#"A plan, whose datasets are found from its own folder or from --data:
  datasets = ["druid.parquet", "retrofit.parquet"]
  policies = ["auto", "frrmab", "random"]
  budgets = ["10%", "50%"]
  runs = 30
  seed = 1
It may also have title, strategies, filters, metrics, overflow and [[sweeps]]."#;

#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLE}\n\n{}\n\n\
    Example: failfirst experiment studies/seeded.toml --out study", policies_help()))]
pub(super) struct Args {
    /// The plan, in TOML
    #[arg(value_name = "PLAN")]
    plan: PathBuf,
    /// The folder that the plan's relative dataset paths start from [default: the plan's folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The folder to write to; runs that are saved there are not replayed again
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Have this Dask scheduler's workers replay the runs; they must see the data and --out at the
    /// same paths (needs the Python package)
    #[arg(long, value_name = "ADDRESS")]
    scheduler: Option<String>,
}

pub(super) fn run(args: Args, host: &dyn Host, console: &Console) -> Result<(), Error> {
    let Args { plan, data, out, scheduler } = args;
    let experiment = Experiment { plan, data, out };
    let cluster = host_program_hooks::cluster(host, scheduler.as_deref())?;
    let done = experiment.run(host, cluster.as_deref(), console)?;
    Ok(console.result(&[&done], || summary(&done, &experiment.out))?)
}

fn summary(done: &ExperimentOutcome, out: &Path) -> String {
    format!(
        "{}: {} replayed, {} saved earlier.\n\n{}\nWrote to {}:\n  \
         report.html                  the answer, the histories and the comparison\n  \
         tables.md, tables.tex        tables for a paper\n  \
         summary.csv, statistics.csv  scores with intervals; statistical tests\n  \
         builds.parquet               each build's scores in each run\n  \
         timings.csv                  the time that each policy took\n  \
         provenance.json, cells/      what was run, with checksums; the saved runs\n",
        counted(done.cells, "cell"),
        counted(done.runs_played, "run"),
        done.runs_reused,
        report::best_policies(&done.study).trim_end().to_owned() + "\n",
        out.display(),
    )
}
