//! Limits a job's ranked tests to its budget, which is a time or a number of tests. Tests that the
//! runner keeps together, such as a file or a class, are kept or left out as a whole.

use failfirst_engine::score::TestBudget;

use super::test_list::RankedLine;
use crate::common::format_numbers::{counted, duration};
use crate::error::Error;

/// A group of tests, such as a file or a class, that runs as a whole if it fits the job's budget,
/// with its cost in seconds and in tests.
struct UnitCost<'a> {
    name: String,
    /// The total expected duration of the group's tests, not counting any that the runner will
    /// skip.
    seconds: f64,
    tests: usize,
    lines: &'a mut [RankedLine],
}

/// Marks the ranked tests that do not fit the job's budget as not running, keeping each group (such
/// as a file or a class) whole. Returns a warning if the budget cannot work as intended, and an
/// error if it leaves nothing to run.
pub(super) fn apply_budget(
    limit: &TestBudget,
    ranked: &mut [RankedLine],
) -> Result<Option<String>, Error> {
    if !limit.is_limited() {
        return Ok(None);
    }
    let is_timed = ranked.iter().all(|line| line.step.expected_seconds.is_some());
    let units = ranked.chunk_by_mut(RankedLine::is_in_same_unit).map(UnitCost::of);
    let mut units: Vec<_> = units.filter(|unit| unit.tests > 0).collect();
    let costs: Vec<_> = units.iter().map(|unit| (unit.seconds, unit.tests)).collect();
    let fitting = limit.admit_groups(&costs);
    for (unit, &fits) in units.iter_mut().zip(&fitting) {
        unit.lines.iter_mut().for_each(|line| line.step.runs = fits);
    }

    let total_seconds = limit.seconds(units.iter().map(|unit| unit.seconds));
    if !fitting.contains(&true) {
        let size = |unit: &UnitCost<'_>| total_seconds.map_or(unit.tests as f64, |_| unit.seconds);
        let least = units.iter().min_by(|one, other| size(one).total_cmp(&size(other)));
        let Some(unit) = least else { return Ok(None) };
        let cost =
            total_seconds.map_or_else(|| counted(unit.tests, "test"), |_| duration(unit.seconds));
        return Err(Error::BudgetTooSmall {
            budget: limit.budget.to_string(),
            shortest: format!("{} ({cost})", unit.name),
            remedy: if unit.tests > 1 { "raise it, or give --unit case" } else { "raise it" },
        });
    }
    if limit.is_planned() && !is_timed {
        return Ok(Some("no duration is known, so every test fits the budget".to_owned()));
    }
    let is_too_long = |unit: &&UnitCost<'_>| match total_seconds {
        Some(total_seconds) => !unit.lines[0].step.runs && unit.seconds > total_seconds,
        None => limit.admit_groups(&[(unit.seconds, unit.tests)]) == [false],
    };
    let too_long: Vec<_> = units.iter().filter(is_too_long).collect();
    Ok(too_long.first().map(|first| {
        format!(
            "the whole budget is too short for {}, such as {}; from time to time, run the tests that --rest lists",
            counted(too_long.iter().map(|unit| unit.tests).sum(), "test"),
            first.name,
        )
    }))
}

impl<'a> UnitCost<'a> {
    fn of(lines: &'a mut [RankedLine]) -> Self {
        let running = || lines.iter().filter(|line| line.step.runs && !line.is_skipped);
        Self {
            name: lines[0].unit_name.clone().unwrap_or_else(|| lines[0].step.test.name.clone()),
            seconds: running().filter_map(|line| line.step.expected_seconds).sum(),
            tests: running().count(),
            lines,
        }
    }
}
