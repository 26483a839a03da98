//! Ranks a job's tests, and narrows them to its selection, its shard and its budget.

use foldhash::HashMap;

use super::list::{List, Placed, is_at_a_loss};
use super::notes::{Notes, Subset};
use super::situation::{Past, Situation};
use super::{Order, Ordered, Selected, Shard, shard};
use crate::dataset::assemble;
use crate::files::FileError;
use crate::history::Names;
use crate::matrix::Coverage;
use crate::prioritize::{Branch, Learned, NextBuild};
use crate::report::counted;
use crate::score::{Allowance, Overflow};
use crate::workflow::Error;
use crate::workflow::coverage::count_known;

impl Order {
    pub(super) fn arrange(
        &self,
        mut learned: Learned,
        variant: &str,
        situation: &Situation,
        past: Option<Past<'_>>,
    ) -> Result<Ordered, Error> {
        let (keys, notes) =
            (&self.job.keys.build, past.map(|past| Notes::of(past.store, &self.job)));
        let build = NextBuild {
            branch: Branch::of(keys.branch.as_deref(), keys.pull_request),
            started_at: past.and_then(|past| past.layout.start_of(&keys.name)),
            change: situation.change.as_ref(),
            coverage: situation.coverage.as_ref(),
        };
        let question = (
            variant,
            self.job.shard.map(|shard| shard.count),
            &self.tests,
            self.selector.is_some(),
        );
        let dealt = self.job.shard.and_then(|_| notes.as_ref()?.deal(&question));
        let as_dealt = || Some(dealt.as_ref()?.iter().map(|(line, _)| &**line).collect());
        let coverage = situation.fetch_coverage();
        let as_covered = || self.covered_tests(coverage.as_ref()?, &learned);
        let lines = self.listed().or_else(as_dealt).or_else(as_covered);
        let list = List::of(lines, variant, &mut learned).map_err(assemble::Error::from)?;
        let allowance =
            Allowance { budget: self.budget.clone(), overflow: Some(Overflow::Planned) };
        let mut placed = list.rank(&learned, build, &allowance);

        let only_listed =
            self.tests.is_some() || self.job.shard.is_some_and(|shard| shard.index > 0);
        let mut ordered = Ordered { only_listed, ..Ordered::default() };
        match coverage.map(|coverage| count_known(&coverage, &list.tests(learned.names()))) {
            Some(Err(cause)) if self.strict => return Err(Error::Strangers(cause)),
            Some(Err(cause)) => ordered.warnings.push(Error::Strangers(cause).to_string()),
            known => ordered.notes.extend(known.and_then(Result::ok)),
        }
        if let Some(selector) = &self.selector {
            let selection = list.select(&learned, (build, &allowance), selector);
            let selected = Selected::apply(selector, selection, learned.names(), &mut placed);
            ordered.notes.push(selected.note(&placed));
            ordered.selected = Some(selected);
        }
        let mut noted = Ok(());
        if let Some(Shard { index, count }) = self.job.shard {
            let deal = dealt.unwrap_or_else(|| {
                let deal = shard::deal(placed.iter().map(|placed| &placed.step), count);
                noted = notes.iter().try_for_each(|notes| notes.keep_deal(&question, &deal));
                deal
            });
            let shards = HashMap::from_iter(deal);
            let others = placed.extract_if(.., |placed| shards[&placed.step.test.name] != index);
            ordered.elsewhere = others.map(|placed| placed.step.test).collect();
        }
        if is_at_a_loss(&learned, build) && (self.selector.is_none() || build.coverage.is_none()) {
            ordered
                .warnings
                .push(format!("{}, since the store has no earlier build", self.unordered()));
        } else {
            if !list.has_history(&learned) && !learned.is_untaught() {
                ordered.notes.push(format!("the variant \"{variant}\" has no earlier build"));
            }
            ordered.warnings.extend(spend(&allowance, &mut placed));
        }
        let subset =
            notes.iter().try_for_each(|notes| self.note_subset(&placed, learned.names(), notes));
        if let Err(cause) = noted.and(subset) {
            let advice = "the store cannot note which tests are left out, so record with --partial";
            ordered.warnings.push(format!("{advice}: {cause}"));
        }
        ordered.steps = placed.into_iter().map(|placed| placed.step).collect();
        Ok(ordered)
    }

    /// The coverage's tests, if the history has none of them. Given coverage may be of another project
    /// than the store in the working folder.
    fn covered_tests<'a>(&self, coverage: &'a Coverage, learned: &Learned) -> Option<Vec<&'a str>> {
        let known = || Vec::from_iter(learned.names().tests().map(|(_, test)| test));
        let is_foreign =
            || !self.coverage.paths.is_empty() && count_known(coverage, &known()).is_err();
        (learned.is_untaught() || is_foreign())
            .then(|| coverage.tests().iter().map(String::as_str).collect())
    }

    fn note_subset(
        &self,
        placed: &[Placed],
        names: &Names,
        notes: &Notes<'_>,
    ) -> Result<(), FileError> {
        if self.is_trial {
            return Ok(());
        }
        let rest = placed.iter().filter(|placed| !placed.step.runs);
        let deferred = rest.clone().flat_map(|placed| &placed.tests);
        notes.keep_subset(Subset {
            shards: self.job.shard.iter().map(Shard::to_string).collect(),
            deferred: deferred.map(|&test| names.test(test).name.clone()).collect(),
            is_rest: self.tests.as_ref().is_some_and(|lines| notes.is_rest(lines)),
        })?;
        notes.keep_rest(&Vec::from_iter(rest.map(|placed| &placed.step.test.name)))
    }
}

/// Marks the tests that do not fit, and gives a warning if the budget cannot work as it was meant.
fn spend(allowance: &Allowance, placed: &mut [Placed]) -> Option<String> {
    let paying = placed.iter_mut().filter(|placed| placed.step.runs && !placed.is_free);
    let mut steps = Vec::from_iter(paying.map(|placed| &mut placed.step));
    let seconds = Vec::from_iter(steps.iter().map(|step| step.expected_seconds.unwrap_or(0.0)));
    let fitting = allowance.admit(seconds.iter().copied());
    steps.iter_mut().zip(fitting).for_each(|(step, fits)| step.runs = fits);

    if allowance.is_planned() && steps.iter().any(|step| step.expected_seconds.is_none()) {
        return Some("no duration is known, so every test fits the budget".to_owned());
    }
    let whole = allowance.seconds(seconds.iter().copied())?;
    let too_long = steps.iter().filter(|step| !step.runs && step.expected_seconds > Some(whole));
    let too_long = Vec::from_iter(too_long.map(|step| &step.test.name));
    Some(format!(
        "the whole budget is too short for {}, such as {}; run what --rest lists from time to time",
        counted(too_long.len(), "test"),
        too_long.first()?
    ))
}
