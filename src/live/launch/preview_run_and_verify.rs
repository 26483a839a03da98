//! Goes through the runs of one job: an optional early run of a few likely failures (a preview),
//! the real run, and the checks that decide whether the real run must be repeated.

use super::executor::{ARGUMENTS_LOST, Abort, Executor, Run};
use super::run_plan::RunPlan;
use super::write_and_restore_files;
use crate::live::job_test_order::{Schedule, Unit};
use crate::live::runners::{Reordering, RunMode, RunSetup};

/// The name of the file in which the order of a run's tests is saved, for `order --repeat`.
const SCHEDULE_FILE: &str = "order.json";

impl Executor<'_> {
    /// Makes all the runs of a job, and returns the exit status of the one that decides its
    /// verdict. With `checked`, a failure among reordered tests must be confirmed in the runner's
    /// own order.
    pub(super) fn run_job(&mut self, mut schedule: Schedule, checked: bool) -> Result<u8, Abort> {
        let mode = if checked { RunMode::OrderedUntilFailure } else { RunMode::Ordered };
        let mut ordered = self.prepare(&schedule.selection(mode));
        let build = self.key.job.build();
        let plan = match checked {
            true => RunPlan::checked(&schedule, &self.state, ordered.reordering, build),
            false => RunPlan::unchecked(&schedule, &self.state.last_run, ordered.reordering),
        };
        match plan.lead {
            None => self.state.last_run.failed_alone = None,
            Some(0) => {}
            Some(lead) => {
                schedule.units[..=lead].rotate_right(1);
                ordered = self.prepare(&schedule.selection(mode));
            }
        }
        let previewed: Vec<_> = plan.preview.iter().map(|&index| &schedule.units[index]).collect();
        let has_passed_alone = self.preview(&schedule, &previewed)? && checked;

        let run = if let Some(reason) = plan.usual_reason {
            let passed = if has_passed_alone { &previewed[..] } else { &[] };
            self.keep_usual_order(&schedule, &ordered, &reason, passed)?
        } else {
            let run = self.run_ordered(&schedule, mode, ordered)?;
            if checked { self.check_order(&schedule, run)? } else { run }
        };
        let run = self.check_what_ran(&schedule, run)?;
        self.record_timing(&schedule, &run);
        Ok(run.status)
    }

    /// Makes the job's real run without reordering its tests, and prints the `reason`. `ordered` is
    /// the setup that would have reordered them. `passed_alone` has the files or classes that have
    /// just passed on their own: any that now fails is recorded as depending on test order.
    fn keep_usual_order(
        &mut self,
        schedule: &Schedule,
        ordered: &RunSetup,
        reason: &str,
        passed_alone: &[&Unit],
    ) -> Result<Run, Abort> {
        // Old Surefire reads its order from a file whose name must be learned first. Until then,
        // the setup for an ordered run moves nothing and reveals that name, so it is used here. The
        // preview may just have revealed the name, so the setup is prepared again to find out.
        let lacks_name =
            ordered.reordering == Reordering::None && !ordered.order_file_prefixes.is_empty();
        let revealing_name = lacks_name
            .then(|| self.prepare(&schedule.selection(RunMode::Ordered)))
            .filter(|setup| setup.reordering == Reordering::None);
        let mode = if passed_alone.is_empty() { RunMode::Usual } else { RunMode::UsualWithResults };
        let setup = revealing_name.unwrap_or_else(|| self.prepare(&schedule.selection(mode)));
        let run =
            self.run(&format!("the tests in their usual order, since {reason}"), mode, setup)?;
        // A unit that passed alone and now fails was broken by another test, or by its own preview.
        // Either way it must not be previewed again.
        for unit in passed_alone.iter().filter(|unit| run.results.failed.contains_key(&unit.name)) {
            self.record_dependence(Some(&unit.name), "passed alone and then failed");
        }
        Ok(run)
    }

    /// Saves the schedule for `--repeat`, and runs the tests in its order.
    fn run_ordered(
        &mut self,
        schedule: &Schedule,
        mode: RunMode,
        setup: RunSetup,
    ) -> Result<Run, Abort> {
        let saved = serde_json::to_vec(schedule).expect("a schedule is plain data");
        write_and_restore_files::write(&self.folder.absolute.join(SCHEDULE_FILE), &saved)?;
        let description = format!(
            "the tests in order of risk, with {} first of {} ranked; \
             to repeat this order, give --repeat {}",
            schedule.units[0].name,
            schedule.units.len(),
            self.folder.shown.join(SCHEDULE_FILE).display(),
        );
        let run = self.run(&description, mode, setup)?;
        if run.results.has_own_order {
            self.warn("the tests were not reordered, since a plugin or an option sets their order");
        }
        Ok(run)
    }

    /// Runs the schedule's tests without reordering them.
    pub(super) fn run_usual(&mut self, schedule: &Schedule, mode: RunMode) -> Result<Run, Abort> {
        let setup = self.prepare(&schedule.selection(mode));
        self.run("the tests in their usual order", mode, setup)
    }

    /// Runs these files or classes alone, to show a failure early, and discards the run. Returns
    /// whether they ran and passed with no skips. Nothing is started if the runner cannot be
    /// limited to them.
    pub(super) fn preview(&mut self, schedule: &Schedule, units: &[&Unit]) -> Result<bool, Abort> {
        let Some(first) = units.first() else { return Ok(false) };
        let setup = self.prepare(&schedule.preview(units));
        if !setup.only_listed {
            return Ok(false);
        }
        let description = match units.len() - 1 {
            0 => format!("{} alone, as a preview", first.name),
            more => format!("{} and {more} more alone, as a preview", first.name),
        };
        let run = self.run(&description, RunMode::Preview, setup)?;
        self.discard(&run, "it was a preview");

        let results = &run.results;
        let all = schedule.units.iter().map(|unit| unit.name.clone());
        if results.has_plugin == Some(false) || results.ran_most_of(all, units.iter().copied()) {
            self.warn(ARGUMENTS_LOST);
            return Ok(false);
        }
        let seconds: f64 = units.iter().filter_map(|unit| unit.seconds).sum();
        self.state.last_run.startup_seconds = Some((run.seconds - seconds).max(0.0));
        let could_lead = units.len() == 1 && run.status != 0 && !results.has_own_order;
        let failures = results.failed.get(&first.name).filter(|_| could_lead);
        self.state.last_run.failed_alone = failures.map(|&count| (first.name.clone(), count));
        // The exit status is ignored, since a coverage threshold would fail any preview.
        Ok(results.has_tests == Some(true)
            && results.failed.is_empty()
            && results.skipped.is_empty())
    }

    /// Records how long the run took, and estimates the runner's startup time if that is unknown.
    fn record_timing(&mut self, schedule: &Schedule, run: &Run) {
        let last_run = &mut self.state.last_run;
        last_run.seconds = run.seconds;
        // If the tests ran one after another, startup took at most the time that they did not.
        let rest = run.seconds - schedule.expected_seconds();
        if rest >= 0.0 && schedule.is_ranked && run.status == 0 {
            last_run.startup_seconds.get_or_insert(rest);
        }
    }
}
