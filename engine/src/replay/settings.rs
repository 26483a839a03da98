//! The settings of a replay, and the checks that a history suits them.

use crate::history::History;
use crate::prioritize::{CoverageUse, Policy, Strategy};
use crate::score::{Budget, Filter, TestBudget};

/// The default number of times that a replay is repeated to average its scores, as in the studies
/// of the COLEMAN bandit method.
pub const DEFAULT_RUNS: u64 = 30;

/// What to replay: every policy under every budget.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The policies to compare.
    pub policies: Vec<Policy>,
    /// The budgets to replay each policy under.
    pub budgets: Vec<TestBudget>,
    /// Whether each variant has its own instance of a policy, or all share one. With `None`,
    /// policies are replayed both ways on a history of several variants, and test selection uses
    /// one shared instance.
    pub strategy: Option<Strategy>,
    /// Which failures are scored. Policies learn from all of them.
    pub filter: Filter,
    /// The name of the first build to score. Earlier builds are only learned from.
    pub score_from: Option<String>,
    /// How many times to replay each policy, each time with other random numbers. At least 1.
    pub runs: u64,
    /// The seed of the random numbers. The same seed gives the same scores.
    pub seed: u64,
}

/// Why a plan cannot be replayed on a history.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// [`Plan::runs`] is 0.
    #[error("a replay needs at least one run")]
    NoRuns,
    /// The budget is a time or a share of the total time, and the history has no test durations.
    #[error(
        "{dataset} has no durations to spend a budget of {budget} on; give a count, such as 50tests"
    )]
    NoDurations { dataset: String, budget: String },
    /// A policy or a selection needs coverage, and the history has none.
    #[error(
        "{user} needs coverage, and no build of {dataset} has any from an earlier commit; pass --coverage to `replay`, or store some with `record --coverage` and, for builds that are in the store already, harvest again with --repo"
    )]
    NoCoverage { dataset: String, user: String },
    /// The named policy learns from past builds, so it cannot be scored against a fault matrix,
    /// which only lists the tests that reveal each fault.
    #[error(
        "{0} needs a history; against --faults, choose random, original or a policy that uses coverage"
    )]
    NeedsHistory(String),
    /// [`Plan::score_from`] names a build that the history lacks.
    #[error("{dataset} has no build \"{build}\" to score from; use a build name from the dataset")]
    NoSuchBuild { dataset: String, build: String },
}

impl Plan {
    /// Creates a plan for these policies, with no budget, every failure scored, 30 runs and seed 0.
    pub fn new(policies: impl IntoIterator<Item = Policy>) -> Self {
        Self {
            policies: policies.into_iter().collect(),
            budgets: vec![TestBudget::default()],
            strategy: None,
            filter: Filter::All,
            score_from: None,
            runs: DEFAULT_RUNS,
            seed: 0,
        }
    }

    /// Replaces the plan's budgets by this one.
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budgets: vec![TestBudget { budget, overflow: None }], ..self }
    }

    /// Refuses a plan with no runs, which would have nothing to average.
    pub(super) fn check_runs(&self) -> Result<(), Error> {
        (self.runs > 0).then_some(()).ok_or(Error::NoRuns)
    }
}

/// Refuses a budget of time, or a share of time, on a history with no durations.
pub fn check_budgets(dataset: &str, history: &History, all: &[TestBudget]) -> Result<(), Error> {
    match all.iter().find(|budget| budget.overflow().is_some()) {
        Some(TestBudget { budget, .. }) if !history.has_durations() => {
            Err(Error::NoDurations { dataset: dataset.to_owned(), budget: budget.to_string() })
        }
        _ => Ok(()),
    }
}

/// Refuses a policy that orders by coverage, on a history with none.
pub fn check_coverage(dataset: &str, history: &History, policies: &[Policy]) -> Result<(), Error> {
    match policies.iter().find(|policy| policy.coverage_use() == CoverageUse::Required) {
        Some(policy) if history.builds_with_coverage() == 0 => {
            Err(Error::NoCoverage { dataset: dataset.to_owned(), user: policy.to_string() })
        }
        _ => Ok(()),
    }
}
