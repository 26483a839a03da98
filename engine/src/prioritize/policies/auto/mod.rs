//! A contextual bandit: `Q = chance * (1 + waited)^impatience / cost^exponent`.
//!
//! The chance comes from a logistic model of the test's past. With no budget every test runs, so
//! nothing needs exploring, and chance over cost brings failures soonest (Smith's rule, 1956).
//! Under a budget, a test that is left out is never learned about, so waiting raises its quality.

mod constants;
mod context;
mod model;
mod past;
mod trace;

use std::cmp::Reverse;

pub use constants::Constants;
use context::Context;
pub use context::FEATURES;
use model::Model;

use crate::prioritize::policy::{Entry, Recipe};
use crate::prioritize::view::ordered;
use crate::prioritize::{Assessment, Candidates, Memory, Outcomes, Prioritizer};
use crate::score::{Allowance, Overflow};

pub(super) const AUTO: Entry = Entry {
    name: "auto",
    about: "chance of failing over expected duration (objective=time or count)",
    configure: |options| {
        let objective = options
            .choice("objective", &[("time", Objective::Time), ("count", Objective::Count)])?;
        Ok(Recipe::learner(Auto::new(objective, Constants::default())))
    },
};

/// A test that has waited for so many builds is overdue.
const PATIENCE: u32 = 32;
/// Overdue tests lead one build in so many. That bounds every wait, and costs the other builds nothing.
const SWEEP_EVERY: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// The first failure in the least time.
    Time,
    /// The first failure in the fewest tests.
    Count,
}

#[derive(Clone)]
pub struct Auto {
    objective: Objective,
    constants: Constants,
    model: Model,
}

/// A test, or tests that run together.
#[derive(Clone, Copy)]
struct Arm {
    /// The place of the test that is likeliest to fail.
    likeliest: usize,
    /// The failures to expect, and the chance of none.
    failures: f64,
    all_pass: f64,
    seconds: f64,
    waited: u32,
    is_new: bool,
    is_failing: bool,
    has_failed: bool,
}

/// In a sweep, the tiers go in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// Even tests that fail for good must not keep the others out.
    TwiceOverdue(Reverse<u32>),
    Failing,
    Overdue(Reverse<u32>),
    Other,
}

impl Prioritizer for Auto {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        self.order(&self.arms(candidates, self.context(candidates)), candidates)
    }

    fn assess(
        &self,
        candidates: &Candidates<'_>,
        groups: &[Vec<usize>],
    ) -> Option<Vec<Assessment>> {
        let context = self.context(candidates);
        let each = self.arms(candidates, &context);
        let together = |group: &Vec<usize>| {
            let first =
                group.iter().map(|&place| each[place]).min_by_key(|arm| ordered(arm.all_pass))?;
            let others = group.iter().filter(|&&place| place != first.likeliest);
            Some(others.fold(first, |sum, &place| sum.with(each[place])))
        };
        let arms: Vec<Arm> = groups.iter().map(together).collect::<Option<_>>()?;
        let assess = |group: usize| {
            let arm = arms[group];
            let mut reason = context(arm.likeliest).reason();
            if groups[group].len() > 1 {
                reason = format!("the likeliest of {}: {reason}", groups[group].len());
            }
            if arm.waited > 0 && candidates.allowance().is_limited() {
                reason += &format!(
                    "; left out of {} build{}",
                    arm.waited,
                    if arm.waited > 1 { "s" } else { "" }
                );
            }
            Assessment { group, chance: 1.0 - arm.all_pass, reason }
        };
        Some(self.order(&arms, candidates).into_iter().map(assess).collect())
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        self.model.observe(outcomes);
    }

    fn memory(&mut self) -> Option<&mut dyn Memory> {
        Some(&mut self.model)
    }

    fn tells_variants_apart(&self) -> bool {
        true
    }

    fn learns_from_order(&self) -> bool {
        false
    }
}

impl Auto {
    pub fn new(objective: Objective, constants: Constants) -> Self {
        Self { objective, constants, model: Model::new(&constants) }
    }

    /// In the order of [`FEATURES`].
    pub fn weights(&self) -> &[f64] {
        self.model.odds.weights()
    }

