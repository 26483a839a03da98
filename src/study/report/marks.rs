//! How a study's metrics, terms and scores are worded and marked, alike in every format.

use failfirst_engine::prioritize::Policy;
use failfirst_engine::score::{Allowance, Filter, Metric};
use failfirst_engine::stats::{Interval, Magnitude, Significance};
use serde::Serialize;

use crate::study::compare::{Comparison, Design, ENOUGH_HISTORIES, Entry, Place, Standing};

/// A policy's result by one metric, ready to print.
#[derive(Serialize)]
pub(super) struct Score {
    pub(super) mean: String,
    pub(super) sd: Option<String>,
    pub(super) over_runs: Option<String>,
    pub(super) over_builds: Option<String>,
    pub(super) standing: Standing,
    pub(super) mark: &'static str,
    pub(super) effect: Option<Magnitude>,
}

/// Its title, and what it measures.
pub(super) fn about(metric: Metric) -> (&'static str, &'static str) {
    match metric {
        Metric::Napfd => ("NAPFD", "how early faults come, counting tests; 1 is earliest"),
        Metric::NapfdAllBuilds => {
            ("NAPFD, all builds", "NAPFD with each passing build counting 1, which flatters")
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
        Metric::PrioritizeSeconds => ("Time (ms)", "the time to rank and learn, a build"),
        Metric::RankSeconds => ("Prediction (ms)", "the time to rank, a build"),
        Metric::LearnSeconds => ("Training (ms)", "the time to learn, a build"),
    }
}

pub(super) fn figure(metric: Metric, value: f64) -> String {
    match metric {
        Metric::NapfdAllBuilds => format!("{value:.4}"),
        Metric::Rftc => format!("{value:.1}"),
        _ if metric.is_timing() => format!("{:.3}", value * 1000.0),
        _ => format!("{value:.3}"),
    }
}

/// `no budget`, `budget 50%, first failures only`.
pub(super) fn terms(filter: Filter, allowance: &Allowance) -> String {
    let budget = match allowance.is_limited() {
        true => format!("budget {}", allowance.budget),
        false => "no budget".to_owned(),
    };
    if filter == Filter::All { budget } else { format!("{budget}, scoring {}", filter.as_str()) }
}

pub(super) fn p_value(test: Option<Significance>) -> String {
    match test {
        Some(Significance { p: ..0.001, .. }) => "p < 0.001".to_owned(),
        Some(Significance { p, .. }) => format!("p = {p:.3}"),
        None => "undefined".to_owned(),
    }
}

/// Each mark that the design's tables can hold, and its meaning.
pub(super) fn legend(design: &Design) -> Vec<(&'static str, &'static str)> {
    let over_runs = (
        mark(Standing::Tied),
        "not distinguishable from the best over runs (Kruskal-Wallis, then Mann-Whitney with Bonferroni)",
    );
    let over_builds = match design.has_enough_runs() {
        true => "distinguishable from the best over runs, but not over builds (paired bootstrap)",
        false => {
            "not distinguishable from the best over builds (paired bootstrap; there are too few runs to test)"
        }
    };
    let mut legend = vec![(mark(Standing::Best), "the best")];
    let is_timing = design.metrics.iter().any(|metric| metric.is_timing());
    legend.extend((design.has_enough_runs() || is_timing).then_some(over_runs));
    legend.push((mark(Standing::TiedOverBuilds), over_builds));
    if design.contenders().len() < design.policies.len() {
        let lacks_time_bound = design.metrics.iter().any(|metric| metric.is_by_time())
            && !design.policies.iter().any(Policy::bounds_time);
        let meaning = match lacks_time_bound {
            true => {
                "an oracle, which sees the answers and does not compete (it is no bound by time: add optimal:objective=time for that)"
            }
            false => "an oracle, which sees the answers and does not compete",
        };
        legend.push((mark(Standing::Oracle), meaning));
    }
    legend
}

pub(super) fn rank_legend() -> String {
    format!(
        "Among mean ranks, = is not distinguishable from the best across histories (Friedman, then Conover with Bonferroni). \
         With under {ENOUGH_HISTORIES} histories, no policy is called worse."
    )
}

fn mark(standing: Standing) -> &'static str {
    match standing {
        Standing::Best => "★",
        Standing::Tied => "=",
        Standing::TiedOverBuilds => "≈",
        Standing::Worse => "",
        Standing::Oracle => "†",
    }
}

impl Score {
    pub(super) fn of(metric: Metric, entry: &Entry) -> Self {
        let range =
            |Interval { low, high }| format!("{} to {}", figure(metric, low), figure(metric, high));
        let estimate = entry.estimate;
        Self {
            // One run has neither a deviation nor an interval.
            sd: estimate.over_runs.map(|_| figure(metric, estimate.summary.sd)),
            over_runs: estimate.over_runs.map(range),
            over_builds: estimate.over_builds.map(range),
            effect: entry.contrast.and_then(|contrast| Some(contrast.effect?.magnitude())),
            ..Self::plain(figure(metric, estimate.summary.mean), entry.standing)
        }
    }

    /// A policy's cell in a table. None if it has no value, or is an oracle of another metric.
    pub(super) fn shown(design: &Design, comparison: &Comparison, place: usize) -> Option<Self> {
        let entry = comparison.entries[place].as_ref()?;
        design.shows(place, comparison.metric).then(|| Self::of(comparison.metric, entry))
    }

    pub(super) fn of_rank(place: &Place) -> Self {
        Self::plain(format!("{:.2}", place.mean_rank), place.standing)
    }

    fn plain(mean: String, standing: Standing) -> Self {
        let mark = mark(standing);
        Self { mean, sd: None, over_runs: None, over_builds: None, standing, mark, effect: None }
    }
}
