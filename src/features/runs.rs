//! One test's runs in one variant. Any window of them is summed up by a search, with no walk.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::history::TestId;

/// What is left of a run's weight after one more, for a half-life of 4: the fourth root of 1/2.
const DECAY: f64 = 0.840_896_415_253_714_5;

/// A test that ran.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub test: TestId,
    pub failed: bool,
    pub seconds: Option<f64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Runs {
    pub(super) count: u32,
    pub(super) failures: u32,
    pub(super) streak: u32,
    pub(super) last_build: u32,
    pub(super) last_failure: Option<u32>,
    pub(super) last_seconds: Option<f64>,
    decayed_failures: f64,
    decayed_runs: f64,
    time: Time,
    /// The builds that a window can still reach, each with the time of all runs before it.
    builds: VecDeque<(u32, Time)>,
    failed_in: VecDeque<u32>,
    changed_in: VecDeque<u32>,
    /// Each run that was longer than all after it.
    longest: VecDeque<(u32, f64)>,
}

/// A running total. It is in whole nanoseconds, so that a difference has no rounding error.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Time {
    runs: u32,
    sum: Duration,
}

/// The study's seven features.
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

    /// Of the builds from `first` on, as seen from build `now`.
    pub(super) fn window(&self, first: u32, now: u32) -> Window {
        let start = self.builds.partition_point(|&(build, _)| build < first);
        let Some(&(first_run, before)) = self.builds.get(start) else { return Window::default() };
        let runs = (self.builds.len() - start) as f64;
        let age = |build: u32| f64::from(now - build);
        let last = |builds: &VecDeque<u32>| builds.back().copied().filter(|&last| last >= first);
        let rate = |builds: &VecDeque<u32>| {
            (builds.len() - builds.partition_point(|&build| build < first)) as f64 / runs
        };
        let timed = f64::from(self.time.runs - before.runs);
        let nanoseconds = (self.time.sum - before.sum).as_nanos() as f64;
        let longest = self.longest.get(self.longest.partition_point(|&(build, _)| build < first));
        Window {
            age: Some(age(first_run)),
            last_fail_age: last(&self.failed_in).map(age),
            last_transition_age: last(&self.changed_in).map(age),
            mean_seconds: (timed > 0.0).then(|| nanoseconds / timed / 1e9),
            max_seconds: longest.map(|&(_, seconds)| seconds),
            fail_rate: Some(rate(&self.failed_in)),
            transition_rate: Some(rate(&self.changed_in)),
        }
    }

    /// Also forgets the runs before build `horizon`.
    pub(super) fn add(&mut self, Run { failed, seconds, .. }: Run, build: u32, horizon: u32) {
        let has_changed = self.count > 0 && failed != self.failed_last();
        self.builds.push_back((build, self.time));
        self.failed_in.extend(failed.then_some(build));
        self.changed_in.extend(has_changed.then_some(build));
        if let Some(seconds) = seconds {
            let taken = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
            self.time = Time { runs: self.time.runs + 1, sum: self.time.sum.saturating_add(taken) };
            self.longest.truncate(self.longest.partition_point(|&(_, other)| other > seconds));
            self.longest.push_back((build, seconds));
            self.last_seconds = Some(seconds);
        }
        (self.count, self.failures) = (self.count + 1, self.failures + u32::from(failed));
        self.streak = if has_changed { 1 } else { self.streak + 1 };
        (self.last_build, self.last_failure) =
            (build, failed.then_some(build).or(self.last_failure));
        // Arithmetic on what is left after thousands of runs would be slow, and change nothing.
        let earlier = if self.decayed_failures > 1e-30 { self.decayed_failures } else { 0.0 };
        self.decayed_failures = earlier * DECAY + f64::from(failed);
        self.decayed_runs = self.decayed_runs * DECAY + 1.0;

        drop_while(&mut self.builds, |&(build, _)| build < horizon);
        drop_while(&mut self.failed_in, |&build| build < horizon);
        drop_while(&mut self.changed_in, |&build| build < horizon);
        drop_while(&mut self.longest, |&(build, _)| build < horizon);
    }
}

fn drop_while<T>(items: &mut VecDeque<T>, is_stale: impl Fn(&T) -> bool) {
    while items.front().is_some_and(&is_stale) {
        items.pop_front();
    }
}
