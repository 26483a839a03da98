//! Policies side by side, by one metric.
//!
//! Runs differ only in their luck, so a test over runs says nothing of other builds. A policy is
//! worse than the best only if it is so over runs and over builds.

use failfirst_engine::score::Metric;
use failfirst_engine::stats::{
    ALPHA, Effect, Interval, KruskalWallis, Significance, Summary, mann_whitney, mean_interval,
    pairs,
};
use serde::Serialize;

use super::{Design, Outcome, Panel, Slice};

/// Sums taken in another order can differ by this much, which is no difference.
const ROUNDING: f64 = 1e-12;

pub struct Comparison {
    pub metric: Metric,
    /// For each policy that has a value.
    pub entries: Vec<Option<Entry>>,
    /// Of policies with equal means, the first.
    pub best: Option<usize>,
    /// Over the runs of all but the oracles.
    pub kruskal_wallis: Option<Significance>,
}

pub struct Entry {
    pub estimate: Estimate,
    pub standing: Standing,
    /// The best policy against this one. None for itself and for an oracle.
    pub contrast: Option<Contrast>,
}

#[derive(Clone, Copy)]
pub struct Estimate {
    /// Over runs.
    pub summary: Summary,
    pub over_runs: Option<Interval>,
    pub over_builds: Option<Interval>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// Alone, or with others of the same mean.
    Best,
    /// It cannot be told from the best over runs or, in a ranking, across histories.
    Tied,
    /// Other builds might have favoured it.
    TiedOverBuilds,
    Worse,
    Oracle,
}

/// How much better one outcome is than another.
#[derive(Clone, Copy)]
pub struct Contrast {
    /// The chance that a run of the first is the better. None with one run.
    pub effect: Option<Effect>,
    /// Mann-Whitney, adjusted for all pairs.
    pub over_runs: Option<Significance>,
    /// Of the first's lead, adjusted for all of its rivals.
    pub over_builds: Option<Interval>,
}

/// An outcome's values by one metric, negated if less is better.
struct Evidence {
    runs: Vec<f64>,
    resampled: Vec<Option<f64>>,
}

/// A metric in each run, as the tests take it.
pub(super) fn sample(outcome: &Outcome, metric: Metric) -> Vec<f64> {
    outcome.values(metric).into_iter().map(rounded).collect()
}

pub(super) fn rounded(value: f64) -> f64 {
    (value / ROUNDING).round() / ROUNDING.recip()
}

fn resample(slice: &Slice, outcome: &Outcome, metric: Metric) -> Vec<Option<f64>> {
    let stretches = outcome.stretches.iter().map(|sums| sums.get(metric));
    slice.resample(stretches, |sums| metric.value(sums))
}

impl Estimate {
    pub(super) fn of(slice: &Slice, outcome: &Outcome, metric: Metric) -> Option<Self> {
        Self::new(slice, &outcome.values(metric), &resample(slice, outcome, metric))
    }

    fn new(slice: &Slice, runs: &[f64], resampled: &[Option<f64>]) -> Option<Self> {
        Some(Self {
            summary: Summary::of(runs.iter().copied())?,
            over_runs: mean_interval(runs),
            over_builds: slice.interval(resampled.iter().copied(), ALPHA),
        })
    }
}

impl Evidence {
    /// With the estimate that the same resamples give.
    fn of(slice: &Slice, outcome: &Outcome, metric: Metric) -> Option<(Estimate, Self)> {
        let runs = outcome.values(metric);
        let resampled = resample(slice, outcome, metric);
        let estimate = Estimate::new(slice, &runs, &resampled)?;
        let merit = |value: f64| rounded(value * metric.direction());
        let resampled = resampled.into_iter().map(|value| value.map(merit)).collect();
        Some((estimate, Self { runs: runs.into_iter().map(merit).collect(), resampled }))
    }
}

