//! Ranks a job's tests, and narrows them to its selection, its shard and its budget.

use failfirst_engine::history::Names;
use failfirst_engine::matrix::Coverage;
use failfirst_engine::prioritize::{Branch, Learned, NextBuild};
use failfirst_engine::score::{Allowance, Overflow};

use super::assignment::Assignment;
use super::budget::spend;
use super::list::{List, Placed, is_at_a_loss};
use super::notes::{Notes, Subset};
use super::schedule::{Schedule, Scheduler};
use super::situation::{Past, Situation};
use super::{Order, Ordered, Selected, Shard, ShardPlan};
use crate::assemble;
use crate::common::files::FileError;
use crate::error::Error;
use crate::source::coverage::Error::NoKnownTests;
use crate::source::coverage::load::count_known;

impl Order {
    pub(super) fn arrange(
        &self,
        mut learned: Learned,
        variant: &str,
        situation: &Situation,
        past: Option<Past<'_>>,
    ) -> Result<Ordered, Error> {
        let keys = &self.job.keys.build;
        let notes = past.map(|past| Notes::of(past.store, &self.job));
        let build = NextBuild {
            branch: Branch::of(keys.branch.as_deref(), keys.pull_request),
            started_at: past.and_then(|past| past.layout.start_of(&keys.name)),
            change: situation.change.as_ref(),
            coverage: situation.coverage.as_ref(),
        };
        let coverage = situation.fetch_coverage();
        let as_covered = || self.covered_tests(coverage.as_ref()?, &learned);
        let lines = self.listed().or_else(as_covered);
        let list = List::of(lines, variant, &mut learned).map_err(assemble::Error::from)?;
        let allowance =
            Allowance { budget: self.budget.clone(), overflow: Some(Overflow::Planned) };
        let mut placed = list.rank(&learned, build, &allowance);
        match &self.runner {
            Some(its) if its.moves_cases => placed.sort_by_key(|line| line.is_free),
            Some(its) => {
                placed = list.rank_units(placed, its.runner, &learned, (build, &allowance))
            }
            None => {}
        }

        let mut ordered = Ordered::default();
        match coverage.map(|coverage| count_known(&coverage, &list.tests(learned.names()))) {
            Some(Err(cause)) if self.strict => return Err(NoKnownTests(cause).into()),
            Some(Err(cause)) => ordered.warnings.push(NoKnownTests(cause).to_string()),
            known => ordered.notes.extend(known.and_then(Result::ok)),
        }
        if let Some(selector) = &self.selector {
            let selection = list.select(&learned, (build, &allowance), selector);
            let own = learned.current(list.variant);
            let owed =
                own.map_or(&[][..], |own| own.owed(keys.branch.as_deref(), keys.pull_request));
            let selected = Selected::apply(selector, selection, owed, learned.names(), &mut placed);
            ordered.notes.push(selected.note(&placed));
            ordered.selected = Some(selected);
        }
        let assignment = self.assignment(&mut ordered.warnings);
        let is_elsewhere = |line: &mut Placed| {
            assignment.as_ref().is_some_and(|shards| !shards.is_own(&line.step.test))
        };
        let elsewhere = placed.extract_if(.., is_elsewhere).map(|line| line.step.test).collect();

        let is_ranked = !is_at_a_loss(&learned, build);
        if is_ranked || self.selector.is_some() && build.coverage.is_some() {
            if !list.has_history(&learned) && !learned.is_untaught() {
                ordered.notes.push(format!("the variant \"{variant}\" has no earlier build"));
            }
            let spent = spend(&allowance, &mut placed);
            ordered.warnings.extend(spent.warning);
            ordered.refusal = spent.refusal;
        } else {
            ordered.lacks_history = true;
        }
        ordered.schedule = self.runner.as_ref().map(|its| {
            let scheduler = Scheduler {
                runner: its,
                learned: &learned,
                variant: list.variant,
                is_ranked,
                is_listed: self.tests.is_some(),
                knows_change: build.change.is_some(),
            };
            scheduler.schedule(&placed, assignment, elsewhere)
        });
        if let Some(test) = ordered.schedule.as_ref().and_then(Schedule::unmatchable) {
            let warning = format!(
                "tests that are not listed run too, since the runner cannot match {}",
                test.name
            );
            ordered.warnings.push(warning);
        }
        // A runner also leaves out the tests that it last skipped, with the rest of their units.
        let left_out = placed.iter().filter(|line| !line.step.runs).map(|line| &line.step.test);
        ordered.rest = match &ordered.schedule {
            Some(schedule) => schedule.deferred.iter().map(|test| test.name.clone()).collect(),
            None => left_out.map(|test| test.name.clone()).collect(),
        };
        let note = |notes| self.note_subset(&placed, &ordered.rest, learned.names(), notes);
        if let Err(cause) = notes.iter().try_for_each(note) {
            let advice = "the store cannot note which tests are left out, so record with --partial";
            ordered.warnings.push(format!("{advice}: {cause}"));
        }
        ordered.steps = placed.into_iter().map(|placed| placed.step).collect();
        Ok(ordered)
    }

    /// None if the job runs every test. A shard does that if it cannot read the plan that the others may
    /// be going by.
    fn assignment(&self, warnings: &mut Vec<String>) -> Option<Assignment> {
        let shard = self.job.shard.filter(|shard| shard.count > 1)?;
        match self.plan.as_deref().map(ShardPlan::read).transpose() {
            Ok(plan) => Some(Assignment::new(self, shard, &plan.unwrap_or_default())),
            Err(cause) => {
                warnings.push(format!("this shard runs every test, since it has no plan: {cause}"));
                None
            }
        }
    }

    /// The coverage's tests, if the history has none of them. Given coverage may be of another project
    /// than the store in the working folder.
    fn covered_tests<'a>(&self, coverage: &'a Coverage, learned: &Learned) -> Option<Vec<&'a str>> {
        let known = || learned.names().tests().map(|(_, test)| test).collect::<Vec<_>>();
        let is_foreign =
            || !self.coverage.paths.is_empty() && count_known(coverage, &known()).is_err();
        (learned.is_untaught() || is_foreign())
            .then(|| coverage.tests().iter().map(String::as_str).collect())
    }

    fn note_subset(
        &self,
        placed: &[Placed],
        rest: &[String],
        names: &Names,
        notes: &Notes<'_>,
    ) -> Result<(), FileError> {
        if self.is_trial {
            return Ok(());
        }
        let deferred = placed.iter().filter(|line| !line.step.runs).flat_map(|line| &line.tests);
        notes.save_subset(Subset {
            shards: self.job.shard.iter().map(Shard::to_string).collect(),
            deferred: deferred.map(|&test| names.test(test).name.clone()).collect(),
            is_rest: self.tests.as_ref().is_some_and(|lines| notes.is_rest(lines)),
        })?;
        notes.save_rest(rest)
    }
}
