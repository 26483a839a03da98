//! Compares policies by one metric, and tests whether each is significantly worse than the best.
//!
//! Runs (repeated replays of a history) differ only in their random draws, so a statistical test
//! over runs says nothing about how a policy would do on other builds. A policy is therefore called
//! worse than the best only if it is significantly so both over runs and over builds.

use std::cmp::Ordering;

use failfirst_engine::score::Metric;
use failfirst_engine::stats::{
    ALPHA, Effect, Interval, KruskalWallis, Significance, Summary, mann_whitney, mean_interval,
    pairs,
};
use serde::Serialize;

use super::Design;
use super::policy_results::PolicyResults;
use super::scored_jobs::JobSet;

/// Scores this close count as equal, since summing in another order can change one by as much.
const ROUNDING: f64 = 1e-12;

/// Every policy's score by one metric, on the same jobs and under the same conditions, and how each
/// compares with the best.
pub struct Comparison {
    pub metric: Metric,
    /// Each policy's score, or `None` where the metric is undefined for it.
    pub scores: Vec<Option<PolicyScore>>,
    /// The index of the policy with the best mean. If several tie, it is the first of them.
    pub best: Option<usize>,
    /// The Kruskal-Wallis test of whether the policies' scores over repeated replays differ at all.
    /// Oracles, which see results in advance, are left out.
    pub kruskal_wallis: Option<Significance>,
}

/// One policy's score in a [`Comparison`].
pub struct PolicyScore {
    pub estimate: Estimate,
    pub versus_best: VersusBest,
    /// The statistical tests of the best policy's lead over this one. `None` for the best itself,
    /// and for an oracle (a policy that sees results in advance).
    pub contrast: Option<Contrast>,
}

/// A policy's mean score, with two 95% confidence intervals: one over repeated replays (runs), and
/// one from resampling the builds.
#[derive(Clone, Copy)]
pub struct Estimate {
    /// The score's mean and standard deviation over runs.
    pub summary: Summary,
    pub over_runs: Option<Interval>,
    pub over_builds: Option<Interval>,
}

/// How a policy compares with the best one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum VersusBest {
    /// The policy has the best mean, alone or with others.
    Best,
    /// The policy is not significantly worse than the best over repeated replays of a history or,
    /// in a ranking, across histories.
    Tied,
    /// The policy is not significantly worse than the best when the builds are resampled: other
    /// builds might have favoured it.
    TiedOverBuilds,
    /// The policy is significantly worse.
    Worse,
    /// The policy is an oracle: it sees a build's results in advance, and so does not compete.
    Oracle,
}

/// The statistical tests of how much better one set of results is than another.
#[derive(Clone, Copy)]
pub struct Contrast {
    /// The effect size: the chance that a run from the first set of results scores better than one
    /// from the second. `None` unless there are several runs.
    pub effect: Option<Effect>,
    /// The Mann-Whitney test between the two sets' scores in each run, adjusted for the number of
    /// pairs of policies.
    pub over_runs: Option<Significance>,
    /// The confidence interval, from resampling builds, of how much better the first set of results
    /// scores than the second. It is adjusted for the number of rival policies.
    pub over_builds: Option<Interval>,
}

/// A policy's mean score by one metric, and the samples of that score that statistical tests use.
/// The samples are rounded, and negated if less is better, so that more is always better.
pub(super) struct Samples {
    pub(super) estimate: Estimate,
    /// The metric's value in each run.
    runs: Vec<f64>,
    /// The metric's value in each bootstrap resample of the builds.
    resampled: Vec<Option<f64>>,
}

/// Rounds a score, so that a statistical test sees a tie where only rounding errors differ.
pub(super) fn rounded(value: f64) -> f64 {
    (value / ROUNDING).round() / ROUNDING.recip()
}

impl Samples {
    /// Collects a policy's score in each run and in each bootstrap resample of the builds. Returns
    /// `None` if no run has a value for the metric.
    pub(super) fn of(jobs: &JobSet, results: &PolicyResults, metric: Metric) -> Option<Self> {
        let runs = results.values(metric);
        let ranges = results.ranges.iter().map(|sums| sums.get(metric));
        let resampled = jobs.resample(ranges, |sums| metric.value(sums));
        let estimate = Estimate {
            summary: Summary::of(runs.iter().copied())?,
            over_runs: mean_interval(&runs),
            over_builds: jobs.interval(resampled.iter().copied(), ALPHA),
        };
        let merit = |value: f64| rounded(value * metric.direction());
        let resampled = resampled.into_iter().map(|value| value.map(merit)).collect();
        Some(Self { estimate, runs: runs.into_iter().map(merit).collect(), resampled })
    }
}

