//! Ranks a job's tests, and then narrows them to those that `select` picks, that belong to the
//! job's shard, and that fit its budget.

use failfirst_engine::coverage_matrix::Coverage;
use failfirst_engine::history::{CurrentTests, Names};
use failfirst_engine::prioritize::{Branch, NextBuild, NextJob, Orderer};
use failfirst_engine::score::{Overflow, TestBudget};

use super::budget::apply_budget;
use super::code_context::CodeContext;
use super::job_test_order::{Schedule, Scheduler};
use super::load_diff_and_coverage::StoredHistory;
use super::notes_between_commands::{Notes, Subset};
use super::shard_assignment::ShardAssignment;
use super::test_list::{RankedLine, TestList, rank_units};
use super::{Order, OrderOutcome, SelectOutcome, Shard, ShardPlan};
use crate::assemble;
use crate::common::files::{FileError, read_json};
use crate::error::Error;
use crate::source::coverage::Error::NoKnownTests;
use crate::source::coverage::load::describe_matched_tests;
use crate::source::index::SourceIndex;

const ONLY_FAILURES: &str = "this is not every test, since the variant's jobs do not name their \
    passing tests; pass --tests or --format to order them all, or record with --repo";

impl Order {
    /// Ranks the job's tests, marks those that do not run, and notes in the store what was left
    /// out.
    pub(super) fn rank_and_filter(
        &self,
        mut orderer: Orderer,
        variant: &str,
        context: &mut CodeContext,
        source: Option<SourceIndex>,
        history: Option<StoredHistory<'_>>,
    ) -> Result<OrderOutcome, Error> {
        let keys = &self.job.keys.build;
        let notes = history.map(|history| Notes::of(history.index.store(), &self.job));
        let coverage = context.coverage.as_ref().and_then(|coverage| (coverage.measured.fetch)());
        let as_covered = || self.covered_tests(coverage.as_ref()?, &orderer);
        let units = self.first_build_units(context, &orderer);
        let in_source = || Some(units.as_ref()?.iter().map(String::as_str).collect());
        let lines = self.listed().or_else(as_covered).or_else(in_source);
        let list = TestList::of(lines, variant, &mut orderer).map_err(assemble::Error::from)?;
        let evidence =
            context.source_evidence(source, &list, orderer.names(), history, &keys.name)?;
        let build = NextBuild {
            branch: Branch::of(keys.branch.as_deref(), keys.pull_request),
            started_at: history.and_then(|history| history.index.start_of(&keys.name)),
            change: context.change.as_ref(),
            coverage: context.coverage.as_ref(),
            source_evidence: Some(&evidence.by_test),
        };
        let budget = TestBudget { budget: self.budget.clone(), overflow: Some(Overflow::Planned) };
        let job = NextJob { variant: list.variant, build, budget: &budget, groups: &list.groups };
        let mut ranked = list.rank(&orderer, &job);
        match &self.runner {
            Some(options) if options.moves_cases => ranked.sort_by_key(|line| line.is_skipped),
            Some(options) => ranked = rank_units(ranked, options.runner, &orderer, &job),
            None => {}
        }

        let is_ranked = orderer.can_order(&job);
        ranked.iter_mut().filter(|_| is_ranked).for_each(|line| evidence.explain(line));

        let mut ordered = OrderOutcome::default();
        let current = orderer.current_tests(list.variant);
        let is_partial = self.tests.is_none() && current.is_some_and(CurrentTests::is_partial);
        if is_partial && self.runner.is_none() {
            ordered.warnings.push(ONLY_FAILURES.to_owned());
        }
        let names = orderer.names();
        match coverage.map(|coverage| describe_matched_tests(&coverage, &list.tests(names))) {
            Some(Err(cause)) if self.strict => return Err(NoKnownTests(cause).into()),
            Some(Err(cause)) => ordered.warnings.push(NoKnownTests(cause).to_string()),
            known => ordered.notes.extend(known.and_then(Result::ok)),
        }
        if let Some(selector) = &self.selector {
            let own = orderer.current_tests(list.variant);
            let owed =
                own.map_or(&[][..], |own| own.unreached(keys.branch.as_deref(), keys.pull_request));
            let selected = SelectOutcome::apply(selector, &orderer, &job, owed, &mut ranked);
            ordered.notes.push(selected.note(&ranked));
            ordered.selected = Some(selected);
        }
        let assignment = self.assignment(&mut ordered.warnings);
        let is_elsewhere = |line: &mut RankedLine| {
            assignment.as_ref().is_some_and(|shards| !shards.is_own(&line.step.test))
        };
        let elsewhere = ranked.extract_if(.., is_elsewhere).map(|line| line.step.test).collect();

        if is_partial && budget.is_limited() {
            ordered.warnings.push(
                "the budget is ignored, since the variant's jobs do not name their passing tests"
                    .to_owned(),
            );
        }
        // The source code alone is too little to leave a test out by.
        let uses_coverage = is_ranked || self.selector.is_some();
        if !orderer.is_empty() || uses_coverage && build.coverage.is_some() {
            if orderer.current_tests(list.variant).is_none() && !orderer.is_empty() {
                ordered.notes.push(format!("the variant \"{variant}\" has no earlier build"));
            }
            // A budget would leave out tests that have failed, and run all the unknown ones.
            let budget = if is_partial { TestBudget::default() } else { budget.clone() };
            match apply_budget(&budget, &mut ranked) {
                Ok(warning) => ordered.warnings.extend(warning),
                Err(refusal) => ordered.refusal = Some(refusal),
            }
        } else {
            ordered.lacks_history = !is_ranked;
            if is_ranked && budget.is_limited() {
                ordered
                    .notes
                    .push("every test runs, since no earlier build is recorded".to_owned());
            }
        }
        ordered.schedule = self.runner.as_ref().map(|options| {
            let scheduler = Scheduler {
                runner: options,
                orderer: &orderer,
                variant: list.variant,
                is_ranked,
                is_listed: self.tests.is_some(),
                is_partial,
                knows_change: build.change.is_some(),
            };
            scheduler.schedule(&ranked, assignment, elsewhere)
        });
        if let Some(test) = ordered.schedule.as_ref().and_then(Schedule::unmatchable) {
            let warning = "tests that are not listed run too, since the runner cannot match";
            ordered.warnings.push(format!("{warning} {}", test.name));
        }
        // A runner also leaves out the tests that it last skipped, with the rest of their units.
        let left_out = ranked.iter().filter(|line| !line.step.runs).map(|line| &line.step.test);
        ordered.rest = match &ordered.schedule {
            Some(schedule) => schedule.deferred.iter().map(|test| test.name.clone()).collect(),
            None => left_out.map(|test| test.name.clone()).collect(),
        };
        let note = |notes| self.save_subset(&ranked, &ordered.rest, names, notes);
        if let Err(cause) = notes.iter().try_for_each(note) {
            let problem = "the list of tests that are left out cannot be saved";
            ordered.warnings.push(format!("{problem}: {cause}; run `record` with --partial"));
        }
        ordered.steps = ranked.into_iter().map(|line| line.step).collect();
        Ok(ordered)
    }

