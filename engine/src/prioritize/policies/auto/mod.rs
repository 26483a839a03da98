//! `auto`, the default policy: a contextual bandit that ranks tests by their chance of failing
//! divided by their cost (expected duration).
//!
//! Tests are sorted by `Q = chance * (1 + waited)^impatience / cost^exponent`, where `waited`
//! counts the builds whose budget has left the test out. The chance comes from a logistic model of
//! the test's past and of the build's change. With no budget every test runs, so nothing needs
//! exploring, and chance over cost brings failures soonest (Smith's rule, 1956). Under a budget,
//! nothing is learned of a test that is left out, so waiting raises its `Q`.

mod change_relevance;
mod constants;
mod features;
mod model;
mod project_stats;
mod test_stats;

use std::cmp::Reverse;

pub use constants::Constants;
pub use features::FEATURES;
use features::TestContext;
use model::Model;

use crate::features::BuildContext;
use crate::history::SourceEvidence;
use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::sort_keys::sort_key;
use crate::prioritize::{Assessment, Candidates, CoverageUse, Outcomes, PolicyState, Prioritizer};
use crate::score::{Overflow, TestBudget};

pub(super) const AUTO: PolicyEntry = PolicyEntry {
    name: "auto",
    about: "highest chance of failing per second first (objective=time or count)",
    configure: |options| {
        let objectives = [("time", Objective::Time), ("count", Objective::Count)];
        let objective = options.choice("objective", &objectives)?;
        Ok(Factory::learner(Auto::new(objective, Constants::default())))
    },
};

/// The number of builds whose budget must leave a test out before it is overdue, and is
/// periodically moved to the front.
const OVERDUE_AFTER: u32 = 32;
/// How often, in builds, the tests that a budget has long left out go first. That bounds how long
/// any test is left out, and costs the other builds nothing.
const CATCH_UP_EVERY: u32 = 4;

/// What the `auto` policy's test order aims to minimize.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// The time to the first failure.
    Time,
    /// The number of tests before the first failure.
    Count,
}

/// The default policy, `auto`, which ranks tests by their chance of failing for their duration. Use
/// this type directly only to try other [`Constants`].
#[derive(Clone)]
pub struct Auto {
    objective: Objective,
    constants: Constants,
    model: Model,
}

/// One item to rank (an arm of the bandit): a test or a group of tests that run together, with its
/// predicted failures and duration.
#[derive(Clone, Copy)]
struct Arm {
    /// The index, among the job's tests, of the group's test that is likeliest to fail.
    likeliest: usize,
    /// The expected number of failing tests in the group.
    failures: f64,
    /// The chance that no test in the group fails.
    all_pass: f64,
    seconds: f64,
    waited: u32,
    is_new: bool,
    is_failing: bool,
    has_failed: bool,
}

/// The classes of tests, in running order, in a build that gives priority to those that a budget
/// has long left out (overdue tests).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// Tests that a budget has left out for at least twice [`OVERDUE_AFTER`] builds, the longest
    /// first. They go even before failing tests, so that tests which always fail cannot keep them
    /// out.
    TwiceOverdue(Reverse<u32>),
    Failing,
    Overdue(Reverse<u32>),
    Other,
}

impl Prioritizer for Auto {
    fn rank(&self, job: &Candidates<'_>) -> Vec<usize> {
        self.order(&self.arms(job, self.context(job)), job)
    }

    fn assess(&self, job: &Candidates<'_>, groups: &[Vec<usize>]) -> Option<Vec<Assessment>> {
        let context = self.context(job);
        let each = self.arms(job, &context);
        let together = |group: &Vec<usize>| {
            let members = group.iter().map(|&index| each[index]);
            let first = members.min_by_key(|arm| sort_key(arm.all_pass))?;
            let others = group.iter().filter(|&&index| index != first.likeliest);
            Some(others.fold(first, |sum, &index| sum.with(each[index])))
        };
        let arms: Vec<Arm> = groups.iter().map(together).collect::<Option<_>>()?;
        let assess = |group: usize| {
            let arm = arms[group];
            let mut reason = context(arm.likeliest).reason();
            if groups[group].len() > 1 {
                reason = format!("the likeliest of {}: {reason}", groups[group].len());
            }
            if arm.waited > 0 && job.budget().is_limited() {
                let plural = if arm.waited > 1 { "s" } else { "" };
                reason += &format!("; left out of {} build{plural}", arm.waited);
            }
            Assessment { group, chance: 1.0 - arm.all_pass, reason }
        };
        Some(self.order(&arms, job).into_iter().map(assess).collect())
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        self.model.observe(outcomes);
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.model)
    }

    fn ranks_each_variant(&self) -> bool {
        true
    }

    fn coverage_use(&self) -> CoverageUse {
        CoverageUse::Feature
    }

    fn orders_first_build(&self, context: BuildContext<'_>) -> bool {
        let mut evidence = context.source_evidence.into_iter().flat_map(|all| all.values());
        evidence.any(|own| *own != SourceEvidence::default())
            || context.coverage.is_some_and(|coverage| coverage.change.is_some())
    }

    fn learns_from_order(&self) -> bool {
        false
    }
}

impl Auto {
    /// Creates the policy, with nothing learned.
    pub fn new(objective: Objective, constants: Constants) -> Self {
        Self { objective, constants, model: Model::new(&constants) }
    }

