//! The runs of one job, and the checks that decide whether each stands.

use std::collections::{BTreeMap, BTreeSet};

use super::super::Schedule;
use super::super::freshness::CLOCK_SLACK;
use super::super::schedule::Unit;
use super::session::{Run, Session, Stop};
use super::tactic::Tactic;
use super::{files, leftovers};
use crate::runners::{Instructions, Purpose, Reach};
use crate::store::RunnerFact;
use crate::workflow::Error;

/// What `--repeat` is given.
const SCHEDULE_FILE: &str = "order.json";
const NOT_REACHED: &str = "the order never reached the runner, so the command must pass on the \
    arguments that follow it; for npm, end it with `--`";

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
                // A run that moves nothing may still show how the next one can. The preview may just
                // have done so, which is why the runner is asked again.
                let learning = (ordered.reach == Reach::None
                    && !ordered.order_file_prefixes.is_empty())
                .then(|| self.instruct(&schedule.selection(purpose)))
                .filter(|given| given.reach == Reach::None);
                let purpose =
                    if has_passed_alone { Purpose::UsualWithResults } else { Purpose::Usual };
                let given = learning.unwrap_or_else(|| self.instruct(&schedule.selection(purpose)));
                let running = format!("the tests in their usual order, since {reason}");
                let run = self.run(&running, purpose, given)?;
                // Another test may have broken it, or its own preview. Either way, that is not to be repeated.
                let failed =
                    previewed.iter().filter(|it| run.observed.failed.contains_key(&it.name));
                for unit in failed.filter(|_| has_passed_alone) {
                    self.note_dependence(Some(&unit.name), "passed alone and then failed");
                }
                run
            }
        };
        let run = self.check_what_ran(&schedule, run)?;
        self.note_time(&schedule, &run);
        Ok(run.status)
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
            "the tests in order of risk, with {} first of {} ranked; to repeat this order, give --repeat {}",
            schedule.units[0].name,
            schedule.units.len(),
            self.folder.shown.join(SCHEDULE_FILE).display(),
        );
        self.run(&running, purpose, given)
    }

    fn run_usual(&mut self, schedule: &Schedule, purpose: Purpose) -> Result<Run, Stop> {
        let given = self.instruct(&schedule.selection(purpose));
        self.run("the tests in their usual order", purpose, given)
    }

    /// Runs these units alone. Returns whether they ran and passed.
    fn preview(&mut self, schedule: &Schedule, units: &[&Unit]) -> Result<bool, Stop> {
        let Some(first) = units.first() else { return Ok(false) };
        let given = self.instruct(&schedule.preview(units));
        if !given.only_listed {
            return Ok(false);
        }
        let running = match units.len() - 1 {
            0 => format!("{} alone, as a preview", first.name),
            more => {
                format!("{} and {} more alone, as a preview", first.name, more)
            }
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
        let failures =
            observed.failed.get(&first.name).filter(|_| units.len() == 1 && run.status != 0);
        self.memory.last_run.failed_alone = failures.map(|&count| (first.name.clone(), count));
        // A threshold of coverage fails any preview, so its status does not tell.
        Ok(observed.has_tests == Some(true)
            && observed.failed.is_empty()
            && observed.skipped.is_empty())
    }

    /// Lets an ordered run stand if the order cannot have caused its verdict. Otherwise the usual order
    /// decides.
    fn check_order(&mut self, schedule: &Schedule, run: Run) -> Result<Run, Stop> {
        let observed = &run.observed;
        let has_failed = run.status != 0 || !observed.failed.is_empty();
        if observed.kept_order && !(has_failed && run.given.stops_early) {
            return Ok(run);
        }
        if has_failed {
            return self.check_failure(schedule, &run);
        }
        self.memory.lower_usual_skips(&observed.skipped);
        // With no history to say that they are usual, skips are checked.
        let skips = self.memory.new_skips(self.owner, observed.skipped.clone());
        let skips = skips.unwrap_or_else(|_| observed.skipped.clone());
        if skips.is_empty() { Ok(run) } else { self.check_skips(schedule, &run, skips) }
    }

    fn check_failure(&mut self, schedule: &Schedule, run: &Run) -> Result<Run, Stop> {
        let failed = &run.observed.failed;
        let since = match failed.keys().next() {
            Some(unit) => format!("{unit} failed, and the order may be the cause"),
            None => "only a failure in the usual order is sure".to_owned(),
        };
        self.discard(run, &since, false);

        // If it fails alone too, the next build can move it and believe a pass.
        let unit =
            schedule.units.iter().find(|unit| failed.len() == 1 && failed.contains_key(&unit.name));
        let last_run = &mut self.memory.last_run;
        match unit {
            _ if run.status == 0 => last_run.failed_alone = None,
            Some(unit) if last_run.has_failed_alone(unit) => {}
            Some(unit) if run.given.reach == Reach::Whole && !last_run.can_afford(unit.seconds) => {
                self.preview(schedule, &[&unit.suspected()])?;
            }
            _ => last_run.failed_alone = None,
        }

        let mut usual = self.run_usual(schedule, Purpose::Usual)?;
        if usual.status != 0 || run.status == 0 {
            return Ok(usual);
        }
        if !run.observed.shows_a_start() {
            self.warn(NOT_REACHED.to_owned());
            return Ok(usual);
        }
        if !run.observed.kept_order {
            let units = failed.keys().map(Some).chain(failed.is_empty().then_some(None));
            units.for_each(|unit| {
                self.note_dependence(unit, "failed only once the tests were moved")
            });
        }
        // A test may write what it lacks, such as a snapshot, and then pass for that reason alone.
        let store = &self.owner.job.store;
        let left = leftovers::written_within(
            &self.project,
            store,
            run.started..usual.started - CLOCK_SLACK,
        );
        let Some(file) = left.filter(|_| self.memory.last_run.failed_alone.is_none()) else {
            return Ok(usual);
        };
        self.warn(format!(
            "the failure stands, since the run that failed wrote {file}, and the tests may have passed only \
             because of that file; commit it, or have git ignore it"
        ));
        usual.status = run.status;
        Ok(usual)
    }

    fn check_skips(
        &mut self,
        schedule: &Schedule,
        run: &Run,
        skips: BTreeMap<String, u64>,
    ) -> Result<Run, Stop> {
        let what = skips.keys().next().map_or("it", String::as_str);
        self.discard(
            run,
            &format!("{what} skipped more tests than it used to, and the order may be the cause"),
            false,
        );
        let usual = self.run_usual(schedule, Purpose::UsualWithResults)?;
        for (unit, count) in skips {
            match usual.observed.skipped.get(&unit) >= Some(&count) {
                true => self.memory.learn(RunnerFact::Skips { unit, count }),
                false => {
                    self.note_dependence(Some(&unit), "was skipped only once the tests were moved")
                }
            }
        }
        Ok(usual)
    }

    fn note_dependence(&mut self, unit: Option<&String>, how: &str) {
        self.warn(format!(
            "{} {how}, so it depends on the order or is flaky; \
             the next builds keep the usual order",
            unit.map_or("the run", String::as_str),
        ));
        self.memory.learn(RunnerFact::DependsOnOrder { unit: unit.cloned() });
    }

    /// Holds the job's last run against what it was meant to run.
    fn check_what_ran(&mut self, schedule: &Schedule, run: Run) -> Result<Run, Stop> {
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

    fn note_time(&mut self, schedule: &Schedule, run: &Run) {
        let last_run = &mut self.memory.last_run;
        last_run.seconds = run.seconds;
        // If the tests ran one after another, a start costs no more than the rest of the time.
        let rest = Some(run.seconds - schedule.expected_seconds()).filter(|&rest| rest >= 0.0);
        last_run.startup_seconds =
            last_run.startup_seconds.or(rest.filter(|_| schedule.is_ranked && run.status == 0));
    }
}

/// A filter may let a few tests through, so only this shows that there was none.
fn ran_most_of(units: impl Iterator<Item = String>, run: &Run) -> bool {
    let units: BTreeSet<String> = units.collect();
    2 * units.intersection(&run.observed.ran).count() > units.len()
}
