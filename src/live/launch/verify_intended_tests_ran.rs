//! Checks that a job's last run executed the intended tests, so that no job passes by running none.

use super::executor::{ARGUMENTS_LOST, Abort, Executor, Run};
use crate::error::Error;
use crate::live::Schedule;
use crate::live::runners::{RunMode, RunSetup};

impl Executor<'_> {
    /// Checks that the job's last run executed the tests in `schedule`, and returns the run that
    /// decides the job's verdict. If the runner rejected our arguments or found no test, that may
    /// be a new run.
    pub(super) fn check_what_ran(&mut self, schedule: &Schedule, run: Run) -> Result<Run, Abort> {
        let results = &run.results;
        if run.setup.changes_nothing() {
            return Ok(run);
        }
        if run.status != 0 && !results.accepted_arguments() {
            let reason = "it failed before any test, and the arguments that failfirst added may be the cause";
            let unchanged = self.rerun_unchanged(&run, reason)?;
            if unchanged.status == 0 {
                self.warn(ARGUMENTS_LOST);
            }
            return Ok(unchanged);
        }
        if results.has_plugin == Some(false) || self.ignored_filter(schedule, &run) {
            self.warn(ARGUMENTS_LOST);
        }
        let is_filtered =
            schedule.is_listed || schedule.shard.is_some() || !schedule.deferred.is_empty();
        if run.status != 0 || results.has_tests != Some(false) || !is_filtered {
            return Ok(run);
        }

        // A filtered run has passed without running any test.
        let has_units = !schedule.units.is_empty();
        let has_no_share = results.found_others || !has_units && !run.setup.allows_no_tests;
        if has_units && !schedule.deferred.is_empty() {
            self.discard(&run, "none of the tests that were picked exists any more");
            let whole = schedule.with_nothing_deferred();
            let run = self.run_usual(&whole, RunMode::Usual)?;
            self.check_what_ran(&whole, run)
        } else if schedule.shard.is_some() && has_no_share {
            Ok(run)
        } else if schedule.shard.is_none() && schedule.is_listed {
            Err(Abort::Failed(Error::NoListedTestRan))
        } else {
            self.rerun_unchanged(&run, "it ran no test")
        }
    }

    /// Discards a run, and runs the user's command with none of our arguments.
    fn rerun_unchanged(&mut self, discarded: &Run, reason: &str) -> Result<Run, Abort> {
        self.discard(discarded, reason);
        self.run("the command unchanged", RunMode::Usual, RunSetup::default())
    }

    /// Whether the runner ran most of the files or classes that our filter should have left out. A
    /// run whose filter was already known to be incomplete is not checked.
    fn ignored_filter(&self, schedule: &Schedule, run: &Run) -> bool {
        if run.results.ran.is_empty() || !run.setup.warnings.is_empty() {
            return false;
        }
        let left_out = schedule.left_out().map(|test| self.key.runner.unit_name(test));
        run.results.ran_most_of(left_out, &schedule.units)
    }
}
