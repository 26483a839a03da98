//! `failfirst mine` turns a project's CI history into a dataset, a comparison of test-ordering
//! policies, and test orders for the next build.

use std::path::{Path, PathBuf};

use failfirst_engine::prioritize::{DEFAULT_POLICY, Policy};

use super::job_source_options::{SOURCE_HELP, SourceArgs, TOKENS_HELP};
use super::mine_corpus::CorpusArgs;
use super::options::{AssemblyArgs, RowArgs, RunArgs, policies_help};
use super::{Console, Error, Host, harvest};
use crate::common::format_numbers::counted;
use crate::study::corpus::Corpus;
use crate::study::mine::{Mine, MineOutcome, Unfetched};
use crate::study::report;

const EXAMPLES: &str = "Examples:\n  failfirst mine github:owner/repo --out project\n  \
    failfirst mine --from projects.txt --out corpus --scheduler tcp://scheduler:8786";

#[derive(clap::Args)]
#[command(after_help = format!("{TOKENS_HELP}\n\n{}\n\n{EXAMPLES}", policies_help()))]
pub(super) struct Args {
    #[arg(help = SOURCE_HELP, value_name = "SOURCE", required_unless_present = "from")]
    sources: Vec<PathBuf>,
    /// The folder to write the dataset, report, audit and orders to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The store to fill and read, or the folder for a corpus's stores [default: beside --out, with
    /// .failfirst added to its name]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
    #[command(flatten)]
    rules: AssemblyArgs,
    #[command(flatten)]
    rows: RowArgs,
    /// The policy that orders the next build; repeat to compare others with it
    #[arg(long, value_name = "P", default_value = DEFAULT_POLICY)]
    policy: Vec<Policy>,
    #[command(flatten)]
    runs: RunArgs,
    #[command(flatten)]
    options: SourceArgs,
    #[command(flatten)]
    corpus: CorpusArgs,
}

/// Runs `failfirst mine` on one project, or on many to make one combined dataset (a corpus). If
/// some downloads failed, it writes the outputs and then fails.
pub(super) fn run(mut args: Args, host: &dyn Host, console: &Console) -> Result<(), Error> {
    if args.corpus.is_requested() {
        let config = args.rows.apply(args.rules.load()?);
        let projects = args.corpus.projects(&args.sources, &args.options, console)?;
        let options = args.options.for_corpus(config)?;
        let corpus = Corpus { projects, options, out: args.out, stores: args.store };
        return args.corpus.run(&corpus, host, console);
    }
    let [source] = &*args.sources else {
        return Err(Error::Usage("name one SOURCE, or give --corpus to mine several".to_owned()));
    };
    let mine = Mine {
        harvest: args.options.harvest(source, args.rows.apply(args.rules.load()?))?,
        out: args.out,
        store: args.store,
        policy: args.policy.remove(0),
        other_policies: args.policy,
        runs: args.runs.runs,
        seed: args.runs.seed,
    };
    let mined = mine.run(console)?;
    harvest::warn(&mined.harvest, console);
    console.warnings(mined.usage.warnings.iter());
    let shown = console.result(&[&mined], || summary(&mined, &mine.out));
    match mined.incomplete {
        Some(incomplete) => Err(Error::Incomplete(describe_unfetched(incomplete))),
        None => Ok(shown?),
    }
}

/// Counts the failed downloads in words, as in `2 jobs and 1 run`.
fn describe_unfetched(unfetched: Unfetched) -> String {
    let counts = [(unfetched.unfetched_jobs, "job"), (unfetched.unfetched_runs, "run")];
    let counts = counts.into_iter().filter(|&(count, _)| count > 0);
    counts.map(|(count, what)| counted(count, what)).collect::<Vec<_>>().join(" and ")
}

fn summary(mined: &MineOutcome, out: &Path) -> String {
    format!(
        "Mined {}\n{}\n{}{}\nWrote to {}:\n  \
         report.html                   the answer in plain words, with plots\n  \
         results.parquet, results.csv  the dataset, which card.md describes\n  \
         coleman/                      the same, as COLEMAN's tools read it\n  \
         jobs.parquet, jobs.csv        every job, and why it failed\n  \
         orders/vts/, orders/wts/      each variant's next order, by {}\n  \
         audit.json, datapackage.json  which jobs were used; provenance and checksums\n\
         The raw logs are in {}; do not publish that folder.\n",
        report::history_summary(&mined.harvest.project, &mined.shape),
        harvest::describe_usage(&mined.usage),
        report::headline(&mined.study.histories[0]),
        report::comparison(&mined.study.design, &mined.study.histories[0]),
        out.display(),
        mined.policy,
        mined.store.display(),
    )
}