impl Contrast {
    /// Tests `one` against `other`, with Bonferroni's adjustment for `count` policies in all.
    pub(super) fn new(jobs: &JobSet, one: &Samples, other: &Samples, count: usize) -> Self {
        let alpha = ALPHA / (count - 1) as f64;
        let over_runs = mann_whitney(&one.runs, &other.runs);
        Self {
            effect: Effect::of(&one.runs, &other.runs).filter(|_| one.runs.len() > 1),
            over_runs: over_runs.map(|test| test.bonferroni(pairs(count))),
            over_builds: jobs.difference_interval(&one.resampled, &other.resampled, alpha),
        }
    }

    /// Returns `Greater` if resampling the builds shows the first set of results to be
    /// significantly better than the second, `Less` if significantly worse, and otherwise `Equal`.
    pub fn lead_over_builds(&self) -> Ordering {
        let sides = self.over_builds.map(|gap| (gap.low > ROUNDING, gap.high < -ROUNDING));
        sides.map_or(Ordering::Equal, |(leads, trails)| leads.cmp(&trails))
    }
}

impl Comparison {
    /// Compares a study's policies by one metric, given each one's results on `jobs`.
    pub(super) fn of(
        design: &Design,
        jobs: &JobSet,
        results: &[PolicyResults],
        metric: Metric,
    ) -> Self {
        let all: Vec<_> = results.iter().map(|one| Samples::of(jobs, one, metric)).collect();
        let with_samples = |policy: usize| Some((policy, all[policy].as_ref()?));
        let contenders: Vec<_> = design.contenders().into_iter().filter_map(with_samples).collect();
        let leaders = best_of(contenders.clone(), |(_, samples)| {
            samples.estimate.summary.mean * metric.direction()
        });
        let runs: Vec<_> = contenders.iter().map(|(_, samples)| samples.runs.as_slice()).collect();
        let kruskal_wallis = KruskalWallis::of(&runs).test();

        let has_enough_runs = design.has_enough_runs();
        let is_timing = metric.is_timing();
        let classify = |policy: usize, contrast: &Contrast| {
            let runs_differ = are_significant([kruskal_wallis, contrast.over_runs]);
            if leaders.iter().any(|&(leader, _)| leader == policy) {
                VersusBest::Best
            } else if !runs_differ && (has_enough_runs || is_timing) {
                VersusBest::Tied
            } else if is_timing || contrast.lead_over_builds().is_gt() {
                VersusBest::Worse
            } else {
                VersusBest::TiedOverBuilds
            }
        };
        let score = |policy: usize| {
            let samples = all[policy].as_ref()?;
            let (versus_best, contrast) = match leaders.first() {
                Some(&(best, _)) if best == policy => (VersusBest::Best, None),
                Some((_, best)) if !design.policies[policy].is_oracle() => {
                    let contrast = Contrast::new(jobs, best, samples, contenders.len());
                    (classify(policy, &contrast), Some(contrast))
                }
                _ => (VersusBest::Oracle, None),
            };
            Some(PolicyScore { estimate: samples.estimate, versus_best, contrast })
        };
        let scores = (0..all.len()).map(score).collect();
        Self { metric, scores, best: leaders.first().map(|&(best, _)| best), kruskal_wallis }
    }

    /// Returns a policy's mean score over runs, if it has one.
    pub fn mean(&self, policy: usize) -> Option<f64> {
        Some(self.scores[policy].as_ref()?.estimate.summary.mean)
    }
}

/// Returns whether two statistical tests, one of all policies and one of a pair, are both defined
/// and significant.
pub(super) fn are_significant(tests: [Option<Significance>; 2]) -> bool {
    tests.iter().all(|test| test.is_some_and(Significance::is_significant))
}

/// Returns the items that have the greatest merit, but for rounding errors, in their given order.
pub(super) fn best_of<T>(mut items: Vec<T>, merit: impl Fn(&T) -> f64) -> Vec<T> {
    let greatest = items.iter().map(&merit).fold(f64::NEG_INFINITY, f64::max);
    items.retain(|item| merit(item) >= greatest - ROUNDING);
    items
}
