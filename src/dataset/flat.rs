//! A history as the published layouts see it: numbered builds, and tests that passed or failed.

use failfirst_engine::history::{BuildId, History, Job, TestResult};
use foldhash::HashMap;
use jiff::Timestamp;

/// The jobs in which a test ran. Most layouts have no way to say "skipped".
pub(super) fn jobs_that_ran(history: &History) -> Vec<&Job> {
    history.jobs().iter().filter(|job| job.candidates().next().is_some()).collect()
}

/// Each build's jobs as one, each test with its greatest duration and faults.
pub(super) fn unions(jobs: &[&Job]) -> impl Iterator<Item = Job> {
    jobs.chunk_by(|one, other| one.build == other.build).map(union)
}

fn union(jobs: &[&Job]) -> Job {
    let mut places = HashMap::default();
    let mut results: Vec<TestResult> = Vec::new();
    for result in jobs.iter().flat_map(|job| job.candidates()) {
        let place = *places.entry(result.test).or_insert(results.len());
        match results.get_mut(place) {
            Some(first) => first.absorb_repeat(result),
            None => results.push(*result),
        }
    }
    let started_at = jobs.iter().filter_map(|job| job.started_at).min();
    Job { started_at, results, status: None, deferred: Vec::new(), ..*jobs[0] }
}

/// The builds' own numbers, if each is named by one.
pub(super) fn own_numbers(history: &History, builds: &[BuildId]) -> Option<Vec<i64>> {
    let number = |&build: &BuildId| {
        let name = &history.build(build).name;
        name.parse().ok().filter(|number: &i64| *number >= 0 && number.to_string() == *name)
    };
    builds.iter().map(number).collect()
}

/// Numbers from 1, for builds whose own cannot be used.
pub(super) fn new_numbers(builds: &[BuildId]) -> Vec<i64> {
    (1..=builds.len() as i64).collect()
}

/// How many builds get a number that is not their name.
pub(super) fn renamed(history: &History, builds: &[BuildId], numbers: &[i64]) -> usize {
    let pairs = builds.iter().zip(numbers);
    let mut renamed: Vec<BuildId> = pairs
        .filter(|&(&build, number)| history.build(build).name != number.to_string())
        .map(|(&build, _)| build)
        .collect();
    renamed.dedup();
    renamed.len()
}

/// Spells a history's start times, in UTC. All get the same decimals, as pandas needs them to.
pub(super) fn clock(history: &History) -> impl Fn(Timestamp) -> String + use<> {
    let all_in = |nanoseconds: i32| {
        let mut starts = history.jobs().iter().filter_map(|job| job.started_at);
        starts.all(|start| start.subsec_nanosecond() % nanoseconds == 0)
    };
    let pattern = match (all_in(1_000_000_000), all_in(1_000)) {
        (true, _) => "%F %T",
        (false, true) => "%F %T%.6f",
        (false, false) => "%F %T%.9f",
    };
    move |time| time.strftime(pattern).to_string()
}
