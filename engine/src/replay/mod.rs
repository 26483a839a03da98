//! A policy played over a history, and scored.

mod cell;
mod faults;
mod selection;

use rayon::prelude::*;

pub use cell::{Cell, Scores, tally};
pub use faults::{FaultScores, replay_faults};
pub use selection::{SelectionScores, Selections, replay_selections};

use crate::history::{BuildId, History, TestId, VariantId};
use crate::prioritize::{CoverageUse, Policy, Strategy, Timeline, Turn};
use crate::progress::Progress;
use crate::score::{Allowance, Filter, Tally};

pub const DEFAULT_RUNS: u64 = 30;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{dataset} has no durations to spend a budget of {budget} on; give a count, such as 50tests"
    )]
    NoDurations { dataset: String, budget: String },
    #[error(
        "{user} goes by coverage, and no build of {dataset} has any from before it; give `replay` --coverage, or keep some with `record --coverage` and, for builds that are in the store already, harvest again with --repo"
    )]
    NoCoverage { dataset: String, user: String },
    #[error(
        "{0} needs a history; against --faults, choose random, original or a policy that goes by coverage"
    )]
    NeedsHistory(String),
    #[error("{dataset} has no build \"{build}\" to score from; name one as its dataset does")]
    NoSuchBuild { dataset: String, build: String },
}

/// What to replay: every policy under every allowance.
#[derive(Clone)]
pub struct Plan {
    pub policies: Vec<Policy>,
    pub allowances: Vec<Allowance>,
    /// With none, a history of several variants is replayed under both.
    pub strategy: Option<Strategy>,
    pub filter: Filter,
    /// The builds before this one are learned from, and not scored.
    pub score_from: Option<String>,
    pub runs: u64,
    pub seed: u64,
}

/// One test's place in one build's order.
pub struct Step {
    pub build: BuildId,
    pub test: TestId,
    pub ran: bool,
}

impl Step {
    fn of_each(&Turn { cycle, order, ran, .. }: &Turn<'_>) -> impl Iterator<Item = Self> {
        let steps = order.iter().zip(ran);
        steps.map(|(&place, &ran)| Self { build: cycle.build, test: cycle.tests[place], ran })
    }
}

/// Receives the orders of one variant in one run, build after build.
pub type OrderSink<'a, E> = dyn FnMut(&Cell<'_>, u64, VariantId, &[Step]) -> Result<(), E> + 'a;

/// What was done for one variant in one run.
#[derive(Default)]
struct Record {
    tally: Tally,
    steps: Vec<Step>,
}

/// Refuses a budget in time, or a share of it, where nothing was timed.
pub fn check_budgets(dataset: &str, history: &History, all: &[Allowance]) -> Result<(), Error> {
    match all.iter().find(|allowance| allowance.overflow().is_some()) {
        Some(timed) if !history.has_durations() => Err(Error::NoDurations {
            dataset: dataset.to_owned(),
            budget: timed.budget.to_string(),
        }),
        _ => Ok(()),
    }
}

/// Refuses a policy that orders by coverage, where there is none.
pub fn check_coverage(dataset: &str, history: &History, policies: &[Policy]) -> Result<(), Error> {
    match policies.iter().find(|policy| policy.coverage_use() == CoverageUse::Basis) {
        Some(policy) if history.builds_with_coverage() == 0 => {
            Err(Error::NoCoverage { dataset: dataset.to_owned(), user: policy.to_string() })
        }
        _ => Ok(()),
    }
}

/// Replays a plan. `dataset` is what the history is called in the results.
pub fn replay(
    dataset: &str,
    history: &History,
    plan: &Plan,
    progress: &dyn Progress,
) -> Result<Vec<Scores>, Error> {
    replay_with_orders(dataset, history, plan, None, progress)
}

/// Like [`replay`], and also passes every order to `orders`.
pub fn replay_with_orders<E: From<Error>>(
    dataset: &str,
    history: &History,
    plan: &Plan,
    mut orders: Option<&mut OrderSink<'_, E>>,
    progress: &dyn Progress,
) -> Result<Vec<Scores>, E> {
    check_budgets(dataset, history, &plan.allowances)?;
    check_coverage(dataset, history, &plan.policies)?;
    let unscored = plan.score_from.as_ref().map_or(Ok(0), |build| {
        let place = history.builds().iter().position(|known| known.name == *build);
        place
            .ok_or_else(|| Error::NoSuchBuild { dataset: dataset.to_owned(), build: build.clone() })
    })?;
    let chosen = plan.strategy.as_ref().map_or(&Strategy::BOTH[..], std::slice::from_ref);
    let strategies = Strategy::that_apply(chosen, history);
    let cells = strategies.len() * plan.allowances.len() * plan.policies.len();
    progress.begin("Replaying", cells * plan.runs as usize);

    let timeline = &Timeline::new(history, plan.filter).without_scoring(unscored);
    let optimal = &Policy::optimal();
    let mut scores = Vec::new();
    for allowance in &plan.allowances {
        for &strategy in &strategies {
            let seed = plan.seed;
            let oracle = Cell { dataset, timeline, policy: optimal, allowance, strategy, seed };
            let best = oracle.bounds();
            for policy in &plan.policies {
                let cell = Cell { policy, ..oracle };
                scores.extend(score(&cell, plan.runs, &best, orders.as_deref_mut(), progress)?);
            }
        }
    }
    scores.iter_mut().for_each(|line| line.score_from.clone_from(&plan.score_from));
    Ok(scores)
}

fn score<E>(
    cell: &Cell<'_>,
    runs: u64,
    best: &[Tally],
    mut orders: Option<&mut OrderSink<'_, E>>,
    progress: &dyn Progress,
) -> Result<Vec<Scores>, E> {
    let history = cell.timeline.history();
    let keeps_steps = orders.is_some();
    let play = |run: u64| {
        let records = cell.play(run, |record: &mut Record, turn| {
            tally(&mut record.tally, turn);
            if keeps_steps {
                record.steps.extend(Step::of_each(turn));
            }
        });
        progress.step();
        let summed =
            records.into_iter().zip(best).map(|(own, best)| (own.tally.sums(best), own.steps));
        (run, summed.collect::<Vec<_>>())
    };
    let mut sums = vec![Vec::new(); best.len()];
    // Runs go in batches, which bounds the orders that wait to be written.
    let batch = rayon::current_num_threads() * if keeps_steps { 1 } else { 16 };
    for runs in (0..runs).collect::<Vec<_>>().chunks(batch) {
        for (run, records) in runs.par_iter().copied().map(play).collect::<Vec<_>>() {
            for (variant, (own, steps)) in history.variants().zip(records) {
                sums[variant.index()].push(own);
                if let Some(orders) = &mut orders {
                    orders(cell, run, variant, &steps)?;
                }
            }
        }
    }
    Ok(history.variants().zip(sums).map(|(variant, runs)| cell.scores(variant, &runs)).collect())
}