    fn context<'a>(&'a self, job: &'a Candidates<'_>) -> impl Fn(usize) -> Context + use<'a> {
        self.model.past.with_change((job.variant(), job.branch()), job.tests(), job.circumstances())
    }

    fn arms(&self, candidates: &Candidates<'_>, context: impl Fn(usize) -> Context) -> Vec<Arm> {
        let arm = |place: usize| {
            let context = context(place);
            let chance = self.model.chance(&context);
            Arm {
                likeliest: place,
                failures: chance,
                all_pass: 1.0 - chance,
                seconds: candidates.expected_seconds(place),
                waited: context.waited,
                is_new: context.is_new(),
                is_failing: context.failing_on_branch.unwrap_or(context.own.failed),
                has_failed: context.anywhere.failures > 0,
            }
        };
        (0..candidates.tests().len()).map(arm).collect()
    }

    fn order(&self, arms: &[Arm], candidates: &Candidates<'_>) -> Vec<usize> {
        let constants = &self.constants;
        let allowance = candidates.allowance();
        let all_seconds = arms.iter().map(|arm| arm.seconds).sum::<f64>();
        let is_short_of_time =
            allowance.seconds([all_seconds].into_iter()).is_some_and(|given| given < all_seconds);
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
        let worth: Vec<_> =
            arms.iter().map(|arm| arm.failures / cost(arm).powf(exponent)).collect();
        // A new test's duration is only a guess, so it goes before all that have never failed.
        let sound = arms.iter().zip(&worth).filter(|(arm, _)| !arm.is_new && !arm.has_failed);
        let least_if_new = sound.map(|(_, &worth)| worth).fold(0.0, f64::max) * (1.0 + 1e-9);

        let builds = self.model.past.builds(candidates.variant());
        let is_sweep = allowance.is_limited() && builds.is_multiple_of(SWEEP_EVERY);
        let is_sweep = is_sweep && arms.iter().any(|arm| arm.waited >= PATIENCE);
        let key = |(place, (arm, worth)): (usize, (&Arm, f64))| {
            let mut quality = if arm.is_new { worth.max(least_if_new) } else { worth };
            if allowance.is_limited() {
                quality *= f64::from(1 + arm.waited).powf(constants.impatience);
            }
            let tier = if is_sweep { arm.tier() } else { Tier::Other };
            (tier, ordered(-quality), candidates.tie_break(arm.likeliest), place)
        };
        let mut keys: Vec<_> = arms.iter().zip(worth).enumerate().map(key).collect();
        keys.sort_unstable();
        let order = keys.into_iter().map(|(.., place)| place).collect();
        match allowance.overflow() {
            Some(Overflow::Stop) => fitting_first(order, arms, candidates),
            _ => order,
        }
    }
}

/// Where a test that does not fit ends the run, those that are expected not to go last. One that
/// has yet to run may never fit, so the longer it has waited, the more seldom it is tried.
fn fitting_first(order: Vec<usize>, arms: &[Arm], candidates: &Candidates<'_>) -> Vec<usize> {
    let is_tried = |&place: &usize| {
        let Arm { is_new, waited, likeliest, .. } = arms[place];
        !is_new
            || candidates.uniform(candidates.tests()[likeliest]) * f64::from(waited).sqrt() < 1.0
    };
    let (tried, resting): (Vec<usize>, Vec<_>) = order.into_iter().partition(is_tried);
    let order = [tried, resting].concat();
    let planned = Allowance { overflow: Some(Overflow::Planned), ..candidates.allowance().clone() };
    let fits = planned.admit(order.iter().map(|&place| arms[place].seconds));
    let (fitting, others): (Vec<_>, Vec<_>) =
        order.into_iter().zip(fits).partition(|&(_, fits)| fits);
    fitting.into_iter().chain(others).map(|(place, _)| place).collect()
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
            waited if waited >= 2 * PATIENCE => Tier::TwiceOverdue(Reverse(waited)),
            _ if self.is_failing => Tier::Failing,
            waited if waited >= PATIENCE => Tier::Overdue(Reverse(waited)),
            _ => Tier::Other,
        }
    }
}
