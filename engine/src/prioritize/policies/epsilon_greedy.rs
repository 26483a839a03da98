//! The `epsilon-greedy` and `greedy` bandits.
//!
//! They rank `Binomial(n, 1 - epsilon)` tests by mean reward, `Q = R / k`, and shuffle the rest.
//! `greedy` has epsilon 0.

use super::arm_stats::{Arm, Arms};
use crate::prioritize::factory::{Factory, PolicyEntry};
use crate::prioritize::reward::Reward;
use crate::prioritize::{Candidates, Outcomes, PolicyState, Prioritizer};

pub(super) const EPSILON_GREEDY: PolicyEntry = PolicyEntry {
    name: "epsilon-greedy",
    about: "greedy, with a share of the order shuffled (reward, epsilon)",
    configure: |options| {
        let reward = options.reward()?;
        let default = if reward == Reward::RnFail { 0.3 } else { 0.5 };
        let epsilon = options.number("epsilon", default, 0.0..=1.0)?;
        Ok(Factory::learner(EpsilonGreedy { arms: Arms::new(reward), epsilon }))
    },
};

pub(super) const GREEDY: PolicyEntry = PolicyEntry {
    name: "greedy",
    about: "highest mean reward first (reward)",
    configure: |options| {
        Ok(Factory::learner(EpsilonGreedy { arms: Arms::new(options.reward()?), epsilon: 0.0 }))
    },
};

#[derive(Clone)]
struct EpsilonGreedy {
    arms: Arms,
    epsilon: f64,
}

impl Prioritizer for EpsilonGreedy {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let mut order =
            candidates.best_first(|test| self.arms.get(test).map_or(0.0, Arm::mean_reward));
        let exploited =
            candidates.tests().iter().filter(|&&test| candidates.uniform(test) >= self.epsilon);
        candidates.shuffle(&mut order[exploited.count()..]);
        order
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
