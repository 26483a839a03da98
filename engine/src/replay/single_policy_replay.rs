//! Replays one combination of policy, budget and strategy on one history. A full replay is a grid
//! of such combinations (cells).

use rayon::prelude::*;
use serde::Serialize;

use crate::history::VariantId;
use crate::prioritize::{
    Agent, Policy, ReplayedJob, Scope, Seed, Settings, Strategy, Timeline, simulate,
};
use crate::score::{BuildScore, Filter, MetricSums, Metrics, Overflow, RunScores, TestBudget};
use crate::stats::Summary;

/// One combination to replay: a policy under one budget and strategy, on one history. Use it to
/// look at each job of a replay.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// The name of the CI history, as shown in the results.
    pub dataset: &'a str,
    /// The CI history, prepared for replay.
    pub timeline: &'a Timeline<'a>,
    /// The policy that orders the tests.
    pub policy: &'a Policy,
    /// The limit on how much of each job's order runs.
    pub budget: &'a TestBudget,
    /// Whether each variant has its own instance of the policy, or all share one. It is `None` for
    /// a history of one variant.
    pub strategy: Option<Strategy>,
    /// The seed of the random numbers.
    pub seed: u64,
}

/// One policy's scores on one variant (CI configuration), as mean and standard deviation over
/// repeated replays. `replay --json` prints one on each line.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Scores {
    /// The name of the CI history that was replayed.
    pub dataset: String,
    /// The policy's name and options.
    pub policy: String,
    /// The budget, such as `50%`.
    pub budget: String,
    /// What happens when a test does not fit the budget. Null if the budget is unlimited or is a
    /// number of tests.
    pub overflow: Option<Overflow>,
    /// Which failures were scored.
    pub score: Filter,
    /// The first build that was scored, if earlier ones were a warm-up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score_from: Option<String>,
    /// Whether each variant had its own instance of the policy (`vts`), or all shared one (`wts`).
    /// Null for a history of one variant.
    pub strategy: Option<Strategy>,
    /// The name of the variant (CI configuration) that was scored. Null for a history of one
    /// variant.
    pub variant: Option<String>,
    /// The number of times that the history was replayed, each time with other random numbers.
    pub runs: u64,
    /// The seed of the random numbers.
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

/// Scores a replayed job's order and adds it to `scores`, unless its build is not scored, as in a
/// warm-up.
pub fn add_score(scores: &mut RunScores, job: &ReplayedJob<'_>) {
    if job.cycle.scored {
        let score = job.cycle.has_scored_faults().then(|| BuildScore::of(job.executions()));
        scores.add(score.flatten(), job.policy_time);
    }
}

impl Cell<'_> {
    /// Replays the history once, and returns an accumulator `R` for each variant. Each starts as
    /// the default, and `add` adds each of the variant's jobs to it. `run` numbers the repetition
    /// from 0, and chooses its random numbers.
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

    /// Returns, for each variant, the scores in its failing builds of the `optimal` policy, which
    /// sees the results in advance. The RMSE metric is a policy's gap from these.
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

    /// Returns a variant's scores: each metric's mean and standard deviation over `runs`, which has
    /// the sums from each repetition of the replay.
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
