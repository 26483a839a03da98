//! The order for a job that is about to run.

use std::time::Duration;

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkpoints::Learner;
use super::situation::{Past, Question};
use super::{GivenCoverage, LiveJob, Selected};
use crate::coverage::{self, Reading};
use crate::history::Test;
use crate::prioritize::{CoverageUse, Fallback, Learned, Policy, Selector, Strategy};
use crate::progress::Progress;
use crate::score::Budget;
use crate::store::{self, Store};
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
            let layout = &self.job.layout(store, progress)?;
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
    pub(super) fn listed(&self) -> Option<Vec<&str>> {
        let (lines, mut seen) = (self.tests.as_ref()?.iter(), HashSet::default());
        Some(lines.map(String::as_str).filter(|&line| seen.insert(line)).collect())
    }

    pub(super) fn unordered(&self) -> &'static str {
        if self.tests.is_some() {
            "the tests keep their order"
        } else {
            "no test is known to order"
        }
    }
}

fn name_of<S: serde::Serializer>(test: &Test, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&test.name)
}
