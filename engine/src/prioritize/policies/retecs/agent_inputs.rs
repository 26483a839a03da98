//! A test's state in RETECS: its duration, the time since it last ran, and its last four verdicts.
//! An [`Agent`] turns states into priorities.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::history::TestId;
use crate::prioritize::keyed_rng::KeyedRng;
use crate::prioritize::{Outcomes, PerTest};

pub(super) const VALUES: usize = 6;

/// A way to give each test a priority from its duration and recent runs: one of the RETECS policy's
/// learning agents, or one of its baselines.
pub(super) trait Agent:
    Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// Returns each test's priority. The highest goes first.
    fn priorities(&self, tests: &[TestId], states: &[State], rng: KeyedRng<'_>) -> Vec<impl Ord>;

    /// Learns from each test's reward. The other arguments are those that `priorities` got.
    fn learn(&mut self, _: &[TestId], _: &[State], _rewards: &[f64], _: KeyedRng<'_>) {}
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct State {
    /// The test's last known duration, as a share of the total for all the tests being ordered.
    pub(super) duration: f64,
    /// The time since the test last ran, scaled from 0 for the test that ran latest to 1 for the
    /// one that ran longest ago or never.
    pub(super) since_run: f64,
    /// Whether the test failed each of its last four runs, newest first. A missing verdict counts
    /// as a failure.
    pub(super) failures: [bool; 4],
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Past {
    /// The current time, in seconds since 1970. Until a build has a date, it counts builds.
    now: f64,
    has_dates: bool,
    pub(super) tests: PerTest<LastRuns>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct LastRuns {
    seconds: f64,
    last_run: Option<f64>,
    passes: [bool; 4],
}

impl State {
    pub(super) fn values(&self) -> [f64; VALUES] {
        let [first, second, third, fourth] = self.failures.map(f64::from);
        [self.duration, self.since_run, first, second, third, fourth]
    }
}

impl Past {
    pub(super) fn states(&self, tests: &[TestId]) -> Vec<State> {
        let last_runs = tests.iter().map(|&test| self.tests.get(test));
        let total: f64 = last_runs.clone().map(|last| last.seconds).sum();
        let runs = last_runs.clone().filter_map(|last| last.last_run);
        let earliest = runs.clone().fold(f64::MAX, f64::min);
        let latest = runs.fold(f64::MIN, f64::max);
        let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let state = |last: LastRuns| State {
            duration: share(last.seconds, total),
            since_run: last.last_run.map_or(1.0, |time| share(latest - time, latest - earliest)),
            failures: last.passes.map(|passed| !passed),
        };
        last_runs.map(state).collect()
    }

    pub(super) fn add(&mut self, outcomes: &Outcomes<'_>) {
        match outcomes.context().started_at {
            Some(time) => (self.now, self.has_dates) = (time.as_second() as f64, true),
            None if self.has_dates => {}
            None => self.now += 1.0,
        }
        for outcome in outcomes.in_order() {
            let Some(ran) = outcome.ran else { continue };
            let last = self.tests.get_mut(outcome.test);
            last.passes.rotate_right(1);
            last.passes[0] = ran.faults == 0;
            (last.seconds, last.last_run) = (ran.seconds.unwrap_or(last.seconds), Some(self.now));
        }
    }
}
