//! One cell of a replay's grid: one policy under one budget and strategy, on one history.

use rayon::prelude::*;
use serde::Serialize;

use crate::history::VariantId;
use crate::prioritize::{
    Agent, Policy, ReplayedJob, Scope, Seed, Settings, Strategy, Timeline, simulate,
};
use crate::score::{BuildScore, Filter, MetricSums, Metrics, Overflow, RunScores, TestBudget};
use crate::stats::Summary;

/// One policy under one budget and strategy, on one history. Use it to look at each job of a
/// replay.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// What the history is called in the results.
    pub dataset: &'a str,
    /// The history.
    pub timeline: &'a Timeline<'a>,
    /// The policy.
    pub policy: &'a Policy,
    /// The budget.
    pub budget: &'a TestBudget,
    /// VTS or WTS. It is `None` for a history of one variant.
    pub strategy: Option<Strategy>,
    /// The seed of the random numbers.
    pub seed: u64,
}

/// One policy's scores on one variant, as mean and standard deviation over runs. `replay --json`
/// prints one on each line.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Scores {
    /// What the history is called.
    pub dataset: String,
    /// The policy's name and options.
    pub policy: String,
    /// The budget, such as `50%`.
    pub budget: String,
    /// What happens when a test does not fit the budget. Null if durations play no part in it.
    pub overflow: Option<Overflow>,
    /// Which failures were scored.
    pub score: Filter,
    /// The first build that was scored, if earlier ones were a warm-up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score_from: Option<String>,
    /// The strategy. Null for a history of one variant.
    pub strategy: Option<Strategy>,
    /// The variant. Null for a history of one variant.
    pub variant: Option<String>,
    /// The number of runs.
    pub runs: u64,
    /// The seed.
    pub seed: u64,
    /// The number of builds that were scored.
    pub builds: usize,
    /// The number of scored builds with a failure.
    pub failing_builds: usize,
    /// The number of results whose duration was unknown, and so was estimated.
    pub estimated_durations: usize,
    /// Each metric's mean and standard deviation.
    #[serde(flatten)]
    pub metrics: Metrics<Summary>,
}

/// Adds one job's score to a running total, unless the scoring filter leaves its build out.
pub fn add_score(scores: &mut RunScores, job: &ReplayedJob<'_>) {
    if job.cycle.scored {
        let score = job.cycle.has_scored_faults().then(|| BuildScore::of(job.executions()));
        scores.add(score.flatten(), job.policy_time);
    }
}

impl Cell<'_> {
    /// Replays one run, counted from 0. Each variant starts with a default record, `add` adds each
    /// of its jobs to it, and the records are returned.
    pub fn replay<R: Default + Send>(
        &self,
        run: u64,
        add: impl Fn(&mut R, &ReplayedJob<'_>) + Sync,
    ) -> Vec<R> {
        self.simulate(self.policy, run, self.timeline.settings(self.budget, false), add)
    }

    /// Like [`Cell::replay`], but also computes each failing job's [`ReplayedJob::runner_order`].
    pub fn replay_with_runner_order<R: Default + Send>(
        &self,
        run: u64,
        add: impl Fn(&mut R, &ReplayedJob<'_>) + Sync,
    ) -> Vec<R> {
        let settings = self.timeline.settings(self.budget, false);
        self.simulate(self.policy, run, Settings { with_runner_order: true, ..settings }, add)
    }

    /// Returns the scores of `optimal` in each variant's failing builds. RMSE is measured from
    /// them.
    pub fn optimal_scores(&self) -> Vec<RunScores> {
        // A planned budget uses the durations that earlier builds showed, so it needs them all.
        let only_failing = !self.budget.is_planned();
        let settings = Settings { only_failing, ..self.timeline.settings(self.budget, false) };
        self.simulate(&Policy::optimal(), 0, settings, add_score)
    }

    fn simulate<R: Default + Send>(
        &self,
        policy: &Policy,
        run: u64,
        settings: Settings<'_>,
        add: impl Fn(&mut R, &ReplayedJob<'_>) + Sync,
    ) -> Vec<R> {
        let history = self.timeline.history();
        let run_agent = |scope: Scope| {
            let variants = scope.variants(history);
            let mut records: Vec<_> = variants.iter().map(|_| R::default()).collect();
            let agent = &mut Agent::new(policy, Seed { seed: self.seed, run });
            simulate(self.timeline, scope, agent, settings, &mut |job| {
                add(&mut records[variants.partition_point(|&other| other < job.variant)], job);
            });
            records
        };
        let scopes = self.strategy.unwrap_or(Strategy::Vts).scopes(history);
        scopes.into_par_iter().flat_map_iter(run_agent).collect()
    }

    /// Returns a variant's name, or `None` in a history of one variant.
    pub fn variant_name(&self, variant: VariantId) -> Option<&str> {
        self.strategy.map(|_| self.timeline.history().variant_name(variant))
    }

    /// Summarizes a variant's totals over the runs.
    pub fn scores(&self, variant: VariantId, runs: &[MetricSums]) -> Scores {
        let cycles = self.timeline.cycles(variant);
        let summary = |metric| Summary::of(runs.iter().filter_map(|run| run.value(metric)));
        Scores {
            dataset: self.dataset.to_owned(),
            policy: self.policy.to_string(),
            budget: self.budget.budget.to_string(),
            overflow: self.budget.overflow(),
            score: self.timeline.filter(),
            score_from: None,
            strategy: self.strategy,
            variant: self.variant_name(variant).map(str::to_owned),
            runs: runs.len() as u64,
            seed: self.seed,
            builds: cycles.iter().filter(|cycle| cycle.scored).count(),
            failing_builds: cycles.iter().filter(|cycle| cycle.has_scored_faults()).count(),
            estimated_durations: cycles.iter().map(|cycle| cycle.estimated_durations()).sum(),
            metrics: Metrics::from_fn(summary),
        }
    }
}
