//! Chooses between the two ways to show a failure early: an ordered run or a preview.
//!
//! An *ordered run* moves the tests. It costs nothing if it passes, and if it fails the tests run
//! again in the runner's own order. A *preview* runs a few files or classes alone, and then all the
//! tests run in the runner's own order. That costs one more start of the runner, but cannot change
//! the verdict.

use super::earlier_run_findings::RunnerState;
use crate::live::job_test_order::{Schedule, Unit};
use crate::live::notes_between_commands::LastRun;
use crate::live::runners::{Reordering, RunMode};
use crate::live::shard::bucket;

/// The share of a full test run's time that may go on a preview: an extra, early run of a few
/// likely failures. A file or class that failed last time is previewed even if it takes longer.
const PREVIEW_SHARE: f64 = 0.04;
/// One build in this many does not reorder its tests, to reveal failures that happen only in the
/// runner's own order. The number is prime, so that this also works where build numbers go up in
/// steps.
const USUAL_EVERY: usize = 11;

/// The runs that a job will make: an optional early run of a few likely failures (a preview), and
/// then the real run, with its tests reordered or in the runner's own order.
pub(super) struct RunPlan {
    /// The indices in the schedule's `units` of the files or classes to run alone before the job's
    /// real run.
    pub(super) preview: Vec<usize>,
    /// Why the job's real run keeps the runner's own order of tests. `None` if its tests are
    /// reordered.
    pub(super) usual_reason: Option<String>,
    /// The index in the schedule's `units` of a file or class that failed last time, and that must
    /// go first when the tests are reordered.
    pub(super) lead: Option<usize>,
}

impl RunPlan {
    /// Plans the runs of a job that trusts the verdict of reordered tests, as with `--independent`.
    /// Likely failures get an early run of their own only where the runner cannot start with them.
    pub(super) fn unchecked(schedule: &Schedule, last: &LastRun, reordering: Reordering) -> Self {
        let needs_preview = reordering == Reordering::None
            || schedule.is_partial
            || reordering == Reordering::Partial && !schedule.failing().is_empty();
        Self {
            preview: if needs_preview { choose_preview(schedule, last, &[]) } else { Vec::new() },
            usual_reason: reason_not_to_order(schedule, reordering),
            lead: None,
        }
    }

    /// Plans the runs of a job whose verdict must be the same as if its tests were not reordered.
    pub(super) fn checked(
        schedule: &Schedule,
        state: &RunnerState,
        reordering: Reordering,
        build: Option<&str>,
    ) -> Self {
        let RunnerState { last_run, order_dependent, .. } = state;
        let failing = schedule.failing();
        // A failing unit that passes once it is moved may not be fixed: it may only have escaped
        // from an earlier test that breaks it. Having failed alone too rules that out.
        let can_lead = |unit| last_run.has_failed_alone(unit) && !last_run.can_afford(unit.seconds);
        let lead = match failing[..] {
            [only] if reordering == Reordering::Full && can_lead(&schedule.units[only]) => {
                Some(only)
            }
            _ => None,
        };
        let usual_reason = if let Some(unit) = order_dependent.first() {
            Some(format!("{} depends on the order", unit.as_deref().unwrap_or("the suite")))
        } else if !failing.is_empty() && lead.is_none() {
            Some("another order could hide the last build's failure".to_owned())
        } else if schedule.is_ranked && !schedule.has_history {
            Some("this variant has no earlier build".to_owned())
        } else if reordering != Reordering::None && build.is_some_and(is_due_for_usual_order) {
            Some(format!("one build in {USUAL_EVERY} checks for failures that reordering hides"))
        } else {
            reason_not_to_order(schedule, reordering)
        };
        if usual_reason.is_none() {
            return Self { preview: Vec::new(), usual_reason, lead };
        }
        let excluded: Vec<&str> = order_dependent.iter().filter_map(Option::as_deref).collect();
        Self { preview: choose_preview(schedule, last_run, &excluded), usual_reason, lead: None }
    }
}

impl LastRun {
    /// Whether this test file or class has failed when run alone, with as many failed cases as in
    /// its last recorded run.
    pub(super) fn has_failed_alone(&self, unit: &Unit) -> bool {
        let alone = self.failed_alone.as_ref();
        alone.is_some_and(|(name, failures)| *name == unit.name && *failures == unit.failures)
    }

    /// Whether an extra, early run of tests that take `seconds`, plus the runner's startup, fits in
    /// [`PREVIEW_SHARE`] of the last full run's time. False if either time is unknown.
    pub(super) fn can_afford(&self, seconds: Option<f64>) -> bool {
        let times = seconds.zip(self.startup_seconds);
        times.is_some_and(|(tests, startup)| startup + tests <= PREVIEW_SHARE * self.seconds)
    }
}

/// Returns why reordering the job's tests is impossible or pointless, or `None` if they can be
/// reordered.
fn reason_not_to_order(schedule: &Schedule, reordering: Reordering) -> Option<String> {
    let reason = match reordering {
        _ if !schedule.is_ranked || schedule.units.is_empty() => {
            "the store has no results for this job's tests"
        }
        _ if schedule.is_partial => "the store names only the tests that have failed",
        Reordering::None if schedule.selection(RunMode::Usual).suspects.is_empty() => {
            "none of the first tests has failed before"
        }
        Reordering::None => "this command's tests cannot be reordered",
        _ => return None,
    };
    Some(reason.to_owned())
}

/// Whether this build is the one in every [`USUAL_EVERY`] that does not reorder its tests. A build
/// whose name is not a number is chosen by its hash.
fn is_due_for_usual_order(build: &str) -> bool {
    let number = build.parse().unwrap_or_else(|_| bucket(build, USUAL_EVERY));
    number.is_multiple_of(USUAL_EVERY)
}

/// Returns the indices of the files or classes to run alone before the job's real run: the first
/// that failed last time, however slow, and as many others with likely failures as fit in
/// [`PREVIEW_SHARE`] of a run's time. Those named in `excluded` are never chosen.
fn choose_preview(schedule: &Schedule, last_run: &LastRun, excluded: &[&str]) -> Vec<usize> {
    let is_allowed = |index: &usize| !excluded.contains(&&*schedule.units[*index].name);
    let mut chosen: Vec<_> = schedule.failing().into_iter().filter(is_allowed).take(1).collect();
    let mut seconds = chosen.first().map_or(Some(0.0), |&index| schedule.units[index].seconds);
    for (index, unit) in schedule.units.iter().enumerate() {
        let with_unit = seconds.zip(unit.seconds).map(|(so_far, more)| so_far + more);
        let is_candidate =
            !unit.suspects.is_empty() && is_allowed(&index) && chosen.first() != Some(&index);
        if is_candidate && last_run.can_afford(with_unit) {
            chosen.push(index);
            seconds = with_unit;
        }
    }
    chosen
}
