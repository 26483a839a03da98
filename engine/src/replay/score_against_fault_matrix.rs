//! Scores orders of one test suite against a fault matrix, which lists the tests that reveal each
//! fault.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::{Cell, Error, Plan, check_budgets};
use crate::coverage_matrix::Coverage;
use crate::history::{DEFAULT_VARIANT, History, HistoryBuilder, LazyCoverage, Verdict};
use crate::prioritize::{CoverageUse, Policy, ReplayedJob, Timeline};
use crate::progress::Progress;
use crate::score::{BuildScore, Execution, Filter};
use crate::stats::Summary;

/// One policy's scores against a fault matrix (the tests that reveal each known fault), as mean and
/// standard deviation over repeated runs. `replay --faults --json` prints one on each line.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct FaultScores {
    /// The path of the coverage whose tests were ordered.
    pub dataset: String,
    /// The policy's name and options.
    pub policy: String,
    /// The budget, such as `200tests`.
    pub budget: String,
    /// The number of times that the policy ordered the tests, each time with other random numbers.
    pub runs: u64,
    /// The seed of the random numbers.
    pub seed: u64,
    /// The number of tests.
    pub tests: usize,
    /// The number of faults.
    pub faults: usize,
    /// The normalized average percentage of faults detected, which with no budget is APFD. A fault
    /// counts at the first test that reveals it.
    pub napfd: Option<Summary>,
    /// The share of the faults that are revealed by the tests that fit the budget.
    pub recall: Option<Summary>,
    /// The rank of the first test that reveals a fault, over the runs in which one does.
    pub rftc: Option<Summary>,
    /// The time that the policy took to order the tests.
    pub prioritize_seconds: Option<Summary>,
}

/// One run's order, as indexes into the coverage's tests, and the time that it took to compute.
#[derive(Default)]
struct RunOrder {
    order: Vec<usize>,
    seconds: f64,
}

/// Orders the coverage's tests by each policy, and scores the orders against known faults. Each
/// fault is the list of the indexes of the tests that reveal it.
pub fn replay_faults(
    dataset: &str,
    coverage: &Arc<Coverage>,
    faults: &[Vec<usize>],
    plan: &Plan,
    progress: &dyn Progress,
) -> Result<Vec<FaultScores>, Error> {
    plan.check_runs()?;
    let keeps_input_order = |policy: &Policy| *policy == Policy::original();
    let needs_history = |policy: &&Policy| {
        policy.coverage_use() != CoverageUse::Required
            && !keeps_input_order(policy)
            && policy.to_string() != "random"
    };
    if let Some(policy) = plan.policies.iter().find(needs_history) {
        return Err(Error::NeedsHistory(policy.to_string()));
    }
    let history = &one_build(coverage);
    let tests = coverage.tests().len();
    check_budgets(dataset, history, &plan.budgets)?;
    // A history numbers its tests by name.
    let mut indexes: Vec<_> = (0..tests).collect();
    indexes.sort_unstable_by_key(|&index| &coverage.tests()[index]);
    let timeline = &Timeline::new(history, Filter::All);
    let budget = &Default::default();
    progress.begin("Replaying", plan.policies.len() * plan.runs as usize);

    let mut lines = Vec::new();
    for policy in &plan.policies {
        let cell = Cell { dataset, timeline, policy, budget, strategy: None, seed: plan.seed };
        let keep = |run_order: &mut RunOrder, job: &ReplayedJob<'_>| {
            run_order.order = job.order.iter().map(|&at| indexes[at]).collect();
            run_order.seconds = job.policy_time.total().as_secs_f64();
            if keeps_input_order(policy) {
                run_order.order.sort_unstable();
            }
            progress.step();
        };
        let runs: Vec<RunOrder> =
            (0..plan.runs).into_par_iter().flat_map_iter(|run| cell.replay(run, keep)).collect();
        for budget in &plan.budgets {
            let ran = budget.admit(std::iter::repeat_n(0.0, tests));
            let scores: Vec<_> =
                runs.iter().filter_map(|run| score(&run.order, &ran, faults)).collect();
            lines.push(FaultScores {
                dataset: dataset.to_owned(),
                policy: policy.to_string(),
                budget: budget.budget.to_string(),
                runs: plan.runs,
                seed: plan.seed,
                tests,
                faults: faults.len(),
                napfd: Summary::of(scores.iter().map(|(score, _)| score.napfd)),
                recall: Summary::of(scores.iter().map(|&(_, recall)| recall)),
                rftc: Summary::of(scores.iter().filter_map(|(score, _)| score.first_rank)),
                prioritize_seconds: Summary::of(runs.iter().map(|run| run.seconds)),
            });
        }
    }
    Ok(lines)
}

fn one_build(coverage: &Arc<Coverage>) -> History {
    let mut builder = HistoryBuilder::default();
    for name in coverage.tests() {
        builder.add("1", DEFAULT_VARIANT, name, Verdict::Passed, None);
    }
    let mut history = builder.finish().expect("one build is in order");
    history.apply_coverage(&LazyCoverage::loaded(String::new(), Arc::clone(coverage)));
    history
}

/// Scores one test order against the known faults. Also returns the share of the faults that the
/// tests which ran reveal.
fn score(order: &[usize], ran: &[bool], faults: &[Vec<usize>]) -> Option<(BuildScore, f64)> {
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, &test)| ranks[test] = rank);
    let mut executions: Vec<_> =
        ran.iter().map(|&ran| Execution { faults: 0, seconds: 0.0, ran }).collect();
    let firsts = faults.iter().filter_map(|tests| tests.iter().map(|&test| ranks[test]).min());
    firsts.clone().for_each(|rank| executions[rank].faults += 1);
    let recall = firsts.filter(|&rank| ran[rank]).count() as f64 / faults.len() as f64;
    Some((BuildScore::of(executions.into_iter())?, recall))
}