    /// Divides the tests among the build's shards. Returns `None` if this job runs every test: it
    /// is not a shard, or it cannot read the `--plan` file that the other shards may be using.
    fn assignment(&self, warnings: &mut Vec<String>) -> Option<ShardAssignment> {
        let shard = self.job.shard.filter(|shard| shard.count > 1)?;
        let plan =
            self.plan.as_deref().map(read_json::<ShardPlan>).transpose().inspect_err(|cause| {
                warnings.push(format!("this shard runs every test, since it has no plan: {cause}"));
            });
        let plan = plan.ok()?.unwrap_or_default();
        Some(ShardAssignment::new(shard, self.runner.as_ref(), self.listed(), &plan))
    }

    /// Returns the tests named in the coverage, to be ordered in place of the history's, if the
    /// history has none of them. Coverage from the command line may be of another project than the
    /// store in the working folder.
    fn covered_tests<'a>(&self, coverage: &'a Coverage, orderer: &Orderer) -> Option<Vec<&'a str>> {
        let known = || orderer.names().tests().map(|(_, test)| test).collect::<Vec<_>>();
        let is_foreign = || {
            !self.coverage.paths.is_empty() && describe_matched_tests(coverage, &known()).is_err()
        };
        (orderer.is_empty() || is_foreign())
            .then(|| coverage.tests().iter().map(String::as_str).collect())
    }

    /// Lists a runner's files or classes from the source code, for a first build that has no other
    /// list. The list may be incomplete, which is safe since the runner also runs the tests that it
    /// lacks. A checked run has no use for it: its first build keeps the usual order.
    fn first_build_units(&self, context: &CodeContext, orderer: &Orderer) -> Option<Vec<String>> {
        let options = self.runner.as_ref().filter(|options| !options.is_checked)?;
        let is_whole_job = self.tests.is_none() && self.job.shard.is_none();
        context.code.as_ref().filter(|_| is_whole_job && orderer.is_empty())?.units(options)
    }

    /// Notes which tests this job leaves out, for `record` and for a later job that runs the rest.
    fn save_subset(
        &self,
        ranked: &[RankedLine],
        rest: &[String],
        names: &Names,
        notes: &Notes<'_>,
    ) -> Result<(), FileError> {
        if self.is_dry_run {
            return Ok(());
        }
        let deferred = ranked.iter().filter(|line| !line.step.runs).flat_map(|line| &line.tests);
        notes.save_subset(Subset {
            shards: self.job.shard.iter().map(Shard::to_string).collect(),
            deferred: deferred.map(|&test| names.test(test).name.clone()).collect(),
            is_rest: self.tests.as_ref().is_some_and(|lines| notes.is_rest(lines)),
        })?;
        notes.save_rest(rest)
    }
}
