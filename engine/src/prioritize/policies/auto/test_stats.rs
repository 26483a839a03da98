//! The statistics that `auto` keeps of one test.
//!
//! They change only when the test runs or is left out by a budget, so a job that lacks the test
//! erases nothing.

use serde::{Deserialize, Serialize};

use crate::prioritize::RunResult;

/// The share of a run's weight that remains after one more run, for half-lives of 1, 4, 16 and 64
/// runs.
const DECAYS: [f32; 4] = [0.5, 0.841, 0.9576, 0.9892];
/// The share of a run's weight in a test's `in_red_builds` failure rate that remains after one more
/// failing build, for a half-life of 8 such builds.
const DECAY_IN_RED_BUILDS: f32 = 0.917;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct TestStats {
    pub(super) runs: u32,
    pub(super) failures: u32,
    /// Whether the test failed its last run.
    pub(super) failed: bool,
    /// The number of cases in the test's last complete run.
    pub(super) cases: u32,
    /// The number of the test's consecutive runs, up to the latest, that all passed or all failed.
    pub(super) streak: u32,
    /// The number of the build in which the test last ran.
    pub(super) last_build: u32,
    /// The number of builds whose budget has left the test out since it last ran.
    pub(super) waited: u32,
    /// The test's failure rates with older runs weighted down, at half-lives of 1, 4, 16 and 64
    /// runs.
    pub(super) rates: [Rate; 4],
    /// The test's failure rate right after a pass, and right after a failure.
    pub(super) after: [Rate; 2],
    /// The test's failure rate in the builds where any test failed. Older runs lose weight only
    /// with each such build, which suits any project, however rarely it fails.
    pub(super) in_red_builds: Rate,
}

/// A failure rate in which the latest runs weigh most.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Rate {
    failures: f32,
    runs: f32,
}

impl TestStats {
    /// Adds a run. `failing` is the number of tests that failed in the build.
    pub(super) fn add(&mut self, ran: RunResult, failing: usize, build: u32) {
        let failed = ran.faults > 0;
        if !ran.extent.is_partial(self.cases) {
            self.cases = ran.extent.cases;
        }
        let failure = f32::from(failed);
        self.rates.iter_mut().zip(DECAYS).for_each(|(rate, decay)| rate.add(failure, decay));
        if self.runs > 0 {
            self.after[usize::from(self.failed)].add(failure, DECAYS[3]);
        }
        if failing > 0 {
            // One failure among many says less about the test.
            self.in_red_builds.add(failure / (failing as f32).sqrt(), DECAY_IN_RED_BUILDS);
        }
        self.streak = if failed == self.failed { self.streak + 1 } else { 1 };
        (self.runs, self.failures) = (self.runs + 1, self.failures + u32::from(failed));
        (self.failed, self.last_build, self.waited) = (failed, build, 0);
    }

    /// Returns the number of passes since the last failure, or `None` if the test never failed.
    pub(super) fn passes_since_failure(&self) -> Option<u32> {
        (self.failures > 0).then_some(if self.failed { 0 } else { self.streak })
    }
}

impl Rate {
    fn add(&mut self, failure: f32, decay: f32) {
        // Arithmetic on what is left after thousands of runs would be slow, and change nothing.
        let earlier = if self.failures > 1e-20 { self.failures * decay } else { 0.0 };
        *self = Self { failures: earlier + failure, runs: self.runs * decay + 1.0 };
    }

    /// Returns the rate, smoothed by adding `more_passes` passing runs.
    pub(super) fn share(self, more_passes: f64) -> f64 {
        f64::from(self.failures) / (f64::from(self.runs) + more_passes)
    }

    /// Returns the odds of failing, smoothed by adding one failure and half a pass.
    pub(super) fn odds(self) -> f64 {
        (f64::from(self.failures) + 1.0) / (f64::from(self.runs - self.failures) + 0.5)
    }
}
