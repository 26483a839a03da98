//! `ucb` and `ucb1`, the upper confidence bound bandits. They sort tests by
//! `Q = R / k + c * sqrt(2 ln(max(sum of k, 1)) / k)`, where `R` is a test's total reward, `k` its
//! pull count and `c` the weight of exploration.

use super::bandit::{Arm, bandit};
use crate::prioritize::options::MAX_C;
use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::reward::Reward;

pub(super) const UCB: PolicyEntry = PolicyEntry {
    name: "ucb",
    about: "mean reward, plus a bonus for tests seldom placed early (reward, c)",
    configure: |options| {
        let reward = options.reward()?;
        let default = if reward == Reward::RnFail { 0.3 } else { 0.5 };
        Ok(ucb(reward, options.number("c", default, 0.0..=MAX_C)?))
    },
};

pub(super) const UCB1: PolicyEntry = PolicyEntry {
    name: "ucb1",
    about: "ucb with c=1 (reward)",
    configure: |options| Ok(ucb(options.reward()?, 1.0)),
};

fn ucb(reward: Reward, c: f64) -> Factory {
    bandit(reward, move |arms, candidates| {
        let known = candidates.tests().iter().filter_map(|&test| arms.get(test));
        let log_pulls = known.map(|arm| arm.pulls).sum::<f64>().max(1.0).ln();
        let quality = |arm: Arm| arm.mean_reward() + c * (2.0 * log_pulls / arm.pulls).sqrt();
        candidates.best_first(|test| arms.get(test).map_or(0.0, quality))
    })
}
