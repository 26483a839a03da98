//! What `greedy`, `epsilon-greedy` and `ucb` share: they track the reward and pull count of each
//! test (each arm of the bandit), and differ only in how they rank by those.

use serde::{Deserialize, Serialize};

use crate::history::{Renumber, Renumbering, TestId};
use crate::prioritize::policy_factory::Factory;
use crate::prioritize::reward::Reward;
use crate::prioritize::{Candidates, Outcomes, PerTest, PolicyState, Prioritizer};

struct Bandit<F> {
    reward: Reward,
    rank: F,
    arms: Arms,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Arms {
    by_test: PerTest<Arm>,
    builds: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Arm {
    /// The test's total reward over its builds, `R` in the bandit policies' formulas.
    reward: f64,
    /// How much the test has been tried (its arm pulled), `k` in the bandit policies' formulas.
    /// Each build adds up to 1, and more for an earlier rank.
    pub(super) pulls: f64,
    /// The number of the latest build that had the test, from 1.
    last_build: u64,
}

/// Creates a bandit that learns from `reward`, and orders a job's tests with `rank`.
pub(super) fn bandit(
    reward: Reward,
    rank: impl Fn(&Arms, &Candidates<'_>) -> Vec<usize> + Copy + Send + Sync + 'static,
) -> Factory {
    Factory::from_fn(move || Bandit { reward, rank, arms: Arms::default() })
}

impl Arm {
    pub(super) fn mean_reward(self) -> f64 {
        self.reward / self.pulls
    }
}

impl Arms {
    /// Returns a test's total reward and pull count, or `None` if the last build lacked the test.
    /// Such a test starts afresh, as in the thesis on the COLEMAN bandit method.
    pub(super) fn get(&self, test: TestId) -> Option<Arm> {
        Some(self.by_test.get(test)).filter(|arm| arm.last_build == self.builds && self.builds > 0)
    }
}

impl<F: Fn(&Arms, &Candidates<'_>) -> Vec<usize>> Prioritizer for Bandit<F> {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        (self.rank)(&self.arms, candidates)
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let n = outcomes.in_order().len() as f64;
        for ((test, reward), rank) in self.reward.of(outcomes).zip(1..) {
            let arm = self.arms.get(test).unwrap_or_default();
            *self.arms.by_test.get_mut(test) = Arm {
                reward: arm.reward + reward,
                pulls: arm.pulls + (n - f64::from(rank)) / n + 1e-12,
                last_build: self.arms.builds + 1,
            };
        }
        self.arms.builds += 1;
    }

    fn uses_durations(&self) -> bool {
        false
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.arms)
    }
}

impl Renumber for Arms {
    fn renumber(&mut self, ids: &Renumbering) {
        self.by_test.renumber(ids);
    }
}
