//! Collects the scores of one replay's builds, and computes metrics from them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{BuildScore, Fraction, Metric};

/// A value for every metric. Each is a mean over failing builds unless it says otherwise, and has
/// no value if no build counts toward it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Metrics<T> {
    /// The normalized average percentage of faults detected. With no budget, this is APFD.
    pub napfd: Option<T>,
    /// The normalized average percentage of faults detected (NAPFD) over all builds, with a passing
    /// build counting 1. It flatters a policy, but the thesis on the COLEMAN bandit method reports
    /// it.
    pub napfd_all_builds: Option<T>,
    /// The share of the build's time still left when a failing test is half done.
    pub apfdc: Option<T>,
    /// The rank of the first failure, over builds in which one was found.
    pub rftc: Option<T>,
    /// The share of time saved by stopping at the first failure.
    pub ntr: Option<T>,
    /// The share of a build's failing tests that ran.
    pub recall: Option<T>,
    /// The share of failing tests that ran, pooled over builds.
    pub micro_recall: Option<T>,
    /// The share of failing builds in which a failing test ran.
    pub any_found: Option<T>,
    /// The mean average precision of the failing tests.
    pub map: Option<T>,
    /// The mean reciprocal rank of the first failure.
    pub mrr: Option<T>,
    /// The distance in ranks from the first failure to the last, divided by the number of tests,
    /// over builds in which one was found.
    pub f_spreading: Option<T>,
    /// The root mean square gap between the policy's NAPFD (normalized average percentage of faults
    /// detected) and the `optimal` policy's, over all builds.
    pub rmse: Option<T>,
    /// The seconds that the policy took to rank and to learn, per build.
    pub prioritize_seconds: Option<Timing<T>>,
}

/// The seconds that a policy took per build, in total and for each phase.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Timing<T> {
    /// The time spent on ranking and learning together.
    #[serde(flatten)]
    pub whole: T,
    /// The time spent on ordering the tests, which for a model is prediction.
    pub rank: T,
    /// The time spent on learning from the results, which for a model is training.
    pub learn: T,
}

/// The time that a policy spent on ranking and on learning.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct PolicyTime {
    /// The time spent on ordering tests.
    pub rank: Duration,
    /// The time spent on learning from results.
    pub learn: Duration,
}

impl PolicyTime {
    /// Returns the time spent on ranking and learning together.
    pub fn total(self) -> Duration {
        self.rank + self.learn
    }
}

impl<T> Metrics<T> {
    /// Builds the set of metrics by calling `value` for each one.
    pub fn from_fn(value: impl Fn(Metric) -> Option<T>) -> Self {
        let timing = |[whole, rank, learn]: [Option<T>; 3]| {
            Some(Timing { whole: whole?, rank: rank?, learn: learn? })
        };
        Self {
            napfd: value(Metric::Napfd),
            napfd_all_builds: value(Metric::NapfdAllBuilds),
            apfdc: value(Metric::Apfdc),
            rftc: value(Metric::Rftc),
            ntr: value(Metric::Ntr),
            recall: value(Metric::Recall),
            micro_recall: value(Metric::MicroRecall),
            any_found: value(Metric::AnyFound),
            map: value(Metric::Map),
            mrr: value(Metric::Mrr),
            f_spreading: value(Metric::FSpreading),
            rmse: value(Metric::Rmse),
            prioritize_seconds: timing(Metric::TIMINGS.map(&value)),
        }
    }
}

/// The scores of the builds in one run of a policy over a history.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunScores {
    /// The number of builds that were scored, passing or failing.
    pub builds: usize,
    /// The failing builds' scores, in order.
    pub failing: Vec<BuildScore>,
    time: PolicyTime,
}

/// The numerator and denominator of every metric, summed over some builds.
#[derive(Clone, Copy, Debug, Default)]
pub struct MetricSums([Fraction; Metric::ALL.len()]);

impl RunScores {
    /// Records the next build: its score (`None` if it passed), and the time that the policy took
    /// on it.
    pub fn add(&mut self, score: Option<BuildScore>, time: PolicyTime) {
        self.builds += 1;
        self.failing.extend(score);
        self.time.rank += time.rank;
        self.time.learn += time.learn;
    }

    /// Sums every metric over the builds. `optimal` has the scores of the best orders of the same
    /// builds.
    pub fn sums(&self, optimal: &Self) -> MetricSums {
        let mut sums = MetricSums::default();
        for (score, best) in self.failing.iter().zip(&optimal.failing) {
            sums += MetricSums::of_failing(score, best);
        }
        sums += MetricSums::of_passing(self.builds - self.failing.len());
        let times = [self.time.total(), self.time.rank, self.time.learn];
        let whole = self.builds as f64;
        for (metric, time) in Metric::TIMINGS.into_iter().zip(times) {
            sums.0[metric as usize] = Fraction { part: time.as_secs_f64(), whole };
        }
        sums
    }
}

