//! `failfirst replay`

use std::path::{Path, PathBuf};

use failfirst_engine::coverage::Objectives;
use failfirst_engine::prioritize::{CoverageUse, DEFAULT_POLICY, Policy, Strategy};
use failfirst_engine::replay::{
    OrderSink, Plan, Scores, Selections, replay, replay_faults, replay_selections,
    replay_with_orders,
};
use failfirst_engine::score::{Allowance, Budget, Filter, Overflow};
use serde::Serialize;

use super::options::{
    FromStore, Runs, STRATEGIES, check_apart, choice, mention_audit, policies_help,
};
use super::select::OBJECTIVES;
use super::{Console, Error, Host};
use crate::common::format::counted;
use crate::dataset::load::Loaded;
use crate::dataset::orders::OrdersFile;
use crate::source::coverage::{assume_coverage, read_coverage, read_faults};
use crate::study::report;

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
    let inputs = [&*args.datasets, &args.coverage].concat();
    args.orders.iter().try_for_each(|orders| check_apart(orders, &inputs))?;
    let plan = args.plan();
    let coverage =
        (!args.coverage.is_empty()).then(|| read_coverage(&args.coverage, console)).transpose()?;
    if let Some((path, coverage)) = args.faults.as_ref().zip(coverage.as_ref()) {
        let faults = read_faults(path, coverage.tests())?;
        let name = args.coverage[0].display().to_string();
        let scores = replay_faults(&name, coverage, &faults, &plan, console)?;
        return Ok(console.result(&scores, || report::fault_scores(&scores))?);
    }

    let sources = args.sources()?;
    // One at a time, since each can take gigabytes.
    let histories = sources.iter().map(|source| {
        let mut loaded = source.load(console)?;
        loaded.name = host.dataset_name(loaded.name);
        mention_audit(&loaded, console);
        if let Some(coverage) = &coverage {
            assume_coverage(&mut loaded.history, coverage, console)?;
        }
        Ok(loaded)
    });
    if args.select {
        let ignores = args.store.rules.load()?.select.filter();
        let selections = Selections { objectives: args.objectives, shares: args.size, ignores };
        let score = |loaded: Result<Loaded, crate::Error>| -> Result<_, crate::Error> {
            let Loaded { name, history, .. } = loaded?;
            Ok(replay_selections(&name, &history, &plan, &selections, console)?)
        };
        let scores = histories.map(score).collect::<Result<Vec<_>, _>>()?;
        return show(&scores, report::selection_scores, console);
    }
    show(
        &score_policies(histories, &plan, args.orders.as_deref(), console)?,
        report::scores,
        console,
    )
}

impl Args {
    fn plan(&self) -> Plan {
        let defaults = if self.faults.is_some() { AGAINST_FAULTS } else { &[DEFAULT_POLICY] };
        let defaults = defaults.iter().map(|name| name.parse().expect("it is in the list"));
        let allowance =
            |budget: &Budget| Allowance { budget: budget.clone(), overflow: self.overflow };
        Plan {
            policies: if self.policy.is_empty() { defaults.collect() } else { self.policy.clone() },
            allowances: self.budget.iter().map(allowance).collect(),
            strategy: self.strategy,
            filter: self.score,
            score_from: self.score_from.clone(),
            runs: self.runs.runs,
            seed: self.runs.seed,
        }
    }

    fn sources(&self) -> Result<Vec<crate::dataset::load::Source>, Error> {
        if self.datasets.is_empty() {
            return Ok(vec![self.store.source(None)?]);
        }
        self.datasets.iter().map(|dataset| self.store.source(Some(dataset.clone()))).collect()
    }
}

/// The orders are not put in place until every history is done.
fn score_policies(
    histories: impl Iterator<Item = Result<Loaded, crate::Error>>,
    plan: &Plan,
    orders: Option<&Path>,
    console: &Console,
) -> Result<Vec<Vec<Scores>>, crate::Error> {
    let mut orders = orders.map(OrdersFile::create).transpose()?;
    let mut scores = Vec::new();
    let needs_coverage = |policy: &Policy| policy.coverage_use() == CoverageUse::Basis;
    for loaded in histories {
        let Loaded { name, history, .. } = loaded?;
        scores.push(match &mut orders {
            None => replay(&name, &history, plan, console)?,
            Some(file) => {
                let write: &mut OrderSink<'_, crate::Error> =
                    &mut |cell, run, variant, steps| Ok(file.write(cell, run, variant, steps)?);
                replay_with_orders(&name, &history, plan, Some(write), console)?
            }
        });
        let lacking = history.builds().len() - history.builds_with_coverage();
        if lacking > 0 && plan.policies.iter().any(needs_coverage) {
            let builds = counted(lacking, "build");
            console.message("note", &format!("for {builds} with no earlier coverage, the policies that go by it order as recent does"));
        }
    }
    orders.map(OrdersFile::finish).transpose()?;
    Ok(scores)
}

/// Takes each history's lines.
fn show<T: Clone + Serialize>(
    scores: &[Vec<T>],
    text: fn(&[T]) -> String,
    console: &Console,
) -> Result<(), Error> {
    let text = || scores.iter().map(|lines| text(lines)).collect::<Vec<_>>().join("\n");
    Ok(console.result(&scores.concat(), text)?)
}
