//! The runs of one job, in turn.

use super::check_tests::{NOT_REACHED, ran_most_of};
use super::files;
use super::session::{Run, Session, Stop};
use super::tactic::Tactic;
use crate::live::Schedule;
use crate::live::runners::{Instructions, Purpose, Reach};
use crate::live::schedule::Unit;

/// What `--repeat` is given.
const SCHEDULE_FILE: &str = "order.json";

impl Session<'_> {
    /// Returns the job's exit status.
    pub(super) fn run_job(
        &mut self,
        mut schedule: Schedule,
        checks_order: bool,
    ) -> Result<u8, Stop> {
        let purpose = if checks_order { Purpose::OrderedUntilFailure } else { Purpose::Ordered };
        let mut ordered = self.instruct(&schedule.selection(purpose));
        let tactic = match checks_order {
            true => Tactic::checked(&schedule, &self.memory, ordered.reach, self.owner.job.build()),
            false => Tactic::unchecked(&schedule, &self.memory, ordered.reach),
        };
        match tactic.lead {
            None => self.memory.last_run.failed_alone = None,
            Some(0) => {}
            Some(lead) => {
                schedule.units[..=lead].rotate_right(1);
                ordered = self.instruct(&schedule.selection(purpose));
            }
        }
        let previewed: Vec<&Unit> = tactic.preview.iter().map(|&at| &schedule.units[at]).collect();
        let has_passed_alone = self.preview(&schedule, &previewed)? && checks_order;

        let run = match tactic.usual_because {
            None if checks_order => {
                let run = self.run_ordered(&schedule, purpose, ordered)?;
                self.check_order(&schedule, run)?
            }
            None => self.run_ordered(&schedule, purpose, ordered)?,
            Some(reason) => {
                let passed = if has_passed_alone { &previewed[..] } else { &[] };
                self.keep_usual_order(&schedule, &ordered, &reason, passed)?
            }
        };
        let run = self.check_what_ran(&schedule, run)?;
        self.note_time(&schedule, &run);
        Ok(run.status)
    }

    /// The job's own run, after a preview in which the units `passed_alone`. `ordered` has the instructions
    /// that were not used.
    fn keep_usual_order(
        &mut self,
        schedule: &Schedule,
        ordered: &Instructions,
        reason: &str,
        passed_alone: &[&Unit],
    ) -> Result<Run, Stop> {
        // A run that moves nothing can show the name of the file that the next reads its order from.
        // The preview may just have done so, which is why the runner is asked again.
        let lacks_name = ordered.reach == Reach::None && !ordered.order_file_prefixes.is_empty();
        let showing_name = lacks_name
            .then(|| self.instruct(&schedule.selection(Purpose::Ordered)))
            .filter(|given| given.reach == Reach::None);
        let purpose = match passed_alone {
            [] => Purpose::Usual,
            _ => Purpose::UsualWithResults,
        };
        let given = showing_name.unwrap_or_else(|| self.instruct(&schedule.selection(purpose)));
        let run =
            self.run(&format!("the tests in their usual order, since {reason}"), purpose, given)?;
        // Another test may have broken it, or its own preview. Either way it is not previewed again.
        for unit in passed_alone.iter().filter(|it| run.observed.failed.contains_key(&it.name)) {
            self.note_dependence(Some(&unit.name), "passed alone and then failed");
        }
        Ok(run)
    }

    fn run_ordered(
        &mut self,
        schedule: &Schedule,
        purpose: Purpose,
        given: Instructions,
    ) -> Result<Run, Stop> {
        let saved = serde_json::to_vec(schedule).expect("it is plain data");
        files::write(&self.folder.absolute.join(SCHEDULE_FILE), &saved)?;
        let running = format!(
            "the tests in order of risk, with {} first of {} ranked; \
             to repeat this order, give --repeat {}",
            schedule.units[0].name,
            schedule.units.len(),
            self.folder.shown.join(SCHEDULE_FILE).display(),
        );
        let run = self.run(&running, purpose, given)?;
        if run.observed.has_own_order {
            self.warn("no test was moved, since a plugin or an option sets their order".to_owned());
        }
        Ok(run)
    }

    pub(super) fn run_usual(&mut self, schedule: &Schedule, purpose: Purpose) -> Result<Run, Stop> {
        let given = self.instruct(&schedule.selection(purpose));
        self.run("the tests in their usual order", purpose, given)
    }

    /// Runs these units alone. Returns whether they ran and passed.
    pub(super) fn preview(&mut self, schedule: &Schedule, units: &[&Unit]) -> Result<bool, Stop> {
        let Some(first) = units.first() else { return Ok(false) };
        let given = self.instruct(&schedule.preview(units));
        if !given.only_listed {
            return Ok(false);
        }
        let running = match units.len() - 1 {
            0 => format!("{} alone, as a preview", first.name),
            more => format!("{} and {more} more alone, as a preview", first.name),
        };
        let run = self.run(&running, Purpose::Preview, given)?;
        self.discard(&run, "it was a preview", true);

        let observed = &run.observed;
        let others =
            schedule.units.iter().filter(|unit| units.iter().all(|it| it.name != unit.name));
        if observed.has_plugin == Some(false) || ran_most_of(others.map(|it| it.name.clone()), &run)
        {
            self.warn(NOT_REACHED.to_owned());
            return Ok(false);
        }
        let seconds: f64 = units.iter().filter_map(|unit| unit.seconds).sum();
        self.memory.last_run.startup_seconds = Some((run.seconds - seconds).max(0.0));
        let could_lead = units.len() == 1 && run.status != 0 && !observed.has_own_order;
        let failures = observed.failed.get(&first.name).filter(|_| could_lead);
        self.memory.last_run.failed_alone = failures.map(|&count| (first.name.clone(), count));
        // A threshold of coverage fails any preview, so its status does not tell.
        Ok(observed.has_tests == Some(true)
            && observed.failed.is_empty()
            && observed.skipped.is_empty())
    }

    fn note_time(&mut self, schedule: &Schedule, run: &Run) {
        let last_run = &mut self.memory.last_run;
        last_run.seconds = run.seconds;
        // If the tests ran one after another, a start costs no more than the rest of the time.
        let rest = Some(run.seconds - schedule.expected_seconds()).filter(|&rest| rest >= 0.0);
        last_run.startup_seconds =
            last_run.startup_seconds.or(rest.filter(|_| schedule.is_ranked && run.status == 0));
    }
}
