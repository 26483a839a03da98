//! The titles, number formats and significance marks that every form of a study's report shares.

use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::score::{Filter, Metric, TestBudget};
use failfirst_engine::stats::{Interval, Magnitude, Significance};
use serde::Serialize;

use crate::study::compare::{
    Comparison, Design, ENOUGH_HISTORIES, PolicyRank, PolicyScore, VersusBest,
};

/// The fewest failing builds that policies can be judged by. With fewer, a report adds a caution.
pub(super) const ENOUGH_FAILING_BUILDS: usize = 20;

/// A policy's score by one metric, or its mean rank, formatted for a table.
#[derive(Clone, Serialize)]
pub(super) struct ScoreText {
    pub(super) mean: String,
    pub(super) sd: Option<String>,
    pub(super) over_runs: Option<String>,
    pub(super) over_builds: Option<String>,
    pub(super) versus_best: VersusBest,
    /// The symbol that shows how the policy compares with the best.
    pub(super) mark: &'static str,
    /// The effect size, from negligible to large, of the gap between this policy's scores and the
    /// best policy's over repeated replays.
    pub(super) effect: Option<Magnitude>,
}

/// Returns a metric's title, and a phrase that says what it measures.
pub(super) fn describe_metric(metric: Metric) -> (&'static str, &'static str) {
    match metric {
        Metric::Napfd => ("NAPFD", "how early faults come, counting tests; 1 is earliest"),
        Metric::NapfdAllBuilds => {
            ("NAPFD, all builds", "NAPFD with each passing build counted as 1, which inflates it")
        }
        Metric::Apfdc => ("APFDc", "how early failures come in the time of a job; 1 is earliest"),
        Metric::Rftc => ("RFTC", "the rank of the first failure, where one is found; 1 is best"),
        Metric::Ntr => ("NTR", "the share of time saved by stopping at the first failure"),
        Metric::Recall => ("Recall", "the share of a job's failing tests that ran"),
        Metric::MicroRecall => ("Pooled recall", "the share of all failing tests that ran"),
        Metric::AnyFound => ("Any found", "the share of failing jobs in which a failure is found"),
        Metric::Map => ("MAP", "the mean average precision of the failing tests"),
        Metric::Mrr => ("MRR", "the mean reciprocal rank of the first failure"),
        Metric::FSpreading => ("F-spreading", "how far apart the failures lie; 0 is together"),
        Metric::Rmse => ("RMSE", "the distance in NAPFD from the optimal order; 0 is none"),
        Metric::PrioritizeSeconds => ("Time (ms)", "the time per build to rank and learn"),
        Metric::RankSeconds => ("Prediction (ms)", "the time per build to rank"),
        Metric::LearnSeconds => ("Training (ms)", "the time per build to learn"),
    }
}

pub(super) fn metric_title(metric: Metric) -> &'static str {
    describe_metric(metric).0
}

/// Returns the strategy's label: `VTS` (each variant learned separately) or `WTS` (all together).
pub(super) fn strategy_name(strategy: Strategy) -> String {
    strategy.as_str().to_uppercase()
}

/// Formats a metric's value with the precision that suits it. Timings are in milliseconds.
pub(super) fn format_score(metric: Metric, value: f64) -> String {
    match metric {
        Metric::NapfdAllBuilds => format!("{value:.4}"),
        Metric::Rftc => format!("{value:.1}"),
        _ if metric.is_timing() => format!("{:.3}", value * 1000.0),
        _ => format!("{value:.3}"),
    }
}

/// Describes a filter and a budget, as in `no budget` or `budget 50%, scoring first-failures`.
pub(super) fn conditions(filter: Filter, budget: &TestBudget) -> String {
    let limit = format!("budget {}", budget.budget);
    let limit = if budget.is_limited() { limit } else { "no budget".to_owned() };
    if filter == Filter::All { limit } else { format!("{limit}, scoring {}", filter.as_str()) }
}