    /// Returns the model's current weight for each of [`FEATURES`].
    pub fn weights(&self) -> &[f64] {
        self.model.odds.weights()
    }

    fn context<'a>(&'a self, job: &'a Candidates<'_>) -> impl Fn(usize) -> TestContext + use<'a> {
        self.model.past.with_change(job.variant(), job.branch(), job.tests(), job.context())
    }

    fn arms(&self, job: &Candidates<'_>, context: impl Fn(usize) -> TestContext) -> Vec<Arm> {
        let chance = self.model.chances(job.tests().len());
        let arm = |index: usize| {
            let context = context(index);
            let chance = chance(&context);
            Arm {
                likeliest: index,
                failures: chance,
                all_pass: 1.0 - chance,
                seconds: job.expected_seconds(index),
                waited: context.waited,
                is_new: context.is_new(),
                is_failing: context.failing_on_branch.unwrap_or(context.own.failed),
                has_failed: context.anywhere.failures > 0,
            }
        };
        (0..job.tests().len()).map(arm).collect()
    }

    fn order(&self, arms: &[Arm], job: &Candidates<'_>) -> Vec<usize> {
        let constants = &self.constants;
        let budget = job.budget();
        let all_seconds = arms.iter().map(|arm| arm.seconds).sum::<f64>();
        let is_short_of_time =
            budget.seconds([all_seconds].into_iter()).is_some_and(|given| given < all_seconds);
        let exponent = match (self.objective, is_short_of_time) {
            (Objective::Time, false) => 1.0,
            (Objective::Time, true) => constants.time_exponent,
            (Objective::Count, false) => 0.0,
            (Objective::Count, true) => constants.count_exponent,
        };
        let mean_seconds = all_seconds / arms.len() as f64;
        let cost = |arm: &Arm| {
            if mean_seconds > 0.0 { arm.seconds / mean_seconds + constants.overhead } else { 1.0 }
        };
        let value: Vec<_> =
            arms.iter().map(|arm| arm.failures / cost(arm).powf(exponent)).collect();
        // A new test's duration is only a guess, so it goes before all that have never failed.
        let never_failed =
            arms.iter().zip(&value).filter(|(arm, _)| !arm.is_new && !arm.has_failed);
        let least_if_new = never_failed.map(|(_, &value)| value).fold(0.0, f64::max) * (1.0 + 1e-9);

        let builds = self.model.past.builds(job.variant());
        let is_catch_up = budget.is_limited() && builds.is_multiple_of(CATCH_UP_EVERY);
        let is_catch_up = is_catch_up && arms.iter().any(|arm| arm.waited >= OVERDUE_AFTER);
        let key = |(index, (arm, value)): (usize, (&Arm, f64))| {
            let mut quality = if arm.is_new { value.max(least_if_new) } else { value };
            if budget.is_limited() {
                quality *= f64::from(1 + arm.waited).powf(constants.impatience);
            }
            let tier = if is_catch_up { arm.tier() } else { Tier::Other };
            (tier, sort_key(-quality), job.tie_break(arm.likeliest), index)
        };
        let mut keys: Vec<_> = arms.iter().zip(value).enumerate().map(key).collect();
        keys.sort_unstable();
        let order = keys.into_iter().map(|(.., index)| index).collect();
        match budget.overflow() {
            Some(Overflow::Stop) => fitting_tests_first(order, arms, job),
            _ => order,
        }
    }
}

/// Moves the tests that are not expected to fit the budget to the end of the order. It is for
/// budgets under which the first test that does not fit stops the run.
///
/// A test that has never run may never fit, so the more builds have left it out, the less often it
/// is tried.
fn fitting_tests_first(order: Vec<usize>, arms: &[Arm], job: &Candidates<'_>) -> Vec<usize> {
    let is_tried = |&index: &usize| {
        let Arm { is_new, waited, likeliest, .. } = arms[index];
        !is_new || job.uniform(job.tests()[likeliest]) * f64::from(waited).sqrt() < 1.0
    };
    let (tried, resting): (Vec<usize>, Vec<_>) = order.into_iter().partition(is_tried);
    let order = [tried, resting].concat();
    let planned = TestBudget { overflow: Some(Overflow::Planned), ..job.budget().clone() };
    let fits = planned.admit(order.iter().map(|&index| arms[index].seconds));
    let (fitting, others): (Vec<_>, Vec<_>) =
        order.into_iter().zip(fits).partition(|&(_, fits)| fits);
    fitting.into_iter().chain(others).map(|(index, _)| index).collect()
}

impl Arm {
    fn with(self, other: Self) -> Self {
        Self {
            likeliest: self.likeliest,
            failures: self.failures + other.failures,
            all_pass: self.all_pass * other.all_pass,
            seconds: self.seconds + other.seconds,
            waited: self.waited.max(other.waited),
            is_new: self.is_new && other.is_new,
            is_failing: self.is_failing || other.is_failing,
            has_failed: self.has_failed || other.has_failed,
        }
    }

    fn tier(&self) -> Tier {
        match self.waited {
            waited if waited >= 2 * OVERDUE_AFTER => Tier::TwiceOverdue(Reverse(waited)),
            _ if self.is_failing => Tier::Failing,
            waited if waited >= OVERDUE_AFTER => Tier::Overdue(Reverse(waited)),
            _ => Tier::Other,
        }
    }
}
