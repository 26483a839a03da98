//! The order for a job that is about to run.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::Serialize;

use super::checkpoints::Learner;
use super::list::{List, Placed};
use super::notes::{Notes, Subset};
use super::{LiveJob, Shard, checkout, shard};
use crate::changes::Untracked;
use crate::dataset::assemble::{self, Layout};
use crate::files::FileError;
use crate::history::{Change, Names, Test};
use crate::prioritize::{Branch, Learned, NextBuild, Policy, Strategy};
use crate::progress::Progress;
use crate::report::counted;
use crate::score::{Allowance, Budget, Overflow};
use crate::store::Store;
use crate::workflow::Error;

/// A long harvest must not hold up a build.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Order {
    pub job: LiveJob,
    /// By default, the variant's current tests.
    pub tests: Option<Vec<String>>,
    pub policy: Policy,
    pub strategy: Strategy,
    pub seed: u64,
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
    /// False if the budget leaves it out. Only `--explain` prints those.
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
        // An oracle is refused whatever the store is like.
        learner.fresh()?;
        let from_store = || {
            let store = Store::open_within(&self.job.store, Some(PATIENCE))?;
            let layout = Layout::cached(&store, &self.job.config, progress)?;
            let variant = layout.variant_of(self.job.name(), self.job.keys.workflow.as_deref())?;
            let all = layout.build_count();
            let builds = self.job.build().map_or(all, |build| layout.builds_before(build));
            let learned = learner.after(builds, &layout, &store, progress)?;
            let (change, warning) = match self.change(&layout, builds, &store) {
                Err(Error::Changes(cause)) if !self.strict => {
                    (None, Some(format!("the order takes no account of the change, since {cause}")))
                }
                change => (change?, None),
            };
            let keys = &self.job.keys.build;
            let build = NextBuild {
                branch: Branch::of(keys.branch.as_deref(), keys.pull_request),
                started_at: layout.start_of(&keys.name),
                change: change.as_ref(),
            };
            let mut ordered =
                self.arrange(learned, &variant, build, &Notes::of(&store, &self.job))?;
            ordered.warnings.extend(warning);
            ordered.notes.extend(
                change.map(|change| format!("the change is {}", checkout::describe(&change))),
            );
            Ok(ordered)
        };
        from_store()
            .or_else(|cause| if self.strict { Err(cause) } else { Ok(self.as_given(&cause)) })
    }

    /// That of the checkout or, with none, what the store has of this build.
    fn change(
        &self,
        layout: &Layout<'_>,
        earlier: usize,
        store: &Store,
    ) -> Result<Option<Change>, Error> {
        let build = &self.job.keys.build;
        let Some(checkout) = &self.job.checkout else {
            return Ok(layout.read_change(&build.name)?);
        };
        let earlier = layout.builds().take(earlier);
        Ok(Some(checkout.change(build, earlier, Untracked::AllBut(store.root()))?))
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
        Ordered { steps, only_listed: self.tests.is_some(), warnings, ..Ordered::default() }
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
        build: NextBuild<'_>,
        notes: &Notes<'_>,
    ) -> Result<Ordered, Error> {
        let question = (variant, self.job.shard.map(|shard| shard.count), &self.tests);
        let dealt = self.job.shard.and_then(|_| notes.deal(&question));
        let as_dealt = || Some(dealt.as_ref()?.iter().map(|(line, _)| &**line).collect());
        let lines = self.listed().or_else(as_dealt);
        let list = List::of(lines, variant, &mut learned).map_err(assemble::Error::from)?;
        let allowance =
            Allowance { budget: self.budget.clone(), overflow: Some(Overflow::Planned) };
        let mut placed = list.rank(&learned, build, &allowance);

        let only_listed =
            self.tests.is_some() || self.job.shard.is_some_and(|shard| shard.index > 0);
        let mut ordered = Ordered { only_listed, ..Ordered::default() };
        let mut noted = Ok(());
        if let Some(Shard { index, count }) = self.job.shard {
            let deal = dealt.unwrap_or_else(|| {
                let deal = shard::deal(placed.iter().map(|placed| &placed.step), count);
                noted = notes.keep_deal(&question, &deal);
                deal
            });
            let shards = HashMap::from_iter(deal);
            let others = placed.extract_if(.., |placed| shards[&placed.step.test.name] != index);
            ordered.elsewhere = others.map(|placed| placed.step.test).collect();
        }
        if learned.is_untaught() {
            ordered
                .warnings
                .push(format!("{}, since the store has no earlier build", self.unordered()));
        } else {
            if !list.has_history(&learned) {
                ordered.notes.push(format!("the variant \"{variant}\" has no earlier build"));
            }
            ordered.warnings.extend(spend(&allowance, &mut placed));
        }
        if let Err(cause) = noted.and(self.note_subset(&placed, learned.names(), notes)) {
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
    let paying = placed.iter_mut().filter(|placed| !placed.is_free);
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
