//! `failfirst replay`: scores policies, or test selection, by simulating them on past builds.

use std::path::PathBuf;

use failfirst_engine::coverage::Objectives;
use failfirst_engine::prioritize::{CoverageUse, DEFAULT_POLICY, Policy, Strategy};
use failfirst_engine::replay::{
    OrderSink, Plan, Scores, SelectionScores, Selections, replay, replay_faults, replay_selections,
    replay_with_orders,
};
use failfirst_engine::score::{Budget, Filter, Overflow, TestBudget};
use serde::Serialize;

use super::options::{RunArgs, STRATEGIES, StoreArgs, check_not_input, choice, policies_help};
use super::select::OBJECTIVES;
use super::{Console, Error};
use crate::common::format_numbers::counted;
use crate::common::table::TableWriter;
use crate::dataset::load::{Dataset, LoadedHistory};
use crate::dataset::replayed_orders_csv::{ORDER_FIELDS, write_orders};
use crate::source::coverage::{apply_coverage, read_coverage, read_faults};
use crate::study::report;

/// The policies that `--faults` scores when no `--policy` is given.
const DEFAULT_FAULT_POLICIES: &[&str] = &["total", "additional", "art", "random"];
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
    /// When a test does not fit the budget: skip it, stop there, or pick by expected durations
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
    runs: RunArgs,
    /// Also write every order that was replayed, as CSV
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
    store: StoreArgs,
}

/// Parses a share of the tests, such as `25%`, to a number from 0 to 1.
fn share(typed: &str) -> Result<f64, &'static str> {
    let share = typed.parse::<Budget>().ok().and_then(|budget| budget.share());
    share.ok_or("give a share up to 100%, such as 25%")
}

/// Runs `failfirst replay`.
pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    if let Some(path) = &args.faults {
        let coverage = read_coverage(&args.coverage, console)?;
        let faults = read_faults(path, coverage.tests())?;
        let name = args.coverage[0].display().to_string();
        let scores = replay_faults(&name, &coverage, &faults, &args.plan(), console)?;
        return Ok(console.result(&scores, || report::fault_scores(&scores))?);
    }
    let datasets: Vec<_> = args.datasets.iter().cloned().map(Dataset::Path).collect();
    if args.select {
        print(&args.score_selections(&datasets, console)?, report::selection_scores, console)
    } else {
        print(&args.score_policies(&datasets, console)?, report::scores, console)
    }
}

impl Args {
    /// Scores the test-ordering policies by simulating them on each dataset or, with none, on the
    /// store. Returns one set of scores for each. The `--orders` file appears only once all are
    /// done.
    pub(super) fn score_policies(
        &self,
        datasets: &[Dataset],
        console: &Console,
    ) -> Result<Vec<Vec<Scores>>, Error> {
        let paths = datasets.iter().filter_map(|dataset| match dataset {
            Dataset::Path(path) => Some(path),
            Dataset::Table { .. } => None,
        });
        let inputs: Vec<_> = paths.chain(&self.coverage).cloned().collect();
        self.orders.iter().try_for_each(|orders| check_not_input(orders, &inputs))?;
        let histories = self.histories(datasets, console)?;
        let plan = self.plan();
        let create = |path| TableWriter::csv(path, ORDER_FIELDS, b',');
        let mut orders = self.orders.as_deref().map(create).transpose()?;
        let mut scores = Vec::new();
        let needs_coverage = |policy: &Policy| policy.coverage_use() == CoverageUse::Required;
        for loaded in histories {
            let LoadedHistory { name, history, .. } = loaded?;
            scores.push(match &mut orders {
                None => replay(&name, &history, &plan, console)?,
                Some(table) => {
                    let write: &mut OrderSink<'_, Error> = &mut |cell, run, variant, steps| {
                        Ok(write_orders(table, cell, run, variant, steps)?)
                    };
                    replay_with_orders(&name, &history, &plan, Some(write), console)?
                }
            });
            let lacking = history.builds().len() - history.builds_with_coverage();
            if lacking > 0 && plan.policies.iter().any(needs_coverage) {
                let builds = counted(lacking, "build");
                console.message("note", &format!("for {builds} with no earlier coverage, the policies that need coverage fall back to the policy recent"));
            }
        }
        orders.map(TableWriter::finish).transpose()?;
        Ok(scores)
    }

    /// Scores the tests that `select` would have picked in the past builds of each dataset or, with
    /// none, of the store. Returns one set of scores for each.
    fn score_selections(
        &self,
        datasets: &[Dataset],
        console: &Console,
    ) -> Result<Vec<Vec<SelectionScores>>, Error> {
        let histories = self.histories(datasets, console)?;
        let selections = Selections {
            objectives: self.objectives.clone(),
            shares: self.size.clone(),
            ignores: self.store.rules.load()?.select.ignored_paths(),
        };
        let score = |loaded: Result<LoadedHistory, Error>| {
            let LoadedHistory { name, history, .. } = loaded?;
            Ok(replay_selections(&name, &history, &self.plan(), &selections, console)?)
        };
        histories.map(score).collect()
    }

    /// Returns an iterator that loads each dataset or, with none, the store, and adds the coverage
    /// of `--coverage`. It loads one history at a time, since each can take gigabytes.
    fn histories(
        &self,
        datasets: &[Dataset],
        console: &Console,
    ) -> Result<impl Iterator<Item = Result<LoadedHistory, Error>>, Error> {
        let has_coverage = !self.coverage.is_empty();
        let coverage = has_coverage.then(|| read_coverage(&self.coverage, console)).transpose()?;
        if !datasets.is_empty() {
            self.store.check_unused()?;
        }
        Ok((0..datasets.len().max(1)).map(move |index| {
            let mut loaded = self.store.load(datasets.get(index), console)?;
            if let Some(coverage) = &coverage {
                apply_coverage(&mut loaded.history, coverage, console)?;
            }
            Ok(loaded)
        }))
    }

    /// Returns the settings of the simulation, such as its policies, budgets and seed. The default
    /// policies are used if none was named.
    fn plan(&self) -> Plan {
        let defaults =
            if self.faults.is_some() { DEFAULT_FAULT_POLICIES } else { &[DEFAULT_POLICY] };
        let defaults = defaults.iter().map(|name| name.parse().expect("it is in the list"));
        let test_budget =
            |budget: &Budget| TestBudget { budget: budget.clone(), overflow: self.overflow };
        Plan {
            policies: if self.policy.is_empty() { defaults.collect() } else { self.policy.clone() },
            budgets: self.budget.iter().map(test_budget).collect(),
            strategy: self.strategy,
            filter: self.score,
            score_from: self.score_from.clone(),
            runs: self.runs.runs,
            seed: self.runs.seed,
        }
    }
}

/// Prints the scores, as one table for each dataset or as lines of JSON.
fn print<T: Clone + Serialize>(
    scores: &[Vec<T>],
    text: fn(&[T]) -> String,
    console: &Console,
) -> Result<(), Error> {
    let text = || scores.iter().map(|lines| text(lines)).collect::<Vec<_>>().join("\n");
    Ok(console.result(&scores.concat(), text)?)
}
