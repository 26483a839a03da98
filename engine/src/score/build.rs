//! The score of one build.

use serde::{Deserialize, Serialize};

/// One test of a build, at its place in the order.
#[derive(Clone, Copy, Debug)]
pub struct Execution {
    pub faults: u32,
    pub seconds: f64,
    pub ran: bool,
}

/// The score of one failing build.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BuildScore {
    pub napfd: f64,
    pub apfdc: Option<f64>,
    pub total_seconds: f64,
    /// What is left of them when the first failure ends, or 0 if none is found.
    pub saved_seconds: f64,
    /// The failing tests, and those of them that ran.
    pub failing: usize,
    pub found: usize,
    pub average_precision: f64,
    pub first_rank: Option<f64>,
    pub spreading: Option<f64>,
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
        let mut n = 0.0;
        let mut m = 0.0;
        let mut total = 0.0;
        let mut failing = 0;
        let mut rank = 0.0;
        let mut used = 0.0;
        let mut finds = Vec::new();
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
