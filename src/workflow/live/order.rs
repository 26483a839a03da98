//! The order for a job that is about to run.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::Serialize;

use super::checkpoints::Learner;
use super::list::{List, Placed, is_at_a_loss};
use super::notes::{Notes, Subset};
use super::situation::{Past, Question, Situation};
use super::{GivenCoverage, LiveJob, Selected, Shard, shard};
use crate::coverage::{self, Reading};
use crate::dataset::assemble::{self, Layout};
use crate::files::FileError;
use crate::history::{Names, Test};
use crate::prioritize::{
    Branch, CoverageUse, Fallback, Learned, NextBuild, Policy, Selector, Strategy,
};
use crate::progress::Progress;
use crate::report::counted;
use crate::score::{Allowance, Budget, Overflow};
use crate::store::{self, Store};
use crate::workflow::Error;
use crate::workflow::coverage::count_known;

/// A long harvest must not hold up a build.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Order {
    pub job: LiveJob,
    /// By default, the variant's current tests.
    pub tests: Option<Vec<String>>,
    pub policy: Policy,
    pub strategy: Strategy,
    pub seed: u64,
    pub coverage: GivenCoverage,
    /// Leaves out the tests that it does not pick.
    pub selector: Option<Selector>,
    /// Of each shard, if there are several.
    pub budget: Budget,
    /// Fail if the store or the change cannot be read.
    pub strict: bool,
    /// No job will follow this order, so the store keeps no note of it.
    pub is_trial: bool,
}

#[derive(Default)]
pub struct Ordered {
    /// This job's tests, with those that the budget leaves out.
    pub steps: Vec<Step>,
    /// The other shards' tests.
    pub elsewhere: Vec<Test>,
    /// Whether tests that are in neither are left to another job.
    pub only_listed: bool,
    /// What the selector did, if there is one.
    pub selected: Option<Selected>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

/// A line of `order --json`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Step {
    /// As it was listed.
    #[serde(serialize_with = "name_of")]
    #[schemars(with = "String")]
    pub test: Test,
    /// False if the budget or the selection leaves it out. Only `--explain` prints those.
    pub runs: bool,
    /// Of failing in this job. Null if the policy estimates none.
    pub chance: Option<f64>,
    /// Null if no duration is known.
    pub expected_seconds: Option<f64>,
    pub reason: Option<String>,
}

impl Ordered {
    /// The steps that run, and those that the budget leaves out.
    pub fn split(&self) -> (Vec<&Step>, Vec<&Step>) {
        self.steps.iter().partition(|step| step.runs)
    }
}

impl Order {
    pub fn run(&self, progress: &dyn Progress) -> Result<Ordered, Error> {
        let learner = Learner { policy: &self.policy, strategy: self.strategy, seed: self.seed };
        // An oracle is refused whatever the store is like, and so is coverage that cannot be read.
        let fresh = learner.fresh()?;
        let paths = Some(&self.coverage.paths).filter(|paths| !paths.is_empty());
        let mut given = paths.map(|paths| coverage::read(paths, progress)).transpose()?;
        let mut from_store = || {
            let store = &Store::open_within(&self.job.store, Some(PATIENCE))?;
            let layout = &Layout::cached(store, &self.job.config, progress)?;
            let variant = layout.variant_of(self.job.name(), self.job.keys.workflow.as_deref())?;
            let all = layout.build_count();
            let earlier = self.job.build().map_or(all, |build| layout.builds_before(build));
            let learned = learner.after(earlier, layout, store, progress)?;
            self.order(learned, &variant, Some(Past { store, layout, earlier }), given.take())
        };
        match (from_store(), given) {
            (Ok(ordered), _) => Ok(ordered),
            // Coverage that is given needs no store.
            (Err(Error::Store(store::Error::Missing(_))), given @ Some(_)) => {
                self.order(fresh, self.job.name(), None, given)
            }
            (Err(cause), _) if self.strict => Err(cause),
            (Err(cause), given @ Some(_)) => {
                let mut ordered = self.order(fresh, self.job.name(), None, given)?;
                ordered
                    .warnings
                    .push(format!("the order takes no account of the history, since {cause}"));
                Ok(ordered)
            }
            (Err(cause), None) => Ok(self.as_given(&cause)),
        }
    }

    fn order(
        &self,
        learned: Learned,
        variant: &str,
        past: Option<Past<'_>>,
        given: Option<Reading>,
    ) -> Result<Ordered, Error> {
        let Self { job, policy, strict, .. } = self;
        let (selects, usage) = (self.selector.is_some(), policy.coverage_use());
        let unused = (given.is_some() && !selects && usage == CoverageUse::None)
            .then(|| format!("{policy} takes no account of coverage"));
        let given = given.map(|reading| (reading, self.coverage.at.as_deref()));
        let situation =
            Question { job, past, given, policy: usage, selects, strict: *strict }.answer()?;
        let is_lacking = usage == CoverageUse::Basis && situation.coverage.is_none();
        if is_lacking && *strict {
            return Err(Error::NoCoverage);
        }
        let lacking = is_lacking.then(|| {
            format!("{policy} puts the latest failures first, since {}", Error::NoCoverage)
        });
        let mut ordered = self.arrange(learned, variant, &situation, past)?;
        ordered.warnings.splice(..0, situation.warnings.into_iter().chain(unused).chain(lacking));
        ordered.notes.splice(..0, situation.notes);
        Ok(ordered)
    }

    /// A shard runs everything, since it cannot know how the others share the tests out.
    fn as_given(&self, cause: &Error) -> Ordered {
        let step = |name: &str| Step {
            test: Test { name: name.to_owned(), ..Test::default() },
            runs: true,
            chance: None,
            expected_seconds: None,
            reason: None,
        };
        let steps = self.listed().into_iter().flatten().map(step).collect();
        let whole = if self.job.shard.is_some() { ", and this shard runs them all" } else { "" };
        let warnings = vec![format!("{}{whole}, since {cause}", self.unordered())];
        let selected = self
            .selector
            .as_ref()
            .map(|selector| Selected::nothing(selector, Fallback::NoCoverage));
        Ordered {
            steps,
            only_listed: self.tests.is_some(),
            selected,
            warnings,
            ..Ordered::default()
        }
    }

    /// Each line of `tests` once.
    fn listed(&self) -> Option<Vec<&str>> {
        let (lines, mut seen) = (self.tests.as_ref()?.iter(), HashSet::default());
        Some(lines.map(String::as_str).filter(|&line| seen.insert(line)).collect())
    }

    fn unordered(&self) -> &'static str {
        if self.tests.is_some() {
            "the tests keep their order"
        } else {
            "no test is known to order"
        }
    }

    fn arrange(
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
        // Given coverage may be of another project than the store in the working folder.
        let as_covered = || {
            let (coverage, known) =
                (coverage.as_ref()?, learned.names().tests().map(|(_, test)| test));
            let is_foreign = || {
                !self.coverage.paths.is_empty()
                    && count_known(coverage, &Vec::from_iter(known)).is_err()
            };
            (learned.is_untaught() || is_foreign())
                .then(|| coverage.tests().iter().map(String::as_str).collect())
        };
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
            ordered.notes.extend(selected.notes(&placed));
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

fn name_of<S: serde::Serializer>(test: &Test, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&test.name)
}
