//! The `epsilon-greedy` and `greedy` bandits.
//!
//! Of `n` tests, they rank the best `Binomial(n, 1 - epsilon)` by mean reward (total reward `R`
//! divided by pull count `k`), and shuffle the rest. `greedy` has epsilon 0.

use super::bandit::{Arm, bandit};
use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::reward::Reward;

pub(super) const EPSILON_GREEDY: PolicyEntry = PolicyEntry {
    name: "epsilon-greedy",
    about: "greedy, with a share of the order shuffled (reward, epsilon)",
    configure: |options| {
        let reward = options.reward()?;
        let default = if reward == Reward::RnFail { 0.3 } else { 0.5 };
        Ok(epsilon_greedy(reward, options.number("epsilon", default, 0.0..=1.0)?))
    },
};

pub(super) const GREEDY: PolicyEntry = PolicyEntry {
    name: "greedy",
    about: "highest mean reward first (reward)",
    configure: |options| Ok(epsilon_greedy(options.reward()?, 0.0)),
};

fn epsilon_greedy(reward: Reward, epsilon: f64) -> Factory {
    bandit(reward, move |arms, job| {
        let mut order = job.best_first(|test| arms.get(test).map_or(0.0, Arm::mean_reward));
        let exploited = job.tests().iter().filter(|&&test| job.uniform(test) >= epsilon);
        job.shuffle(&mut order[exploited.count()..]);
        order
    })
}
