//! The past runs of one test in one variant.
//!
//! Runs are stored with running totals, so any window of them is summarized by one search and a
//! subtraction, however long it is.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::history::TestId;

/// The factor by which a run's weight falls with each later run, for a half-life of 4 runs: the
/// fourth root of 1/2.
const DECAY: f64 = 0.840_896_415_253_714_5;

/// The outcome of one test that ran, as a feature tracker needs it.
#[derive(Clone, Copy, Debug)]
pub struct TestRun {
    /// The test that ran.
    pub test: TestId,
    /// Whether the test failed.
    pub failed: bool,
    /// The test's duration, if known.
    pub seconds: Option<f64>,
}

/// A summary of one test's past runs in one variant.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Runs {
    pub(super) count: u32,
    pub(super) totals: Totals,
    /// The number of consecutive runs, up to the latest, that all passed or all failed.
    pub(super) streak: u32,
    pub(super) last_build: u32,
    pub(super) last_failure: Option<u32>,
    pub(super) last_seconds: Option<f64>,
    last_transition: Option<u32>,
    decayed_failures: f64,
    decayed_runs: f64,
    /// The numbers of the builds that ran the test and may still be in a time window (at most 90
    /// days), each with the totals of all the test's runs before it.
    builds: VecDeque<(u32, Totals)>,
    /// The build number and duration of each run that was longer than all the runs after it, for
    /// finding the longest run in a time window.
    longest: VecDeque<(u32, f64)>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    pub(super) failures: u32,
    transitions: u32,
    timed: u32,
    /// The total duration, in whole nanoseconds so that a difference has no rounding error.
    time: Duration,
}

/// Seven features of a test's runs in one time window, such as the last 30 days. They are from a
/// study of test prioritization at SAP HANA.
#[derive(Clone, Copy, Default)]
pub(super) struct Window {
    pub(super) age: Option<f64>,
    pub(super) last_fail_age: Option<f64>,
    pub(super) last_transition_age: Option<f64>,
    pub(super) mean_seconds: Option<f64>,
    pub(super) max_seconds: Option<f64>,
    pub(super) fail_rate: Option<f64>,
    pub(super) transition_rate: Option<f64>,
}

impl Runs {
    pub(super) fn failed_last(&self) -> bool {
        self.last_failure == Some(self.last_build)
    }

    pub(super) fn recent_fail_rate(&self) -> f64 {
        self.decayed_failures / self.decayed_runs
    }

    /// Computes a test's features over its runs from build number `first` onward. Ages, such as
    /// that of its last failure, are counted in builds back from build `now`.
    pub(super) fn window(&self, first: u32, now: u32) -> Window {
        let start = self.runs_before(first);
        let Some(&(first_run, before)) = self.builds.get(start) else { return Window::default() };
        let runs = (self.builds.len() - start) as f64;
        let totals = self.totals;
        let age = |build: Option<u32>| {
            build.filter(|&build| build >= first).map(|build| f64::from(now - build))
        };
        let timed = f64::from(totals.timed - before.timed);
        let nanoseconds = (totals.time - before.time).as_nanos() as f64;
        let longest = self.longest.get(self.longest.partition_point(|&(build, _)| build < first));
        Window {
            age: age(Some(first_run)),
            last_fail_age: age(self.last_failure),
            last_transition_age: age(self.last_transition),
            mean_seconds: (timed > 0.0).then(|| nanoseconds / timed / 1e9),
            max_seconds: longest.map(|&(_, seconds)| seconds),
            fail_rate: Some(f64::from(totals.failures - before.failures) / runs),
            transition_rate: Some(f64::from(totals.transitions - before.transitions) / runs),
        }
    }

    /// Counts the stored runs before build `first`. Most tests run in most builds, so counting back
    /// from the end gives the answer or falls just short of it.
    fn runs_before(&self, first: u32) -> usize {
        let most_within = (self.last_build + 1).saturating_sub(first) as usize;
        let mut index = self.builds.len().saturating_sub(most_within);
        let mut step = 1;
        let is_before =
            |index: usize| self.builds.get(index).is_some_and(|&(build, _)| build < first);
        while is_before(index) {
            // Steps double until one overshoots.
            (index, step) =
                if is_before(index + step - 1) { (index + step, 2 * step) } else { (index, 1) };
        }
        index
    }

    /// Records a run in `build`, and forgets the runs before build `horizon`.
    pub(super) fn add(&mut self, run: TestRun, build: u32, horizon: u32) {
        let TestRun { failed, seconds, .. } = run;
        let has_changed = self.count > 0 && failed != self.failed_last();
        self.builds.push_back((build, self.totals));
        self.totals.failures += u32::from(failed);
        self.totals.transitions += u32::from(has_changed);
        if let Some(seconds) = seconds {
            let taken = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
            self.totals.time = self.totals.time.saturating_add(taken);
            self.totals.timed += 1;
            while self.longest.back().is_some_and(|&(_, other)| other <= seconds) {
                self.longest.pop_back();
            }
            self.longest.push_back((build, seconds));
            self.last_seconds = Some(seconds);
        }
        (self.count, self.last_build) = (self.count + 1, build);
        self.streak = if has_changed { 1 } else { self.streak + 1 };
        self.last_failure = failed.then_some(build).or(self.last_failure);
        self.last_transition = has_changed.then_some(build).or(self.last_transition);
        // After thousands of passes the value would be subnormal, which is slow and changes
        // nothing.
        let earlier = if self.decayed_failures > 1e-30 { self.decayed_failures } else { 0.0 };
        self.decayed_failures = earlier * DECAY + f64::from(failed);
        self.decayed_runs = self.decayed_runs * DECAY + 1.0;

        drop_before(&mut self.builds, horizon);
        drop_before(&mut self.longest, horizon);
    }
}

fn drop_before<T>(runs: &mut VecDeque<(u32, T)>, horizon: u32) {
    while runs.front().is_some_and(|&(build, _)| build < horizon) {
        runs.pop_front();
    }
}
