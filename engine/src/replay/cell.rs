//! One policy, allowance and strategy on one history: how a run is played, and its runs' scores.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::history::VariantId;
use crate::prioritize::{
    Policy, Scope, Seed, Strategy, Timeline, Turn, play, play_best, play_for_runner,
};
use crate::score::{Allowance, BuildScore, Filter, Metrics, Overflow, Sums, Tally};
use crate::stats::Summary;

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// What the history is called in the results.
    pub dataset: &'a str,
    pub timeline: &'a Timeline<'a>,
    pub policy: &'a Policy,
    pub allowance: &'a Allowance,
    /// None for a history of one variant.
    pub strategy: Option<Strategy>,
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
    /// Only with `--score-from`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score_from: Option<String>,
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

/// Scores a turn, unless the filter leaves its build out.
pub fn tally(tally: &mut Tally, turn: &Turn<'_>) {
    if turn.cycle.scored {
        let score = turn.cycle.has_scored_faults().then(|| BuildScore::of(turn.executions()));
        tally.add(score.flatten(), turn.took);
    }
}

impl Cell<'_> {
    /// Plays one run, from 0. Gives each variant's record, to which `add` has added its turns.
    pub fn play<R: Default + Send>(
        &self,
        run: u64,
        add: impl Fn(&mut R, &Turn<'_>) + Sync,
    ) -> Vec<R> {
        let seed = Seed { seed: self.seed, run };
        self.gather(add, |scope, show| {
            play(self.timeline, scope, self.policy, seed, self.allowance, show);
        })
    }

    /// Plays as [`Cell::play`] does. A failing job's turn also has the order that its runner could follow.
    pub fn play_for_runner<R: Default + Send>(
        &self,
        run: u64,
        add: impl Fn(&mut R, &Turn<'_>) + Sync,
    ) -> Vec<R> {
        let seed = Seed { seed: self.seed, run };
        self.gather(add, |scope, show| {
            play_for_runner(self.timeline, scope, self.policy, seed, self.allowance, show);
        })
    }

    /// What `optimal` scores on the same terms, in each variant's failing builds.
    pub fn bounds(&self) -> Vec<Tally> {
        self.gather(tally, |scope, show| play_best(self.timeline, scope, self.allowance, show))
    }

    fn gather<R: Default + Send>(
        &self,
        add: impl Fn(&mut R, &Turn<'_>) + Sync,
        play: impl Fn(Scope, &mut dyn FnMut(&Turn<'_>)) + Sync,
    ) -> Vec<R> {
        let history = self.timeline.history();
        let play_agent = |scope: Scope| {
            let variants = scope.variants(history);
            let mut records: Vec<_> = variants.iter().map(|_| R::default()).collect();
            play(scope, &mut |turn| {
                add(&mut records[variants.partition_point(|&other| other < turn.variant)], turn);
            });
            records
        };
        let scopes = self.strategy.unwrap_or(Strategy::Vts).scopes(history);
        scopes.into_par_iter().flat_map_iter(play_agent).collect()
    }

    /// None in a history of one variant.
    pub fn variant_name(&self, variant: VariantId) -> Option<&str> {
        self.strategy.map(|_| self.timeline.history().variant_name(variant))
    }

    /// Takes the variant's sums in each run.
    pub fn scores(&self, variant: VariantId, runs: &[Sums]) -> Scores {
        let cycles = self.timeline.cycles(variant);
        Scores {
            dataset: self.dataset.to_owned(),
            policy: self.policy.to_string(),
            budget: self.allowance.budget.to_string(),
            overflow: self.allowance.overflow(),
            score: self.timeline.filter(),
            score_from: None,
            strategy: self.strategy,
            variant: self.variant_name(variant).map(str::to_owned),
            runs: runs.len() as u64,
            seed: self.seed,
            builds: cycles.iter().filter(|cycle| cycle.scored).count(),
            failing_builds: cycles.iter().filter(|cycle| cycle.has_scored_faults()).count(),
            estimated_durations: cycles.iter().map(|cycle| cycle.estimated()).sum(),
            metrics: Metrics::from_fn(|metric| {
                Summary::of(runs.iter().filter_map(|run| run.value(metric)))
            }),
        }
    }
}