impl Contrast {
    /// Of one policy under two strategies, with no adjustment.
    pub fn of_panels(one: &Panel, other: &Panel, policy: usize, metric: Metric) -> Option<Self> {
        let evidence = |panel: &Panel| Evidence::of(&one.slice, &panel.outcomes[policy], metric);
        Some(Self::new(&one.slice, &evidence(one)?.1, &evidence(other)?.1, 2))
    }

    /// Of two among so many.
    fn new(slice: &Slice, one: &Evidence, other: &Evidence, among: usize) -> Self {
        Self {
            effect: Effect::of(&one.runs, &other.runs).filter(|_| one.runs.len() > 1),
            over_runs: mann_whitney(&one.runs, &other.runs)
                .map(|test| test.bonferroni(pairs(among))),
            over_builds: slice.gap(&one.resampled, &other.resampled, ALPHA / (among - 1) as f64),
        }
    }

    /// Whether the first leads over builds, trails, or neither.
    pub fn lead_over_builds(&self) -> std::cmp::Ordering {
        let sides = self.over_builds.map(|gap| (gap.low > ROUNDING, gap.high < -ROUNDING));
        sides.map_or(std::cmp::Ordering::Equal, |(leads, trails)| leads.cmp(&trails))
    }
}

impl Comparison {
    pub(super) fn of(design: &Design, panel: &Panel, metric: Metric) -> Self {
        let all = panel.outcomes.iter().map(|outcome| Evidence::of(&panel.slice, outcome, metric));
        let all: Vec<_> = all.collect();
        let contenders = design.contenders().into_iter();
        let contenders: Vec<_> =
            contenders.filter_map(|at| Some((at, all[at].as_ref()?))).collect();
        let equals = best_of(contenders.iter().map(|&(place, (estimate, evidence))| {
            ((place, evidence), estimate.summary.mean * metric.direction())
        }));
        let best = equals.first().copied();
        let samples: Vec<_> = contenders.iter().map(|(_, (_, its))| its.runs.as_slice()).collect();
        let kruskal_wallis = KruskalWallis::of(&samples).test();

        let has_enough_runs = design.has_enough_runs();
        let is_timing = metric.is_timing();
        let standing = |contrast: &Contrast| {
            let tests = [kruskal_wallis, contrast.over_runs];
            let runs_differ =
                tests.iter().all(|test| test.is_some_and(Significance::is_significant));
            if !runs_differ && (has_enough_runs || is_timing) {
                Standing::Tied
            } else if is_timing || contrast.lead_over_builds().is_gt() {
                Standing::Worse
            } else {
                Standing::TiedOverBuilds
            }
        };
        let entry = |(place, found): (usize, &Option<(Estimate, Evidence)>)| {
            let (estimate, evidence) = found.as_ref()?;
            let (standing, contrast) = match best {
                Some((best, _)) if best == place => (Standing::Best, None),
                Some((_, leader)) if !design.policies[place].is_oracle() => {
                    let contrast = Contrast::new(&panel.slice, leader, evidence, contenders.len());
                    let is_equal = equals.iter().any(|&(equal, _)| equal == place);
                    (if is_equal { Standing::Best } else { standing(&contrast) }, Some(contrast))
                }
                _ => (Standing::Oracle, None),
            };
            Some(Entry { estimate: *estimate, standing, contrast })
        };
        let entries = all.iter().enumerate().map(entry).collect();
        Self { metric, entries, best: best.map(|(place, _)| place), kruskal_wallis }
    }

    pub fn mean(&self, policy: usize) -> Option<f64> {
        Some(self.entries[policy].as_ref()?.estimate.summary.mean)
    }
}

/// Those with the greatest merit, in order.
pub(super) fn best_of<T>(merits: impl Iterator<Item = (T, f64)>) -> Vec<T> {
    let merits: Vec<_> = merits.collect();
    let most = merits.iter().map(|&(_, merit)| merit).fold(f64::NEG_INFINITY, f64::max);
    merits
        .into_iter()
        .filter(|&(_, merit)| merit >= most - ROUNDING)
        .map(|(item, _)| item)
        .collect()
}
