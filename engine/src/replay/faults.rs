//! Orders of one suite, scored against a matrix of the tests that reveal each fault.

use std::sync::Arc;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Cell, Error, Plan, check_budgets};
use crate::history::{Builder, DEFAULT_VARIANT, History, Snapshot, TestResult, Verdict};
use crate::matrix::Coverage;
use crate::prioritize::{CoverageUse, Policy, Timeline, Turn};
use crate::progress::Progress;
use crate::score::{BuildScore, Execution, Filter};
use crate::stats::Summary;

/// A line of `replay --faults --json`, as mean and deviation over runs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FaultScores {
    /// The coverage's path.
    pub dataset: String,
    pub policy: String,
    pub budget: String,
    pub runs: u64,
    pub seed: u64,
    pub tests: usize,
    pub faults: usize,
    /// With no budget, this is APFD. A fault counts at the first test that reveals it.
    pub napfd: Option<Summary>,
    /// The share of the faults that are revealed.
    pub recall: Option<Summary>,
    /// Rank of the first test that reveals one, over runs where one does.
    pub rftc: Option<Summary>,
    pub prioritize_seconds: Option<Summary>,
}

/// An order of the coverage's tests, by their places there.
#[derive(Default)]
struct Played {
    order: Vec<usize>,
    seconds: f64,
}

/// `faults` has, for each, the places of the tests that reveal it.
pub fn replay_faults(
    dataset: &str,
    coverage: &Arc<Coverage>,
    faults: &[Vec<usize>],
    plan: &Plan,
    progress: &dyn Progress,
) -> Result<Vec<FaultScores>, Error> {
    let is_listed = |policy: &Policy| *policy == Policy::original();
    let needs_history = |policy: &&Policy| {
        policy.coverage_use() != CoverageUse::Basis
            && !is_listed(policy)
            && policy.to_string() != "random"
    };
    if let Some(policy) = plan.policies.iter().find(needs_history) {
        return Err(Error::NeedsHistory(policy.to_string()));
    }
    let history = &one_build(coverage);
    let tests = coverage.tests().len();
    check_budgets(dataset, history, &plan.allowances)?;
    // A history numbers its tests by name.
    let mut places: Vec<_> = (0..tests).collect();
    places.sort_unstable_by_key(|&place| &coverage.tests()[place]);
    let timeline = &Timeline::new(history, Filter::All);
    let allowance = &Default::default();
    progress.begin("Replaying", plan.policies.len() * plan.runs as usize);

    let mut lines = Vec::new();
    for policy in &plan.policies {
        let cell = Cell { dataset, timeline, policy, allowance, strategy: None, seed: plan.seed };
        let keep = |played: &mut Played, turn: &Turn<'_>| {
            played.order = turn.order.iter().map(|&at| places[at]).collect();
            played.seconds = turn.took.whole().as_secs_f64();
            if is_listed(policy) {
                played.order.sort_unstable();
            }
            progress.step();
        };
        let runs: Vec<Played> =
            (0..plan.runs).into_par_iter().flat_map_iter(|run| cell.play(run, keep)).collect();
        for allowance in &plan.allowances {
            let ran = allowance.admit(std::iter::repeat_n(0.0, tests));
            let scores: Vec<_> =
                runs.iter().filter_map(|run| score(&run.order, &ran, faults)).collect();
            lines.push(FaultScores {
                dataset: dataset.to_owned(),
                policy: policy.to_string(),
                budget: allowance.budget.to_string(),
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
    let mut builder = Builder::default();
    let build = builder.build("1").0;
    let variant = builder.variant(DEFAULT_VARIANT);
    for name in coverage.tests() {
        let result = TestResult::new(builder.test(name).0, Verdict::Passed);
        builder.job(build, variant).add(result, None);
    }
    let mut history = builder.finish().expect("one build is in order");
    history.assume_coverage(&Snapshot::held(String::new(), Arc::clone(coverage)));
    history
}

/// With the share of the faults that are revealed.
fn score(order: &[usize], ran: &[bool], faults: &[Vec<usize>]) -> Option<(BuildScore, f64)> {
    let mut steps = vec![0; order.len()];
    order.iter().enumerate().for_each(|(step, &test)| steps[test] = step);
    let mut executions: Vec<_> =
        ran.iter().map(|&ran| Execution { faults: 0, seconds: 0.0, ran }).collect();
    let firsts = faults.iter().filter_map(|tests| tests.iter().map(|&test| steps[test]).min());
    firsts.clone().for_each(|step| executions[step].faults += 1);
    let recall = firsts.filter(|&step| ran[step]).count() as f64 / faults.len() as f64;
    Some((BuildScore::of(executions.into_iter())?, recall))
}
