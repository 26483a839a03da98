//! The scores of one run's builds, and their metrics.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BuildScore, Fraction, Metric};

/// Each is a mean over failing builds unless it says otherwise, and null if there is nothing to
/// take the mean of.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Metrics<T> {
    /// Normalized average percentage of faults detected. With no budget, this is APFD.
    pub napfd: Option<T>,
    /// NAPFD over all builds, a passing one counting 1. It flatters, but the thesis reports it.
    pub napfd_all_builds: Option<T>,
    /// The share of the build's time still left when a failing test is half done.
    pub apfdc: Option<T>,
    /// Rank of the first failure, over builds where one was found.
    pub rftc: Option<T>,
    /// The share of time saved by stopping at the first failure.
    pub ntr: Option<T>,
    /// Share of failing tests found.
    pub recall: Option<T>,
    /// Share of failing tests found, pooled over builds.
    pub micro_recall: Option<T>,
    /// Share of builds in which a failure was found.
    pub any_found: Option<T>,
    /// Mean average precision of the failing tests.
    pub map: Option<T>,
    /// Mean reciprocal rank of the first failure.
    pub mrr: Option<T>,
    /// Ranks from the first failure to the last over the number of tests, where one was found.
    pub f_spreading: Option<T>,
    /// Root mean square gap in NAPFD to `optimal`, over all builds.
    pub rmse: Option<T>,
    /// Time to rank and learn, a build.
    pub prioritize_seconds: Option<Timing<T>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Timing<T> {
    #[serde(flatten)]
    pub whole: T,
    /// The part that goes on ordering, which for a model is prediction.
    pub rank: T,
    /// The part that goes on learning from the outcome, which for a model is training.
    pub learn: T,
}

/// The time that a policy took.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Took {
    pub rank: Duration,
    pub learn: Duration,
}

impl Took {
    pub fn whole(self) -> Duration {
        self.rank + self.learn
    }
}

impl<T> Metrics<T> {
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

/// The scored builds of one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub builds: usize,
    /// The failing builds' scores, in order.
    pub failing: Vec<BuildScore>,
    took: Took,
}

/// Each metric's sums over some builds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sums([Fraction; Metric::ALL.len()]);

impl Tally {
    pub fn add(&mut self, score: Option<BuildScore>, took: Took) {
        self.builds += 1;
        self.failing.extend(score);
        self.took.rank += took.rank;
        self.took.learn += took.learn;
    }

    /// `optimal` is the oracle's tally of the same builds.
    pub fn sums(&self, optimal: &Self) -> Sums {
        let mut sums = Sums::default();
        for (score, best) in self.failing.iter().zip(&optimal.failing) {
            sums += Sums::of_failing(score, best);
        }
        sums += Sums::of_passing(self.builds - self.failing.len());
        let times = [self.took.whole(), self.took.rank, self.took.learn];
        for (metric, time) in Metric::TIMINGS.into_iter().zip(times) {
            sums.0[metric as usize] =
                Fraction { part: time.as_secs_f64(), whole: self.builds as f64 };
        }
        sums
    }
}

impl Sums {
    pub fn of_failing(score: &BuildScore, optimal: &BuildScore) -> Self {
        Self(Metric::ALL.map(|metric| metric.of_failing(score, optimal)))
    }

    pub fn of_passing(builds: usize) -> Self {
        Self(Metric::ALL.map(|metric| metric.of_passing(builds as f64)))
    }

    pub fn get(&self, metric: Metric) -> Fraction {
        self.0[metric as usize]
    }

    pub fn value(&self, metric: Metric) -> Option<f64> {
        metric.value(self.get(metric))
    }
}

impl std::ops::AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, term)| *sum += term);
    }
}

#[cfg(test)]
mod tests {
    use super::{BuildScore, Duration, Metrics, Tally, Took};
    use crate::score::Execution;

    fn metrics(tally: &Tally, optimal: &Tally) -> Metrics<f64> {
        Metrics::from_fn(|metric| tally.sums(optimal).value(metric))
    }

    fn score(order: &[(u32, f64, bool)]) -> Option<BuildScore> {
        BuildScore::of(order.iter().map(|&(faults, seconds, ran)| Execution {
            faults,
            seconds,
            ran,
        }))
    }

    fn tally(builds: &[&[(u32, f64, bool)]]) -> Tally {
        let mut tally = Tally::default();
        let took = Took { rank: Duration::from_millis(100), learn: Duration::from_millis(400) };
        builds.iter().for_each(|order| tally.add(score(order), took));
        tally
    }

    #[test]
    fn every_metric_matches_a_worked_example() {
        // Ranks count only tests that ran, so the faults found are at ranks 2 and 3.
        let found: &[_] =
            &[(0, 1.0, true), (1, 4.0, false), (2, 2.0, true), (1, 1.0, true), (0, 2.0, false)];
        let (missed, passing): (&[_], &[_]) =
            (&[(1, 6.0, false), (0, 4.0, true)], &[(0, 1.0, true)]);
        let best = tally(&[&[(1, 1.0, true)], &[(1, 1.0, true)], passing]);
        let got = metrics(&tally(&[found, missed, passing]), &best);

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
    fn what_cannot_be_measured_is_none() {
        let instant = tally(&[&[(1, 0.0, true)]]);
        let got = metrics(&instant, &instant);
        assert_eq!((got.napfd, got.apfdc, got.ntr), (Some(0.5), None, None));
        let green = tally(&[&[(0, 1.0, true)]]);
        assert_eq!(metrics(&green, &green).napfd, None);
    }
}
