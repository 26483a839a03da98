//! `failfirst replay`

use std::path::PathBuf;

use super::options::{
    FromStore, Runs, STRATEGIES, check_apart, choice, mention_audit, policies_help,
};
use super::{Console, Error};
use crate::prioritize::{DEFAULT_POLICY, Policy, Strategy};
use crate::replay::{OrdersFile, Plan, replay};
use crate::score::{Allowance, Budget, Filter, Overflow};
use crate::{report, workflow};

#[derive(clap::Args)]
#[command(after_help = policies_help())]
pub(super) struct Args {
    /// Files or folders in any format that export writes [default: the store]
    #[arg(value_name = "DATASET")]
    datasets: Vec<PathBuf>,
    /// A policy to score; repeat for several
    #[arg(long, value_name = "P", default_value = DEFAULT_POLICY)]
    policy: Vec<Policy>,
    /// How much of each build may run: 50%, 10m or 200tests; repeat for several
    #[arg(long, value_name = "B", default_value = "100%")]
    budget: Vec<Budget>,
    /// An agent for each variant (vts), or one for all (wts) [default: both]
    #[arg(long, ignore_case = true, value_parser = choice(STRATEGIES))]
    strategy: Option<Strategy>,
    /// When a test does not fit: pass it over, stop there, or pick by expected durations
    /// [default: planned for a time, else skip]
    #[arg(long, ignore_case = true, value_parser = choice(Overflow::NAMED))]
    overflow: Option<Overflow>,
    /// Which failures are scored; policies learn from all
    #[arg(long, value_name = "FILTER", default_value = "all", ignore_case = true, value_parser = choice(Filter::NAMED))]
    score: Filter,
    #[command(flatten)]
    runs: Runs,
    /// Also write every order that was played, as CSV
    #[arg(long, value_name = "FILE")]
    orders: Option<PathBuf>,
    #[command(flatten)]
    store: FromStore,
}

pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    args.orders.iter().try_for_each(|orders| check_apart(orders, &args.datasets))?;
    let plan = Plan {
        policies: args.policy,
        allowances: args
            .budget
            .into_iter()
            .map(|budget| Allowance { budget, overflow: args.overflow })
            .collect(),
        strategy: args.strategy,
        filter: args.score,
        runs: args.runs.runs,
        seed: args.runs.seed,
    };
    let datasets = if args.datasets.is_empty() {
        vec![None]
    } else {
        args.datasets.into_iter().map(Some).collect()
    };
    let sources: Vec<_> =
        datasets.into_iter().map(|dataset| args.store.source(dataset)).collect::<Result<_, _>>()?;

    // Nothing is printed or put in place until every dataset is done.
    let replay_all = || -> Result<Vec<_>, workflow::Error> {
        let mut orders = args.orders.as_deref().map(OrdersFile::create).transpose()?;
        let mut scores = Vec::new();
        for source in &sources {
            let loaded = source.load(console)?;
            mention_audit(&loaded, console);
            scores.push(replay(&loaded.name, &loaded.history, &plan, orders.as_mut(), console)?);
        }
        orders.map(OrdersFile::finish).transpose()?;
        Ok(scores)
    };
    let scores = replay_all()?;
    let text = || scores.iter().map(|scores| report::scores(scores)).collect::<Vec<_>>().join("\n");
    Ok(console.result(&scores.concat(), text)?)
}
