//! Decides whether an ordered run's verdict stands.

use std::collections::BTreeMap;

use super::check_tests::NOT_REACHED;
use super::leftovers;
use super::session::{Run, Session, Stop};
use crate::live::Schedule;
use crate::live::freshness::CLOCK_SLACK;
use crate::live::runners::{Purpose, Reach};
use crate::store::RunnerFact;

impl Session<'_> {
    /// Lets an ordered run stand if the order cannot have caused its verdict. Otherwise the usual order
    /// decides.
    pub(super) fn check_order(&mut self, schedule: &Schedule, run: Run) -> Result<Run, Stop> {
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

    pub(super) fn note_dependence(&mut self, unit: Option<&String>, how: &str) {
        self.warn(format!(
            "{} {how}, so it depends on the order or is flaky; \
             the next builds keep the usual order",
            unit.map_or("the run", String::as_str),
        ));
        self.memory.learn(RunnerFact::DependsOnOrder { unit: unit.cloned() });
    }
}
