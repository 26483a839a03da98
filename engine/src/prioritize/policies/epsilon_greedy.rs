//! `Binomial(n, 1 - epsilon)` tests by `Q = R / k`, then the rest shuffled. Greedy has epsilon 0.

use super::arms::{Arm, Arms};
use crate::prioritize::policy::{Entry, Recipe};
use crate::prioritize::reward::Reward;
use crate::prioritize::{Candidates, Memory, Outcomes, Prioritizer};

pub(super) const EPSILON_GREEDY: Entry = Entry {
    name: "epsilon-greedy",
    about: "greedy, with a share of the order shuffled (reward, epsilon)",
    configure: |options| {
        let reward = options.reward()?;
        let usual = if reward == Reward::RnFail { 0.3 } else { 0.5 };
        let epsilon = options.number("epsilon", usual, 0.0..=1.0)?;
        Ok(Recipe::learner(EpsilonGreedy { arms: Arms::new(reward), epsilon }))
    },
};

pub(super) const GREEDY: Entry = Entry {
    name: "greedy",
    about: "highest mean reward first (reward)",
    configure: |options| {
        Ok(Recipe::learner(EpsilonGreedy { arms: Arms::new(options.reward()?), epsilon: 0.0 }))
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

    fn minds_durations(&self) -> bool {
        false
    }

    fn memory(&mut self) -> Option<&mut dyn Memory> {
        Some(&mut self.arms)
    }
}