/// Formats a statistical test's p-value, as in `p = 0.042`.
pub(super) fn p_value(test: Option<Significance>) -> String {
    match test {
        Some(Significance { p: ..0.001, .. }) => "p < 0.001".to_owned(),
        Some(Significance { p, .. }) => format!("p = {p:.3}"),
        None => "undefined".to_owned(),
    }
}

/// Returns each symbol that can follow a score in a study's tables, such as `★` for the best
/// policy, with its meaning.
pub(super) fn legend(design: &Design) -> Vec<(&'static str, &'static str)> {
    let over_runs = "not distinguishable from the best over runs (Kruskal-Wallis, then Mann-Whitney with Bonferroni)";
    let over_builds = if design.has_enough_runs() {
        "distinguishable from the best over runs, but not over builds (paired bootstrap)"
    } else {
        "not distinguishable from the best over builds (paired bootstrap; there are too few runs to test)"
    };
    let mut legend = vec![(mark(VersusBest::Best), "the best")];
    let is_timing = design.metrics.iter().any(|metric| metric.is_timing());
    let tests_runs = design.has_enough_runs() || is_timing;
    legend.extend(tests_runs.then_some((mark(VersusBest::Tied), over_runs)));
    legend.push((mark(VersusBest::TiedOverBuilds), over_builds));
    if design.contenders().len() < design.policies.len() {
        let lacks_time_bound = design.metrics.iter().any(|metric| metric.uses_durations())
            && !design.policies.iter().any(Policy::bounds_time);
        let meaning = if lacks_time_bound {
            "an oracle, which sees the answers and does not compete (it is not the best possible by time: add optimal:objective=time for that)"
        } else {
            "an oracle, which sees the answers and does not compete"
        };
        legend.push((mark(VersusBest::Oracle), meaning));
    }
    legend
}

/// Returns the note that explains the marks in a table of mean ranks.
pub(super) fn rank_legend() -> String {
    format!(
        "Among mean ranks, = is not distinguishable from the best across histories (Friedman, then Conover with Bonferroni). \
         With under {ENOUGH_HISTORIES} histories, no policy is called worse."
    )
}

fn mark(versus_best: VersusBest) -> &'static str {
    match versus_best {
        VersusBest::Best => "★",
        VersusBest::Tied => "=",
        VersusBest::TiedOverBuilds => "≈",
        VersusBest::Worse => "",
        VersusBest::Oracle => "†",
    }
}

impl ScoreText {
    pub(super) fn of(metric: Metric, score: &PolicyScore) -> Self {
        let range = |Interval { low, high }| {
            format!("{} to {}", format_score(metric, low), format_score(metric, high))
        };
        let estimate = score.estimate;
        Self {
            // A single run has no interval, and no deviation worth showing.
            sd: estimate.over_runs.map(|_| format_score(metric, estimate.summary.sd)),
            over_runs: estimate.over_runs.map(range),
            over_builds: estimate.over_builds.map(range),
            effect: score.contrast.and_then(|contrast| Some(contrast.effect?.magnitude())),
            ..Self::plain(format_score(metric, estimate.summary.mean), score.versus_best)
        }
    }

    /// Formats a policy's score for a table. Returns `None` if the policy has no score, or is an
    /// oracle (which sees results in advance) that optimizes for another metric.
    pub(super) fn shown(design: &Design, comparison: &Comparison, policy: usize) -> Option<Self> {
        let score = comparison.scores[policy].as_ref()?;
        design.shows(policy, comparison.metric).then(|| Self::of(comparison.metric, score))
    }

    pub(super) fn of_rank(rank: &PolicyRank) -> Self {
        Self::plain(format!("{:.2}", rank.mean_rank), rank.versus_best)
    }

    fn plain(mean: String, versus_best: VersusBest) -> Self {
        let mark = mark(versus_best);
        Self { mean, sd: None, over_runs: None, over_builds: None, versus_best, mark, effect: None }
    }
}
