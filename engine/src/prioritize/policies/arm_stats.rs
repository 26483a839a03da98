//! The reward and pull count of each test (each arm of the bandit), for `greedy`, `epsilon-greedy`
//! and `ucb`.

use serde::{Deserialize, Serialize};

use crate::history::{Renumber, Renumbering, TestId};
use crate::prioritize::reward::Reward;
use crate::prioritize::{Outcomes, PerTest};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Arms {
    reward: Reward,
    arms: PerTest<Arm>,
    builds: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Arm {
    /// The test's total reward, `R` in the formulas.
    reward: f64,
    /// How much it has been pulled, `k` in the formulas. An earlier rank counts as more of a pull.
    pub(super) pulls: f64,
    /// The number of the latest build that had the test, from 1.
    last_build: u64,
}

impl Arm {
    pub(super) fn mean_reward(self) -> f64 {
        self.reward / self.pulls
    }
}

impl Arms {
    pub(super) fn new(reward: Reward) -> Self {
        Self { reward, arms: PerTest::default(), builds: 0 }
    }

    /// Returns a test's statistics. As in the thesis, a test that the last build lacked has lost
    /// them.
    pub(super) fn get(&self, test: TestId) -> Option<Arm> {
        Some(self.arms.get(test)).filter(|arm| arm.last_build == self.builds && self.builds > 0)
    }

    pub(super) fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let n = outcomes.in_order().len() as f64;
        for ((test, reward), rank) in self.reward.of(outcomes).zip(1..) {
            let arm = self.get(test).unwrap_or_default();
            *self.arms.get_mut(test) = Arm {
                reward: arm.reward + reward,
                pulls: arm.pulls + (n - f64::from(rank)) / n + 1e-12,
                last_build: self.builds + 1,
            };
        }
        self.builds += 1;
    }
}

impl Renumber for Arms {
    fn renumber(&mut self, ids: &Renumbering) {
        self.arms.renumber(ids);
    }
}
