//! Chooses between the two ways to bring failures forward.
//!
//! An *ordered run* moves the tests. It costs nothing if it passes, and if it fails the usual order
//! decides. A *preview* runs a few units alone, and then all run in the usual order. That costs a start
//! of the runner, but can change no verdict.

use super::memory::{LastRun, Memory};
use crate::live::Schedule;
use crate::live::runners::{Purpose, Reach};
use crate::live::shard::bucket;

/// The share of a run's time that a preview may take, unless a unit is failing.
const PREVIEW_SHARE: f64 = 0.04;
/// One build in so many keeps the usual order. A failure that only that order brings about would
/// otherwise never show. It is prime, so that builds numbered in steps have their turn too.
const USUAL_EVERY: usize = 11;

pub(super) struct Tactic {
    /// The places of the units to preview.
    pub(super) preview: Vec<usize>,
    /// Why the job's own run keeps the usual order. None if it is ordered.
    pub(super) usual_because: Option<String>,
    /// The place of a unit that must go first.
    pub(super) lead: Option<usize>,
}

impl Tactic {
    /// For a run whose verdict is not checked.
    pub(super) fn unchecked(schedule: &Schedule, memory: &Memory, reach: Reach) -> Self {
        let is_needed =
            reach == Reach::None || reach == Reach::Partial && !schedule.failing().is_empty();
        Self {
            preview: if is_needed { preview(schedule, &memory.last_run, &[]) } else { Vec::new() },
            usual_because: unordered(schedule, reach),
            lead: None,
        }
    }

    pub(super) fn checked(
        schedule: &Schedule,
        memory: &Memory,
        reach: Reach,
        build: Option<&str>,
    ) -> Self {
        let dependent: Vec<&str> = memory.dependent.iter().filter_map(Option::as_deref).collect();
        let failing = schedule.failing();
        // A failing unit that passes once it has moved may not have been fixed: what broke it may be a
        // test that used to run before it. That is ruled out if it has failed alone too.
        let lead = match failing[..] {
            [only]
                if reach == Reach::Whole
                    && memory.last_run.has_failed_alone(&schedule.units[only]) =>
            {
                Some(only).filter(|_| !memory.last_run.can_afford(schedule.units[only].seconds))
            }
            _ => None,
        };
        let usual_because = if let Some(unit) = memory.dependent.first() {
            Some(format!("{} depends on the order", unit.as_deref().unwrap_or("the suite")))
        } else if !failing.is_empty() && lead.is_none() {
            Some("another order could hide the last build's failure".to_owned())
        } else if schedule.is_ranked && !schedule.has_history {
            Some("this variant has no earlier build".to_owned())
        } else if reach != Reach::None && build.is_some_and(is_due_for_usual_order) {
            Some(format!("one build in {USUAL_EVERY} looks for failures that moving hides"))
        } else {
            unordered(schedule, reach)
        };
        match usual_because {
            None => Self { preview: Vec::new(), usual_because, lead },
            Some(_) => Self {
                preview: preview(schedule, &memory.last_run, &dependent),
                usual_because,
                lead: None,
            },
        }
    }
}

impl LastRun {
    /// Whether a preview of tests that take this long is too short to slow a passing build.
    pub(super) fn can_afford(&self, seconds: Option<f64>) -> bool {
        match (seconds, self.startup_seconds) {
            (Some(tests), Some(startup)) => startup + tests <= PREVIEW_SHARE * self.seconds,
            _ => false,
        }
    }
}

fn unordered(schedule: &Schedule, reach: Reach) -> Option<String> {
    let reason = match reach {
        _ if !schedule.is_ranked || schedule.units.is_empty() => {
            "the store has no results for this job's tests"
        }
        Reach::None if schedule.selection(Purpose::Usual).suspects.is_empty() => {
            "none of the first tests has failed before"
        }
        Reach::None => "this command cannot be given another order",
        _ => return None,
    };
    Some(reason.to_owned())
}

fn is_due_for_usual_order(build: &str) -> bool {
    build
        .parse::<usize>()
        .unwrap_or_else(|_| bucket(build, USUAL_EVERY))
        .is_multiple_of(USUAL_EVERY)
}

/// The first unit that is failing, whatever it costs, and as many more suspects as can be afforded.
fn preview(schedule: &Schedule, last_run: &LastRun, dependent: &[&str]) -> Vec<usize> {
    let movable = |place: &usize| !dependent.contains(&&*schedule.units[*place].name);
    let mut chosen: Vec<usize> = schedule.failing().into_iter().filter(movable).take(1).collect();
    let mut seconds = chosen.first().map_or(Some(0.0), |&place| schedule.units[place].seconds);
    for (place, unit) in schedule.units.iter().enumerate() {
        let with_it = seconds.zip(unit.seconds).map(|(so_far, more)| so_far + more);
        let is_candidate =
            !unit.suspects.is_empty() && movable(&place) && chosen.first() != Some(&place);
        if is_candidate && last_run.can_afford(with_it) {
            chosen.push(place);
            seconds = with_it;
        }
    }
    chosen
}
