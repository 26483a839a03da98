//! Spends a job's budget, a unit at a time.

use failfirst_engine::score::Allowance;

use super::list::Placed;
use crate::common::format::{counted, duration};
use crate::error::Error;

/// A unit that would run but for the budget.
struct Costed<'a> {
    name: String,
    /// Of its tests that the runner is expected to run.
    seconds: f64,
    tests: usize,
    lines: &'a mut [Placed],
}

#[derive(Default)]
pub(super) struct Spent {
    /// Why the budget cannot work as it was meant.
    pub(super) warning: Option<String>,
    /// Set if it leaves nothing to run.
    pub(super) refusal: Option<Error>,
}

/// Marks the units that do not fit.
pub(super) fn spend(allowance: &Allowance, placed: &mut [Placed]) -> Spent {
    if !allowance.is_limited() {
        return Spent::default();
    }
    let is_timed = placed.iter().all(|line| line.step.expected_seconds.is_some());
    let units = placed.chunk_by_mut(Placed::is_with).map(Costed::of);
    let mut units: Vec<_> = units.filter(|unit| unit.tests > 0).collect();
    let costs: Vec<_> = units.iter().map(|unit| (unit.seconds, unit.tests)).collect();
    let fitting = allowance.admit_groups(&costs);
    for (unit, &fits) in units.iter_mut().zip(&fitting) {
        unit.lines.iter_mut().for_each(|line| line.step.runs = fits);
    }

    let whole = allowance.seconds(units.iter().map(|unit| unit.seconds));
    if !fitting.contains(&true) {
        let size = |unit: &Costed<'_>| whole.map_or(unit.tests as f64, |_| unit.seconds);
        let least = units.iter().min_by(|one, other| size(one).total_cmp(&size(other)));
        let refusal = least.map(|unit| Error::NothingFits {
            budget: allowance.budget.to_string(),
            shortest: match whole {
                Some(_) => format!("{} ({})", unit.name, duration(unit.seconds)),
                None => format!("{} ({})", unit.name, counted(unit.tests, "test")),
            },
            remedy: if unit.tests > 1 { "raise it, or give --unit case" } else { "raise it" },
        });
        return Spent { warning: None, refusal };
    }
    if allowance.is_planned() && !is_timed {
        let warning = Some("no duration is known, so every test fits the budget".to_owned());
        return Spent { warning, refusal: None };
    }
    let is_too_long = |unit: &&Costed<'_>| match whole {
        Some(whole) => !unit.lines[0].step.runs && unit.seconds > whole,
        None => allowance.admit_groups(&[(unit.seconds, unit.tests)]) == [false],
    };
    let too_long: Vec<_> = units.iter().filter(is_too_long).collect();
    let warning = too_long.first().map(|first| {
        format!(
            "the whole budget is too short for {}, such as {}; run what --rest lists from time to time",
            counted(too_long.iter().map(|unit| unit.tests).sum(), "test"),
            first.name,
        )
    });
    Spent { warning, refusal: None }
}

impl<'a> Costed<'a> {
    fn of(lines: &'a mut [Placed]) -> Self {
        let paying = || lines.iter().filter(|line| line.step.runs && !line.is_free);
        Self {
            name: lines[0].unit_name.clone().unwrap_or_else(|| lines[0].step.test.name.clone()),
            seconds: paying().filter_map(|line| line.step.expected_seconds).sum(),
            tests: paying().count(),
            lines,
        }
    }
}