impl MetricSums {
    /// Returns every metric's numerator and denominator for one failing build. `optimal` is the
    /// score of that build's best order.
    pub fn of_failing(score: &BuildScore, optimal: &BuildScore) -> Self {
        Self(Metric::ALL.map(|metric| metric.of_failing(score, optimal)))
    }

    /// Returns every metric's numerator and denominator for this many passing builds.
    pub fn of_passing(builds: usize) -> Self {
        Self(Metric::ALL.map(|metric| metric.of_passing(builds as f64)))
    }

    /// Returns one metric's numerator and denominator.
    pub fn get(&self, metric: Metric) -> Fraction {
        self.0[metric as usize]
    }

    /// Computes one metric, or returns `None` if no build counted toward it.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        metric.value(self.get(metric))
    }
}

impl std::ops::AddAssign for MetricSums {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, term)| *sum += term);
    }
}

#[cfg(test)]
mod tests {
    use super::{BuildScore, Duration, Metrics, PolicyTime, RunScores};
    use crate::score::Execution;

    fn metrics(run_scores: &RunScores, optimal: &RunScores) -> Metrics<f64> {
        Metrics::from_fn(|metric| run_scores.sums(optimal).value(metric))
    }

    fn score(order: &[(u32, f64, bool)]) -> Option<BuildScore> {
        let execution = |&(faults, seconds, ran)| Execution { faults, seconds, ran };
        BuildScore::of(order.iter().map(execution))
    }

    fn run_scores(builds: &[&[(u32, f64, bool)]]) -> RunScores {
        let mut run_scores = RunScores::default();
        let time =
            PolicyTime { rank: Duration::from_millis(100), learn: Duration::from_millis(400) };
        builds.iter().for_each(|order| run_scores.add(score(order), time));
        run_scores
    }

    #[test]
    fn every_metric_matches_a_worked_example() {
        // Ranks count only tests that ran, so the faults found are at ranks 2 and 3.
        let found: &[_] =
            &[(0, 1.0, true), (1, 4.0, false), (2, 2.0, true), (1, 1.0, true), (0, 2.0, false)];
        let missed: &[_] = &[(1, 6.0, false), (0, 4.0, true)];
        let passing: &[_] = &[(0, 1.0, true)];
        let best = run_scores(&[&[(1, 1.0, true)], &[(1, 1.0, true)], passing]);
        let got = metrics(&run_scores(&[found, missed, passing]), &best);

        let napfd: f64 = 0.75 - (2.0 * 2.0 + 3.0) / (4.0 * 5.0) + 0.75 / 10.0;
        for (got, expected) in [
            (got.napfd, napfd / 2.0),
            (got.napfd_all_builds, (napfd + 1.0) / 3.0),
            (got.apfdc, (0.8 + 0.65) / 3.0 / 2.0),
            (got.rftc, 2.0),
            (got.ntr, 7.0 / 20.0),
            (got.recall, 1.0 / 3.0),
            (got.micro_recall, 0.5),
            (got.any_found, 0.5),
            (got.map, (1.0 / 2.0 + 2.0 / 3.0) / 3.0 / 2.0),
            (got.mrr, 0.25),
            (got.f_spreading, 0.2),
            (got.rmse, (((0.5 - napfd).powi(2) + 0.25) / 3.0).sqrt()),
            (got.prioritize_seconds.map(|time| time.whole), 0.5),
            (got.prioritize_seconds.map(|time| time.rank), 0.1),
            (got.prioritize_seconds.map(|time| time.learn), 0.4),
        ] {
            assert!((got.unwrap() - expected).abs() < 1e-12, "{got:?} is not {expected}");
        }
    }

    #[test]
    fn spreading_matches_the_published_example() {
        let failing = [1, 20, 50, 85, 88];
        let order: Vec<_> =
            (1..=100).map(|rank| (failing.contains(&rank).into(), 1.0, true)).collect();
        assert_eq!(score(&order).unwrap().spreading, Some(0.87));
    }

    #[test]
    fn an_undefined_metric_is_none() {
        let instant = run_scores(&[&[(1, 0.0, true)]]);
        let got = metrics(&instant, &instant);
        assert_eq!((got.napfd, got.apfdc, got.ntr), (Some(0.5), None, None));
        let green = run_scores(&[&[(0, 1.0, true)]]);
        assert_eq!(metrics(&green, &green).napfd, None);
    }
}
