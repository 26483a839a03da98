//! Replays every policy of a plan, and averages each one's scores over its runs.

use rayon::prelude::*;

use super::{Cell, Error, Plan, Scores, add_score, check_budgets, check_coverage};
use crate::history::{BuildId, History, TestId, VariantId};
use crate::prioritize::{Cycle, Policy, Strategy, Timeline};
use crate::progress::Progress;
use crate::score::RunScores;

/// One test in one build's order.
pub struct OrderEntry {
    /// The build whose tests were ordered.
    pub build: BuildId,
    /// The test at this position of the order.
    pub test: TestId,
    /// Whether the test fitted the budget.
    pub ran: bool,
}

/// A callback for the test orders that a replay makes. It receives the policy and settings, the
/// repetition's number, a variant, and that variant's orders in every build.
pub type OrderSink<'a, E> =
    dyn FnMut(&Cell<'_>, u64, VariantId, &[OrderEntry]) -> Result<(), E> + 'a;

/// One variant's scores and test orders in one repetition of a replay.
#[derive(Default)]
struct Record {
    scores: RunScores,
    entries: Vec<OrderEntry>,
}

/// Replays a plan. Returns the scores of each budget, strategy, policy and variant, in that order.
///
/// `dataset` is what the history is called in the scores and in errors. Pass `&()` for no progress
/// reports. A history with no jobs has no variants, and so gives no scores.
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
    plan.check_runs()?;
    check_budgets(dataset, history, &plan.budgets)?;
    check_coverage(dataset, history, &plan.policies)?;
    let unscored = plan.score_from.as_ref().map_or(Ok(0), |build| {
        let missing = || Error::NoSuchBuild { dataset: dataset.to_owned(), build: build.clone() };
        history.builds().iter().position(|known| known.name == *build).ok_or_else(missing)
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
    let keeps_orders = orders.is_some();
    let replay_run = |run: u64| {
        let records = cell.replay(run, |record: &mut Record, job| {
            add_score(&mut record.scores, job);
            if keeps_orders {
                let Cycle { build, tests, .. } = job.cycle;
                let entry = |(&at, &ran)| OrderEntry { build: *build, test: tests[at], ran };
                record.entries.extend(job.order.iter().zip(job.ran).map(entry));
            }
        });
        progress.step();
        let summed =
            records.into_iter().zip(best).map(|(own, best)| (own.scores.sums(best), own.entries));
        (run, summed.collect::<Vec<_>>())
    };
    let mut sums = vec![Vec::new(); best.len()];
    // Runs go in batches, which bounds the orders that wait to be written.
    let batch = rayon::current_num_threads() * if keeps_orders { 1 } else { 16 };
    for runs in (0..runs).collect::<Vec<_>>().chunks(batch) {
        for (run, records) in runs.par_iter().copied().map(replay_run).collect::<Vec<_>>() {
            for (variant, (own, entries)) in history.variants().zip(records) {
                sums[variant.index()].push(own);
                if let Some(orders) = &mut orders {
                    orders(cell, run, variant, &entries)?;
                }
            }
        }
    }
    Ok(history.variants().zip(sums).map(|(variant, runs)| cell.scores(variant, &runs)).collect())
}
