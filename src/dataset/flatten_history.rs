//! Helpers for writing the dataset formats of published studies, which number their builds, and
//! have no variants (job configurations) and no skipped tests.

use failfirst_engine::history::{BuildId, History, Job};
use failfirst_engine::prioritize::VariantUnion;
use jiff::Timestamp;

/// Returns the jobs that may be scored. No published format can mark the others, so its tools would
/// score an order of a list that holds little but failures.
pub(super) fn scored_jobs(history: &History) -> impl Iterator<Item = &Job> {
    history.jobs().iter().filter(|job| job.test_list.is_scored())
}

/// Returns the scored jobs in which a test ran. Most formats have no way to say "skipped".
pub(super) fn jobs_that_ran(history: &History) -> Vec<&Job> {
    scored_jobs(history).filter(|job| job.candidates().next().is_some()).collect()
}

/// Merges each build's jobs into one job, which has the union of their tests.
pub(super) fn unions(jobs: &[&Job]) -> impl Iterator<Item = Job> {
    let mut union = VariantUnion::default();
    jobs.chunk_by(|one, other| one.build == other.build).map(move |jobs| union.of_jobs(jobs))
}

/// Returns the names of `builds` parsed as numbers, or `None` unless every name is a plain number.
pub(super) fn own_numbers(history: &History, builds: &[BuildId]) -> Option<Vec<i64>> {
    let number = |&build: &BuildId| {
        let name = &history.build(build).name;
        name.parse().ok().filter(|number: &i64| *number >= 0 && number.to_string() == *name)
    };
    builds.iter().map(number).collect()
}

/// Numbers builds from 1, for when their own names cannot be used.
pub(super) fn new_numbers(builds: &[BuildId]) -> Vec<i64> {
    (1..=builds.len() as i64).collect()
}

/// Counts the builds whose name differs from the number that an export gives them in `numbers`.
pub(super) fn renamed(history: &History, builds: &[BuildId], numbers: &[i64]) -> usize {
    let mut renamed: Vec<_> = builds.iter().zip(numbers).collect();
    renamed.retain(|&(&build, number)| history.build(build).name != number.to_string());
    renamed.dedup_by_key(|&mut (build, _)| build);
    renamed.len()
}

/// Returns a function that formats the start times of a history's jobs, in UTC. All get the same
/// number of decimals, as pandas needs.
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
