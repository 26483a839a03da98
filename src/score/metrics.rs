//! The score of one build, and the metrics of many.

use schemars::JsonSchema;
use serde::Serialize;

/// One test of a build, at its place in the order.
#[derive(Clone, Copy, Debug)]
pub struct Execution {
    pub faults: u32,
    pub seconds: f64,
    pub ran: bool,
}

/// The score of one failing build.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BuildScore {
    pub napfd: f64,
    apfdc: Option<f64>,
    total_seconds: f64,
    saved_seconds: f64,
    failing: usize,
    found: usize,
    average_precision: f64,
    first_rank: Option<f64>,
    spreading: Option<f64>,
}

/// A failing test that ran.
struct Find {
    /// Among the tests that ran, from 1.
    rank: f64,
    faults: f64,
    seconds_before: f64,
    seconds: f64,
}

impl BuildScore {
    /// Scores a build's whole order. A build with no faults has no score.
    pub fn of(order: impl Iterator<Item = Execution>) -> Option<Self> {
        let (mut n, mut m, mut total, mut failing) = (0.0, 0.0, 0.0, 0);
        let (mut rank, mut used, mut finds) = (0.0, 0.0, Vec::new());
        for Execution { faults, seconds, ran } in order {
            let faults = f64::from(faults);
            (n, m, total) = (n + 1.0, m + faults, total + seconds);
            failing += usize::from(faults > 0.0);
            if ran {
                rank += 1.0;
                finds.extend((faults > 0.0).then_some(Find {
                    rank,
                    faults,
                    seconds_before: used,
                    seconds,
                }));
                used += seconds;
            }
        }
        let sum =
            |term: &dyn Fn(&Find) -> f64| finds.iter().map(term).fold(0.0, |sum, term| sum + term);
        let p = sum(&|find| find.faults) / m;
        let time_left = sum(&|find| total - find.seconds_before - find.seconds / 2.0);
        let precisions = finds.iter().zip(1..).map(|(find, found)| f64::from(found) / find.rank);
        (failing > 0).then(|| Self {
            napfd: p - sum(&|find| find.faults * find.rank) / (m * n) + p / (2.0 * n),
            apfdc: (total > 0.0).then(|| time_left / total / failing as f64),
            total_seconds: total,
            saved_seconds: finds
                .first()
                .map_or(0.0, |first| total - first.seconds_before - first.seconds),
            failing,
            found: finds.len(),
            average_precision: precisions.fold(0.0, |sum, term| sum + term) / failing as f64,
            first_rank: finds.first().map(|first| first.rank),
            spreading: finds
                .first()
                .zip(finds.last())
                .map(|(first, last)| (last.rank - first.rank) / n),
        })
    }
}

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
    pub prioritize_seconds: Option<T>,
}

impl Metrics<f64> {
    /// Reduces each metric's values over several runs to one.
    pub fn across<T>(runs: &[Self], reduce: impl Fn(Vec<f64>) -> Option<T>) -> Metrics<T> {
        let over =
            |metric: fn(&Self) -> Option<f64>| reduce(runs.iter().filter_map(metric).collect());
        Metrics {
            napfd: over(|run| run.napfd),
            napfd_all_builds: over(|run| run.napfd_all_builds),
            apfdc: over(|run| run.apfdc),
            rftc: over(|run| run.rftc),
            ntr: over(|run| run.ntr),
            recall: over(|run| run.recall),
            micro_recall: over(|run| run.micro_recall),
            any_found: over(|run| run.any_found),
            map: over(|run| run.map),
            mrr: over(|run| run.mrr),
            f_spreading: over(|run| run.f_spreading),
            rmse: over(|run| run.rmse),
            prioritize_seconds: over(|run| run.prioritize_seconds),
        }
    }
}

/// The scored builds of one run.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub builds: usize,
    /// The failing builds' scores, in order.
    pub failing: Vec<BuildScore>,
    prioritize_seconds: f64,
}

impl Tally {
    pub fn add(&mut self, score: Option<BuildScore>, prioritize_seconds: f64) {
        self.builds += 1;
        self.failing.extend(score);
        self.prioritize_seconds += prioritize_seconds;
    }

    /// `optimal` is the oracle's tally of the same builds.
    pub fn metrics(&self, optimal: &Self) -> Metrics<f64> {
        let ratio = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let sum = |term: fn(&BuildScore) -> f64| {
            self.failing.iter().map(term).fold(0.0, |sum, term| sum + term)
        };
        let mean = |term: fn(&BuildScore) -> Option<f64>| {
            let terms = self.failing.iter().filter_map(term);
            ratio(terms.clone().sum(), terms.count() as f64)
        };
        let (builds, passing) = (self.builds as f64, (self.builds - self.failing.len()) as f64);
        let gaps =
            self.failing.iter().zip(&optimal.failing).map(|(ours, best)| ours.napfd - best.napfd);
        Metrics {
            napfd: mean(|build| Some(build.napfd)),
            napfd_all_builds: ratio(sum(|build| build.napfd) + passing, builds),
            apfdc: mean(|build| build.apfdc),
            rftc: mean(|build| build.first_rank),
            ntr: ratio(sum(|build| build.saved_seconds), sum(|build| build.total_seconds)),
            recall: mean(|build| Some(build.found as f64 / build.failing as f64)),
            micro_recall: ratio(sum(|build| build.found as f64), sum(|build| build.failing as f64)),
            any_found: mean(|build| Some(f64::from(build.found > 0))),
            map: mean(|build| Some(build.average_precision)),
            mrr: mean(|build| Some(build.first_rank.map_or(0.0, f64::recip))),
            f_spreading: mean(|build| build.spreading),
            rmse: ratio(gaps.fold(0.0, |sum, gap| sum + gap * gap), builds).map(f64::sqrt),
            prioritize_seconds: ratio(self.prioritize_seconds, builds),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{BuildScore, Execution, Tally};

    fn score(order: &[(u32, f64, bool)]) -> Option<BuildScore> {
        BuildScore::of(order.iter().map(|&(faults, seconds, ran)| Execution {
            faults,
            seconds,
            ran,
        }))
    }

    fn tally(builds: &[&[(u32, f64, bool)]]) -> Tally {
        let mut tally = Tally::default();
        builds.iter().for_each(|order| tally.add(score(order), 0.5));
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
        let got = tally(&[found, missed, passing]).metrics(&best);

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
            (got.prioritize_seconds, 0.5),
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
        let metrics = instant.metrics(&instant);
        assert_eq!((metrics.napfd, metrics.apfdc, metrics.ntr), (Some(0.5), None, None));
        let green = tally(&[&[(0, 1.0, true)]]);
        assert_eq!(green.metrics(&green).napfd, None);
    }
}
