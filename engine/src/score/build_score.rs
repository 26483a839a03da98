//! Scores the test order of one build by how early it finds the failures.

use serde::{Deserialize, Serialize};

/// One test in a build's order, with its actual result.
#[derive(Clone, Copy, Debug)]
pub struct Execution {
    /// The number of faults that the test reveals, or 0 if it passes.
    pub faults: u32,
    /// The test's duration.
    pub seconds: f64,
    /// Whether the test ran, rather than being left out by a budget.
    pub ran: bool,
}

/// How early the test order of one failing build found its failures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BuildScore {
    /// The normalized average percentage of faults detected, from 0 to 1.
    pub napfd: f64,
    /// The mean share of the build's time that is left when a failing test is half done, a test
    /// that did not run counting 0. `None` if the tests took no time.
    pub apfdc: Option<f64>,
    /// The total duration of all the build's tests, whether or not they ran.
    pub total_seconds: f64,
    /// The part of `total_seconds` that is left when the first failing test ends, or 0 if none ran.
    pub saved_seconds: f64,
    /// The number of failing tests, whether or not they ran.
    pub failing: usize,
    /// The number of failing tests that ran.
    pub found: usize,
    /// The mean, over the failing tests, of the share of failures among the tests run up to and
    /// including each. A test that did not run counts 0.
    pub average_precision: f64,
    /// The rank of the first failure among the tests that ran, from 1. `None` if no failing test
    /// ran.
    pub first_rank: Option<f64>,
    /// The distance in ranks from the first failure to the last, divided by the number of tests.
    /// `None` if no failing test ran.
    pub spreading: Option<f64>,
}

/// A failing test that ran.
struct FoundFailure {
    /// The test's rank among those that ran, from 1.
    rank: f64,
    faults: f64,
    seconds_before: f64,
    seconds: f64,
}

impl BuildScore {
    /// Scores a build's whole order, including the tests that did not run. Returns `None` if no
    /// test fails.
    pub fn of(order: impl Iterator<Item = Execution>) -> Option<Self> {
        let mut count = 0.0;
        let mut all_faults = 0.0;
        let mut total = 0.0;
        let mut failing = 0;
        let mut rank = 0.0;
        let mut used = 0.0;
        let mut found = Vec::new();
        for Execution { faults, seconds, ran } in order {
            let faults = f64::from(faults);
            count += 1.0;
            all_faults += faults;
            total += seconds;
            failing += usize::from(faults > 0.0);
            if ran {
                rank += 1.0;
                let failure = FoundFailure { rank, faults, seconds_before: used, seconds };
                found.extend((faults > 0.0).then_some(failure));
                used += seconds;
            }
        }
        let sum = |term: &dyn Fn(&FoundFailure) -> f64| {
            found.iter().map(term).fold(0.0, |sum, term| sum + term)
        };
        let share = sum(&|failure| failure.faults) / all_faults;
        let time_left = sum(&|failure| total - failure.seconds_before - failure.seconds / 2.0);
        let precisions = found.iter().zip(1..).map(|(failure, nth)| f64::from(nth) / failure.rank);
        let first = found.first();
        let spread = first.zip(found.last()).map(|(first, last)| last.rank - first.rank);
        (failing > 0).then(|| Self {
            napfd: share - sum(&|failure| failure.faults * failure.rank) / (all_faults * count)
                + share / (2.0 * count),
            apfdc: (total > 0.0).then(|| time_left / total / failing as f64),
            total_seconds: total,
            saved_seconds: first.map_or(0.0, |first| total - first.seconds_before - first.seconds),
            failing,
            found: found.len(),
            average_precision: precisions.fold(0.0, |sum, term| sum + term) / failing as f64,
            first_rank: first.map(|first| first.rank),
            spreading: spread.map(|ranks| ranks / count),
        })
    }
}
