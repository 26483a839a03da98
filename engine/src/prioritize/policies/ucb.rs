//! `ucb` and `ucb1`, the upper confidence bound bandits: `Q = R / k + c * sqrt(2 ln(max(sum of k,
//! 1)) / k)`.

use super::arm_stats::{Arm, Arms};
use crate::prioritize::factory::{Factory, PolicyEntry};
use crate::prioritize::options::MAX_C;
use crate::prioritize::reward::Reward;
use crate::prioritize::{Candidates, Outcomes, PolicyState, Prioritizer};

pub(super) const UCB: PolicyEntry = PolicyEntry {
    name: "ucb",
    about: "mean reward, plus a bonus for tests seldom placed early (reward, c)",
    configure: |options| {
        let reward = options.reward()?;
        let default = if reward == Reward::RnFail { 0.3 } else { 0.5 };
        Ok(Factory::learner(Ucb {
            arms: Arms::new(reward),
            c: options.number("c", default, 0.0..=MAX_C)?,
        }))
    },
};

pub(super) const UCB1: PolicyEntry = PolicyEntry {
    name: "ucb1",
    about: "ucb with c=1 (reward)",
    configure: |options| Ok(Factory::learner(Ucb { arms: Arms::new(options.reward()?), c: 1.0 })),
};

#[derive(Clone)]
struct Ucb {
    arms: Arms,
    c: f64,
}

impl Prioritizer for Ucb {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let arms = candidates.tests().iter().filter_map(|&test| self.arms.get(test));
        let log_pulls = arms.map(|arm| arm.pulls).sum::<f64>().max(1.0).ln();
        let quality = |arm: Arm| arm.mean_reward() + self.c * (2.0 * log_pulls / arm.pulls).sqrt();
        candidates.best_first(|test| self.arms.get(test).map_or(0.0, quality))
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        self.arms.observe(outcomes);
    }

    fn uses_durations(&self) -> bool {
        false
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.arms)
    }
}
