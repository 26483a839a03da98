//! Checks that a run had the tests that it was meant to.

use std::collections::BTreeSet;

use super::session::{Run, Session, Stop};
use crate::error::Error;
use crate::live::Schedule;
use crate::live::runners::{Instructions, Purpose};

pub(super) const NOT_REACHED: &str = "the order never reached the runner; the command must pass on \
    the arguments that follow it, as `npm test --` does";

impl Session<'_> {
    /// Holds the job's last run against what it was meant to run.
    pub(super) fn check_what_ran(&mut self, schedule: &Schedule, run: Run) -> Result<Run, Stop> {
        let observed = &run.observed;
        if run.given.changes_nothing() {
            return Ok(run);
        }
        if run.status != 0 && !observed.shows_a_start() {
            let plain = self
                .run_plain(&run, "it failed before any test, and our arguments may be the cause")?;
            if plain.status == 0 {
                self.warn(NOT_REACHED.to_owned());
            }
            return Ok(plain);
        }
        if observed.has_plugin == Some(false) || self.ran_what_was_left_out(schedule, &run) {
            self.warn(NOT_REACHED.to_owned());
        }
        let is_filtered =
            schedule.is_listed || schedule.shard.is_some() || !schedule.deferred.is_empty();
        if run.status != 0 || observed.has_tests != Some(false) || !is_filtered {
            return Ok(run);
        }

        let has_units = !schedule.units.is_empty();
        let has_no_share = observed.found_others || !has_units && !run.given.allows_no_tests;
        if has_units && !schedule.deferred.is_empty() {
            self.discard(&run, "none of the tests that were picked exists any more", false);
            let whole = schedule.with_nothing_deferred();
            let run = self.run_usual(&whole, Purpose::Usual)?;
            self.check_what_ran(&whole, run)
        } else if schedule.shard.is_some() && has_no_share {
            Ok(run)
        } else if schedule.shard.is_none() && schedule.is_listed {
            Err(Stop::Failed(Error::NoListedTestRan))
        } else {
            self.run_plain(&run, "it ran no test")
        }
    }

    fn run_plain(&mut self, discarded: &Run, since: &str) -> Result<Run, Stop> {
        self.discard(discarded, since, false);
        self.run("the command unchanged", Purpose::Usual, Instructions::default())
    }

    /// Whether most of the units that it was told to leave out ran, though the runner's filter can name them.
    fn ran_what_was_left_out(&self, schedule: &Schedule, run: &Run) -> bool {
        if run.observed.ran.is_empty() || !run.given.warnings.is_empty() {
            return false;
        }
        let own: BTreeSet<_> = schedule.units.iter().map(|unit| &unit.name).collect();
        let left_out = schedule.left_out().map(|test| self.owner.runner.unit_name(test));
        ran_most_of(left_out.filter(|name| !own.contains(name)), run)
    }
}

/// Whether most of these units ran. A filter may let a few through, so less is no sign that it was ignored.
pub(super) fn ran_most_of(units: impl Iterator<Item = String>, run: &Run) -> bool {
    let units: BTreeSet<String> = units.collect();
    2 * units.intersection(&run.observed.ran).count() > units.len()
}
