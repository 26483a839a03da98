//! Replays every policy of a plan, and averages each one's scores over its runs.

use rayon::prelude::*;

use super::{Cell, Error, Plan, Scores, add_score, check_budgets, check_coverage};
use crate::history::{BuildId, History, TestId, VariantId};
use crate::prioritize::{Policy, ReplayedJob, Strategy, Timeline};
use crate::progress::Progress;
use crate::score::RunScores;

/// One test in one build's order.
pub struct OrderEntry {
    /// The build.
    pub build: BuildId,
    /// The test.
    pub test: TestId,
    /// Whether the test fitted the budget.
    pub ran: bool,
}

impl OrderEntry {
    fn of_each(
        &ReplayedJob { cycle, order, ran, .. }: &ReplayedJob<'_>,
    ) -> impl Iterator<Item = Self> {
        let steps = order.iter().zip(ran);
        steps.map(|(&index, &ran)| Self { build: cycle.build, test: cycle.tests[index], ran })
    }
}

/// Receives a run's number, a variant, and that variant's orders in every build.
pub type OrderSink<'a, E> =
    dyn FnMut(&Cell<'_>, u64, VariantId, &[OrderEntry]) -> Result<(), E> + 'a;

/// One variant's scores and orders in one run.
#[derive(Default)]
struct Record {
    tally: RunScores,
    steps: Vec<OrderEntry>,
}

/// Replays a plan. Returns the scores of each budget, strategy, policy and variant, in that order.
///
/// `dataset` is what the history is called in the scores and in errors. Pass `&()` for no progress
/// reports.
///
/// ```
/// use failfirst_engine::{HistoryBuilder, Plan, Verdict, replay};
///
/// let mut builds = HistoryBuilder::default();
/// for build in 1..=20 {
///     for test in ["a", "b", "c", "broken"] {
///         let verdict = if test == "broken" { Verdict::Failed } else { Verdict::Passed };
///         builds.add(&build.to_string(), "linux", test, verdict, Some(1.0));
///     }
/// }
/// let plan = Plan::new(["frrmab".parse()?, "random".parse()?]).with_budget("50%".parse()?);
/// let scores = replay("toy", &builds.finish()?, &plan, &())?;
/// let napfd = |line: usize| scores[line].metrics.napfd.expect("a build fails").mean;
/// assert!(napfd(0) > napfd(1) + 0.2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
    check_budgets(dataset, history, &plan.budgets)?;
    check_coverage(dataset, history, &plan.policies)?;
    let unscored = plan.score_from.as_ref().map_or(Ok(0), |build| {
        let index = history.builds().iter().position(|known| known.name == *build);
        index
            .ok_or_else(|| Error::NoSuchBuild { dataset: dataset.to_owned(), build: build.clone() })
    })?;
    let chosen = plan.strategy.as_ref().map_or(&Strategy::BOTH[..], std::slice::from_ref);
    let strategies = Strategy::applicable(chosen, history);
    let cells = strategies.len() * plan.budgets.len() * plan.policies.len();
    progress.begin("Replaying", cells * plan.runs as usize);

    let timeline = &Timeline::new(history, plan.filter).with_warm_up(unscored);
    let optimal = &Policy::optimal();
    let mut scores = Vec::new();
    for budget in &plan.budgets {
        for &strategy in &strategies {
            let seed = plan.seed;
            let oracle = Cell { dataset, timeline, policy: optimal, budget, strategy, seed };
            let best = oracle.optimal_scores();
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
    best: &[RunScores],
    mut orders: Option<&mut OrderSink<'_, E>>,
    progress: &dyn Progress,
) -> Result<Vec<Scores>, E> {
    let history = cell.timeline.history();
    let keeps_steps = orders.is_some();
    let play = |run: u64| {
        let records = cell.replay(run, |record: &mut Record, job| {
            add_score(&mut record.tally, job);
            if keeps_steps {
                record.steps.extend(OrderEntry::of_each(job));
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
