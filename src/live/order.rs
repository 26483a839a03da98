//! The order for a job that is about to run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use failfirst_engine::history::Test;
use failfirst_engine::prioritize::{CoverageUse, Learned, Policy, Selector, Strategy};
use failfirst_engine::progress::Progress;
use failfirst_engine::score::Budget;
use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkpoints::Learner;
use super::notes::Notes;
use super::runners::Runner;
use super::situation::{Past, Question};
use super::{GivenCoverage, LiveJob, Schedule, Selected};
use crate::error::Error;
use crate::source::coverage;
use crate::source::coverage::Reading;
use crate::store::{self, Store};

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
    /// With one, tests move in its units.
    pub runner: Option<RunnerUse>,
    /// The [`ShardPlan`](crate::live::ShardPlan) that every shard of the build is given.
    pub plan: Option<PathBuf>,
    /// The files that the command itself reads or writes, which are no part of the change.
    pub own_files: Vec<PathBuf>,
}

/// The runner that an order is for.
pub struct RunnerUse {
    pub runner: &'static Runner,
    /// Empty if the user starts it.
    pub command: Vec<String>,
    /// Whether single cases move, and not whole units.
    pub moves_cases: bool,
}

#[derive(Default)]
pub struct Ordered {
    /// This job's tests, with those that the budget leaves out.
    pub steps: Vec<Step>,
    /// The names of those that are left out, for a later job's list.
    pub rest: Vec<String>,
    /// The order for the runner, if there is one.
    pub schedule: Option<Schedule>,
    /// Set if the job must fail, since it would pass with no test run.
    pub refusal: Option<Error>,
    /// There is no earlier build to go by.
    pub(super) lacks_history: bool,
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
        let starts_runner = self.runner.as_ref().is_some_and(|its| !its.command.is_empty());
        let mut from_store = || {
            // A first job too has notes to leave for its `record`.
            let store = &match starts_runner && !self.strict {
                true => Store::open_for_within(&self.job.store, "", Some(PATIENCE))?,
                false => Store::open_within(&self.job.store, Some(PATIENCE))?,
            };
            let layout = &self.job.layout(store, progress)?;
            let variant = layout.variant_of(self.job.name(), self.job.keys.workflow.as_deref())?;
            let all = layout.build_count();
            let earlier = self.job.build().map_or(all, |build| layout.builds_before(build));
            let learned = learner.after(earlier, layout, store, progress)?;
            self.order(learned, &variant, Some(Past { store, layout, earlier }), given.take())
        };
        let (mut ordered, trouble) = match (from_store(), given) {
            (Ok(ordered), _) => (ordered, None),
            // That is how a project starts, and coverage that is given needs no store.
            (Err(Error::Store(store::Error::Missing(_))), given)
                if !self.strict || given.is_some() =>
            {
                (self.order(fresh, self.job.name(), None, given)?, None)
            }
            (Err(cause), _) if self.strict => return Err(cause),
            (Err(cause), given) => (self.order(fresh, self.job.name(), None, given)?, Some(cause)),
        };
        if let Some(cause) = trouble {
            let warning = format!("the order takes no account of the history, since {cause}");
            ordered.warnings.insert(0, warning);
        } else if ordered.lacks_history && !starts_runner {
            let outcome = match self.tests {
                Some(_) => "the tests keep their order",
                None => "no test is known to order",
            };
            ordered.notes.push(format!("{outcome}, since no earlier build is recorded"));
        }
        Ok(ordered)
    }

    /// Notes that this file was written with no test in it, for [`Order::is_empty_rest`].
    pub fn note_empty_rest(&self, file: &Path) -> Result<(), Error> {
        let store = Store::open_for_within(&self.job.store, "", Some(PATIENCE))?;
        Ok(Notes::of(&store, &self.job).save_empty_rest(file)?)
    }

    /// Whether an empty list is a `--rest`. Any other is taken for a listing that went wrong.
    pub fn is_empty_rest(&self, file: &Path) -> bool {
        let store = Store::open_within(&self.job.store, Some(PATIENCE));
        store.is_ok_and(|store| Notes::of(&store, &self.job).is_empty_rest(file))
    }

    fn order(
        &self,
        learned: Learned,
        variant: &str,
        past: Option<Past<'_>>,
        given: Option<Reading>,
    ) -> Result<Ordered, Error> {
        let Self { job, policy, strict, .. } = self;
        let selects = self.selector.is_some();
        let usage = policy.coverage_use();
        let unused = (given.is_some() && !selects && usage == CoverageUse::None)
            .then(|| format!("{policy} takes no account of coverage"));
        let given = given.map(|reading| (reading, self.coverage.at.as_deref()));
        let own_files = &self.own_files;
        let situation =
            Question { job, past, given, policy: usage, selects, strict: *strict, own_files }
                .answer()?;
        let is_lacking = usage == CoverageUse::Basis && situation.coverage.is_none();
        if *strict && (is_lacking || selects && situation.coverage.is_none()) {
            return Err(Error::NoCoverage);
        }
        if *strict && selects && situation.change.is_none() {
            return Err(Error::NoChange);
        }
        let lacking = is_lacking.then(|| {
            format!("{policy} puts the latest failures first, since {}", Error::NoCoverage)
        });
        let mut ordered = self.arrange(learned, variant, &situation, past)?;
        ordered.warnings.splice(..0, situation.warnings.into_iter().chain(unused).chain(lacking));
        ordered.notes.splice(..0, situation.notes);
        Ok(ordered)
    }

    /// Each line of `tests` once.
    pub(super) fn listed(&self) -> Option<Vec<&str>> {
        let lines = self.tests.as_ref()?.iter();
        let mut seen = HashSet::default();
        Some(lines.map(String::as_str).filter(|&line| seen.insert(line)).collect())
    }
}

fn name_of<S: serde::Serializer>(test: &Test, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&test.name)
}
