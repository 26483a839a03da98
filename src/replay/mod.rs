//! A policy played over a history, and scored.

mod orders;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub use orders::{ORDER_FIELDS, OrdersFile};

use crate::files::FileError;
use crate::history::{History, Job, VariantId};
use crate::prioritize::{Policy, Scope, Seed, Strategy, Timeline, Turn, play};
use crate::progress::Progress;
use crate::score::{Allowance, BuildScore, Filter, Metrics, Overflow, Tally};
use crate::stats::Summary;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(
        "{dataset} has no durations to spend a budget of {budget} on; give a count, such as 50tests"
    )]
    NoDurations { dataset: String, budget: String },
}

/// What to replay: every policy under every allowance.
#[derive(Clone)]
pub struct Plan {
    pub policies: Vec<Policy>,
    pub allowances: Vec<Allowance>,
    /// With none, a history of several variants is replayed under both.
    pub strategy: Option<Strategy>,
    pub filter: Filter,
    pub runs: u64,
    pub seed: u64,
}

/// A line of `replay --json`: one policy's scores on one variant, as mean and deviation over runs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Scores {
    pub dataset: String,
    pub policy: String,
    pub budget: String,
    /// Null if durations play no part in the budget.
    pub overflow: Option<Overflow>,
    pub score: Filter,
    /// Null for a history of one variant.
    pub strategy: Option<Strategy>,
    /// Null for a history of one variant.
    pub variant: Option<String>,
    pub runs: u64,
    pub seed: u64,
    /// The builds that were scored.
    pub builds: usize,
    pub failing_builds: usize,
    /// Results whose unknown duration was estimated.
    pub estimated_durations: usize,
    #[serde(flatten)]
    pub metrics: Metrics<Summary>,
}

/// One policy, allowance and strategy of a plan, on one dataset.
struct Cell<'a> {
    dataset: &'a str,
    timeline: &'a Timeline<'a>,
    plan: &'a Plan,
    policy: &'a Policy,
    allowance: &'a Allowance,
    strategy: Strategy,
}

/// What one agent did for one variant in one run.
#[derive(Default)]
struct Record {
    tally: Tally,
    steps: Vec<orders::Step>,
}

/// Replays a plan. `dataset` is what the history is called in the results.
pub fn replay(
    dataset: &str,
    history: &History,
    plan: &Plan,
    mut orders: Option<&mut OrdersFile>,
    progress: &dyn Progress,
) -> Result<Vec<Scores>, Error> {
    let mut results = history.jobs().iter().flat_map(Job::candidates);
    if let Some(timed) = plan.allowances.iter().find(|allowance| allowance.overflow().is_some())
        && results.all(|result| result.seconds().is_none())
    {
        return Err(Error::NoDurations {
            dataset: dataset.to_owned(),
            budget: timed.budget.to_string(),
        });
    }
    let strategies = match plan.strategy {
        _ if history.variants().len() <= 1 => vec![Strategy::Vts],
        Some(strategy) => vec![strategy],
        None => Strategy::BOTH.to_vec(),
    };
    let agents: usize = strategies.iter().map(|strategy| strategy.scopes(history).len()).sum();
    progress.begin(
        "Replaying",
        agents * plan.allowances.len() * plan.policies.len() * plan.runs as usize,
    );

    let (timeline, optimal) = (&Timeline::new(history, plan.filter), &Policy::optimal());
    let mut scores = Vec::new();
    for allowance in &plan.allowances {
        for &strategy in &strategies {
            let oracle = Cell { dataset, timeline, plan, policy: optimal, allowance, strategy };
            let best = oracle.play(0..1, false, &()).swap_remove(0);
            for policy in &plan.policies {
                scores.extend(Cell { policy, ..oracle }.score(
                    &best,
                    orders.as_deref_mut(),
                    progress,
                )?);
            }
        }
    }
    Ok(scores)
}

