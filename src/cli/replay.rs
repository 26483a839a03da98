//! `failfirst replay`

use std::path::PathBuf;

use super::options::{
    FromStore, Runs, STRATEGIES, check_apart, choice, mention_audit, policies_help,
};
use super::select::OBJECTIVES;
use super::{Console, Error, Host};
use crate::coverage::{Objectives, read_faults};
use crate::prioritize::{CoverageUse, DEFAULT_POLICY, Policy, Strategy};
use crate::replay::{OrdersFile, Plan, Selections, replay, replay_faults, replay_selections};
use crate::report::{self, counted};
use crate::score::{Allowance, Budget, Filter, Overflow};
use crate::workflow::{self, Loaded, assume_coverage, read_coverage};

const AGAINST_FAULTS: &[&str] = &["total", "additional", "art", "random"];
const EXAMPLES: &str = "Examples:\n  failfirst replay history.csv --policy auto --policy frrmab --budget 50%\n  \
    failfirst replay --coverage lines.txt --faults faults.txt --policy additional\n  \
    failfirst replay --select --objectives failures,ddu --size 25% --score guilty";

#[derive(clap::Args)]
#[command(after_help = format!("{}\n\n{OBJECTIVES}\n\n{EXAMPLES}", policies_help()))]
pub(super) struct Args {
    /// Files or folders in any dataset format [default: the store]
    #[arg(value_name = "DATASET")]
    datasets: Vec<PathBuf>,
    /// A policy to score; repeat for several [default: auto; with --faults, total, additional, art and random]
    #[arg(long, value_name = "P")]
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
    /// Score only this build and later ones, such as those that a model was not trained on
    #[arg(long, value_name = "BUILD", conflicts_with_all = ["faults", "select"])]
    score_from: Option<String>,
    #[command(flatten)]
    runs: Runs,
    /// Also write every order that was played, as CSV
    #[arg(long, value_name = "FILE")]
    orders: Option<PathBuf>,
    /// Per-test coverage for every build, as a report or a folder of them [default: the store's]
    #[arg(long, value_name = "FILE")]
    coverage: Vec<PathBuf>,
    /// Score orders of the coverage's tests, with no history. A row is a fault and the tests that reveal it
    #[arg(long, value_name = "FILE", requires = "coverage", conflicts_with_all = ["datasets", "store", "orders", "select", "score", "strategy"])]
    faults: Option<PathBuf>,
    /// Score what `select` picks, beside random selections of its mean size
    #[arg(long, conflicts_with_all = ["policy", "budget", "overflow", "orders"])]
    select: bool,
    /// Its objectives, in order of preference; repeat to compare several
    #[arg(long, value_name = "A,B", default_value = Objectives::DEFAULT, requires = "select")]
    objectives: Vec<Objectives>,
    /// Also score random selections of this share of the tests, such as 25%; repeat for several
    #[arg(long, value_name = "SHARE", value_parser = share, requires = "select")]
    size: Vec<f64>,
    #[command(flatten)]
    store: FromStore,
}

fn share(typed: &str) -> Result<f64, &'static str> {
    typed
        .parse::<Budget>()
        .ok()
        .and_then(|budget| budget.share())
        .ok_or("give a share up to 100%, such as 25%")
}

pub(super) fn run(args: Args, host: &dyn Host, console: &Console) -> Result<(), Error> {
    args.orders
        .iter()
        .try_for_each(|orders| check_apart(orders, &[&*args.datasets, &args.coverage].concat()))?;
    let defaults = if args.faults.is_some() { AGAINST_FAULTS } else { &[DEFAULT_POLICY] };
    let defaults =
        || defaults.iter().map(|name| name.parse().expect("it is in the list")).collect();
    let plan = Plan {
        policies: if args.policy.is_empty() { defaults() } else { args.policy },
        allowances: args
            .budget
            .into_iter()
            .map(|budget| Allowance { budget, overflow: args.overflow })
            .collect(),
        strategy: args.strategy,
        filter: args.score,
        score_from: args.score_from,
        runs: args.runs.runs,
        seed: args.runs.seed,
    };
    let coverage =
        (!args.coverage.is_empty()).then(|| read_coverage(&args.coverage, console)).transpose()?;
    if let Some((path, coverage)) = args.faults.as_ref().zip(coverage.as_ref()) {
        let faults = read_faults(path, coverage.tests()).map_err(workflow::Error::from)?;
        let name = args.coverage[0].display().to_string();
        let scores = replay_faults(&name, coverage, &faults, &plan, console)
            .map_err(workflow::Error::from)?;
        return Ok(console.result(&scores, || report::fault_scores(&scores))?);
    }
    let datasets = if args.datasets.is_empty() {
        vec![None]
    } else {
        args.datasets.into_iter().map(Some).collect()
    };
    let sources: Vec<_> =
        datasets.into_iter().map(|dataset| args.store.source(dataset)).collect::<Result<_, _>>()?;

    let load = |source: &workflow::Source| -> Result<Loaded, workflow::Error> {
        let mut loaded = source.load(console)?;
        loaded.name = host.dataset_name(loaded.name);
        mention_audit(&loaded, console);
        coverage
            .iter()
            .try_for_each(|coverage| assume_coverage(&mut loaded.history, coverage, console))?;
        Ok(loaded)
    };
    if args.select {
        let selections = Selections { objectives: args.objectives, shares: args.size };
        let score = |source| -> Result<_, workflow::Error> {
            let Loaded { name, history, .. } = load(source)?;
            Ok(replay_selections(&name, &history, &plan, &selections, console)?)
        };
        let scores = sources.iter().map(score).collect::<Result<Vec<_>, _>>()?;
        let text = || {
            Vec::from_iter(scores.iter().map(|scores| report::selection_scores(scores))).join("\n")
        };
        return Ok(console.result(&scores.concat(), text)?);
    }

    // Nothing is printed or put in place until every dataset is done.
    let replay_all = || -> Result<Vec<_>, workflow::Error> {
        let mut orders = args.orders.as_deref().map(OrdersFile::create).transpose()?;
        let mut scores = Vec::new();
        for source in &sources {
            let Loaded { name, history, .. } = load(source)?;
            scores.push(replay(&name, &history, &plan, orders.as_mut(), console)?);
            let lacking = history.builds().len() - history.builds_with_coverage();
            if lacking > 0
                && plan.policies.iter().any(|policy| policy.coverage_use() == CoverageUse::Basis)
            {
                let builds = counted(lacking, "build");
                console.message("note", &format!("for {builds} with no earlier coverage, the policies that go by it order as recent does"));
            }
        }
        orders.map(OrdersFile::finish).transpose()?;
        Ok(scores)
    };
    let scores = replay_all()?;
    let text = || scores.iter().map(|scores| report::scores(scores)).collect::<Vec<_>>().join("\n");
    Ok(console.result(&scores.concat(), text)?)
}
