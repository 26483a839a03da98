//! `failfirst mine`

use std::path::{Path, PathBuf};

use failfirst_engine::prioritize::{DEFAULT_POLICY, Policy};

use super::corpus::CorpusArgs;
use super::options::{Rules, Runs, policies_help};
use super::source::{SOURCE_HELP, SourceArgs, TOKENS_HELP};
use super::{Console, Error, Host, harvest};
use crate::common::format::counted;
use crate::study::mine::{Incomplete, Mine, Mined};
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
    /// The store to fill and read, or the folder for a corpus's stores [default: beside --out, as out.failfirst is beside out]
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
    options: SourceArgs,
    #[command(flatten)]
    corpus: CorpusArgs,
}

pub(super) fn run(mut args: Args, host: &dyn Host, console: &Console) -> Result<(), Error> {
    if args.corpus.is_wanted() {
        let from = (&*args.sources, &args.options);
        let into = (args.out, args.store, args.rules.load()?);
        return args.corpus.run(from, into, host, console);
    }
    let [source] = &*args.sources else {
        return Err(Error::Usage("name one SOURCE, or give --corpus to mine several".to_owned()));
    };
    let mine = Mine {
        source: args.options.source(source)?,
        code: args.options.code(),
        project: args.options.project,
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
    let shown = console.result(&[&mined], || summary(&mined, &mine.out));
    match mined.incomplete {
        Some(incomplete) => Err(Error::Incomplete(lacking(incomplete))),
        None => Ok(shown?),
    }
}

fn lacking(incomplete: Incomplete) -> String {
    let counts = [(incomplete.unfetched_jobs, "job"), (incomplete.unfetched_runs, "run")];
    let counts = counts.into_iter().filter(|&(count, _)| count > 0);
    counts.map(|(count, what)| counted(count, what)).collect::<Vec<_>>().join(" and ")
}

fn summary(mined: &Mined, out: &Path) -> String {
    format!(
        "Mined {}\n{}\n{}{}\nWrote to {}:\n  \
         report.html                   the answer in plain words, with plots\n  \
         results.parquet, results.csv  the dataset\n  \
         coleman/                      the same, as COLEMAN's tools read it\n  \
         orders/vts/, orders/wts/      each variant's next order, by {}\n  \
         audit.json, datapackage.json  each job's fate; provenance and checksums\n\
         The raw logs are in {}; do not publish that.\n",
        report::shape(&mined.harvest.project, &mined.shape),
        harvest::usage(&mined.usage),
        report::headline(&mined.study.findings[0]),
        report::comparison(&mined.study.design, &mined.study.findings[0]),
        out.display(),
        mined.policy,
        mined.store.display(),
    )
}