impl Cell<'_> {
    fn score(
        &self,
        best: &[Record],
        mut orders: Option<&mut OrdersFile>,
        progress: &dyn Progress,
    ) -> Result<Vec<Scores>, FileError> {
        let mut metrics = vec![Vec::new(); best.len()];
        // Runs go in batches, which bounds the orders that wait to be written.
        let batch = rayon::current_num_threads() as u64 * if orders.is_some() { 1 } else { 16 };
        for first in (0..self.plan.runs).step_by(batch as usize) {
            let runs = first..self.plan.runs.min(first + batch);
            for (run, records) in runs.clone().zip(self.play(runs, orders.is_some(), progress)) {
                for (variant, record) in self.timeline.history().variants().zip(records) {
                    metrics[variant.index()]
                        .push(record.tally.metrics(&best[variant.index()].tally));
                    if let Some(orders) = &mut orders {
                        orders.write(self, run, variant, &record.steps)?;
                    }
                }
            }
        }
        let variants = self.timeline.history().variants().zip(best).zip(metrics);
        Ok(variants
            .map(|((variant, best), runs)| self.summarize(variant, &best.tally, &runs))
            .collect())
    }

    /// For each run, each variant's record.
    fn play(
        &self,
        runs: std::ops::Range<u64>,
        keep_steps: bool,
        progress: &dyn Progress,
    ) -> Vec<Vec<Record>> {
        let history = self.timeline.history();
        let play_agent = |run: u64, scope: Scope| {
            let variants = scope.variants(history);
            let mut records: Vec<Record> = variants.iter().map(|_| Record::default()).collect();
            let seed = Seed { seed: self.plan.seed, run };
            play(self.timeline, scope, self.policy, seed, self.allowance, |turn| {
                records[variants.partition_point(|&variant| variant < turn.variant)]
                    .add(turn, keep_steps);
            });
            progress.step();
            records
        };
        let scopes = self.strategy.scopes(history);
        let play_run =
            |run: u64| scopes.par_iter().flat_map_iter(|&scope| play_agent(run, scope)).collect();
        runs.into_par_iter().map(play_run).collect()
    }

    /// The strategy and the variant's name, which a history of one variant does without.
    fn labels(&self, variant: VariantId) -> Option<(Strategy, &str)> {
        let history = self.timeline.history();
        (history.variants().len() > 1).then(|| (self.strategy, history.variant_name(variant)))
    }

    fn summarize(&self, variant: VariantId, best: &Tally, runs: &[Metrics<f64>]) -> Scores {
        let answers = self.timeline.cycles(variant).iter().flat_map(|cycle| &cycle.answers);
        Scores {
            dataset: self.dataset.to_owned(),
            policy: self.policy.to_string(),
            budget: self.allowance.budget.to_string(),
            overflow: self.allowance.overflow(),
            score: self.plan.filter,
            strategy: self.labels(variant).map(|(strategy, _)| strategy),
            variant: self.labels(variant).map(|(_, name)| name.to_owned()),
            runs: self.plan.runs,
            seed: self.plan.seed,
            builds: best.builds,
            failing_builds: best.failing.len(),
            estimated_durations: answers
                .filter(|answer| answer.measured_seconds().is_none())
                .count(),
            metrics: Metrics::across(runs, Summary::of),
        }
    }
}

impl Record {
    fn add(&mut self, turn: &Turn<'_>, keep_steps: bool) {
        let Turn { cycle, order, ran, took, .. } = *turn;
        let steps = order.iter().copied().zip(ran.iter().copied());
        if keep_steps {
            let step = |(place, ran): (usize, bool)| orders::Step {
                build: cycle.build,
                test: cycle.tests[place],
                ran,
            };
            self.steps.extend(steps.clone().map(step));
        }
        if cycle.scored {
            let executions = steps.map(|(place, ran)| cycle.answers[place].execution(ran));
            self.tally.add(BuildScore::of(executions), took.as_secs_f64());
        }
    }
}
