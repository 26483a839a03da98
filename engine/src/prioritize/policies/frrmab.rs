//! `frrmab`, the fitness-rate-rank multi-armed bandit of the COLEMAN test prioritization method,
//! which learns from a sliding window of builds.
//!
//! A test's quality is `Q = FRR + c * sqrt(2 ln(sum of k) / k)`. `R` is its reward in the window,
//! and `k` the number of builds in the window that had it. With tests ranked by `R` from 1, `FRR`
//! is `decay^rank * R`, divided by the sum of that over all tests.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::history::{Renumber, Renumbering, TestId};
use crate::prioritize::options::MAX_C;
use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::reward::Reward;
use crate::prioritize::{Candidates, Outcomes, PerTest, PolicyState, Prioritizer};

pub(super) const FRRMAB: PolicyEntry = PolicyEntry {
    name: "frrmab",
    about: "COLEMAN's sliding-window bandit (reward, c, window, decay)",
    configure: |options| {
        Ok(Factory::learner(Frrmab {
            reward: options.reward()?,
            c: options.number("c", 0.3, 0.0..=MAX_C)?,
            length: options.number("window", 100, 1..=1_000_000)?,
            decay: options.number("decay", 1.0, 0.0..=1.0)?,
            window: Window::default(),
        }))
    },
};

/// The fixed-point scale of rewards. They are summed as whole multiples of `1 / UNIT`, so that a
/// build leaving the sliding window subtracts exactly what it added. Rounding errors would break
/// ties that should fall at random. Every fraction with a denominator up to 16 is exact.
const UNIT: f64 = 720_720.0;

#[derive(Clone)]
struct Frrmab {
    reward: Reward,
    c: f64,
    length: usize,
    decay: f64,
    window: Window,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Window {
    builds: VecDeque<Build>,
    sums: PerTest<Sums>,
    total: Sums,
    rewarded: BTreeSet<TestId>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Build {
    /// The build's tests, sorted.
    tests: Vec<TestId>,
    /// The tests whose reward in this build was above 0, each with that reward multiplied by
    /// [`UNIT`].
    rewards: Vec<(TestId, u64)>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Sums {
    reward: u64,
    pulls: u64,
}

impl Prioritizer for Frrmab {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let Window { sums, total, .. } = &self.window;
        let decayed = (self.decay < 1.0).then(|| self.decayed_rewards(candidates));
        let all = decayed.as_ref().map_or(total.reward as f64, |(_, all)| *all);
        let log_pulls = (total.pulls as f64).ln();
        // Most tests have been in as many builds as the one before them.
        let mut last_bonus = (0, 0.0);
        candidates.best_first(|test| {
            let Sums { reward, pulls } = sums.get(test);
            if pulls == 0 {
                return 0.0;
            }
            if pulls != last_bonus.0 {
                last_bonus = (pulls, self.c * (2.0 * log_pulls / pulls as f64).sqrt());
            }
            let own = match &decayed {
                _ if reward == 0 || all == 0.0 => return last_bonus.1,
                Some((each, _)) => each[&test],
                None => reward as f64,
            };
            own / all + last_bonus.1
        })
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let whole = |(test, reward): (TestId, f64)| (test, (reward * UNIT + 0.5) as u64);
        let rewards = self.reward.positive(outcomes).into_iter().map(whole);
        let rewards = rewards.filter(|&(_, reward)| reward > 0).collect();
        self.window.slide(Build { tests: outcomes.tests().to_vec(), rewards }, self.length);
    }

    fn uses_durations(&self) -> bool {
        false
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.window)
    }
}

impl Frrmab {
    /// Returns `decay^rank * R` for each test with a reward, and the sum of those. `R` is the
    /// test's total reward in the sliding window, and `rank` is its rank by `R`, from 1.
    fn decayed_rewards(&self, candidates: &Candidates<'_>) -> (HashMap<TestId, f64>, f64) {
        let reward = |test: TestId| self.window.sums.get(test).reward;
        let mut ranked: Vec<TestId> = self.window.rewarded.iter().copied().collect();
        ranked.sort_by_cached_key(|&test| {
            (Reverse(reward(test)), candidates.uniform(test).to_bits())
        });
        let decayed = |(&test, rank)| (test, self.decay.powi(rank) * reward(test) as f64);
        let each = ranked.iter().zip(1..).map(decayed);
        (each.clone().collect(), each.map(|(_, decayed)| decayed).sum())
    }
}

impl Window {
    /// Adds a build, and drops the oldest if there are then more than `length`.
    fn slide(&mut self, new: Build, length: usize) {
        let old = (self.builds.len() >= length).then(|| self.builds.pop_front()).flatten();
        let (old_tests, old_rewards) = old.map(|old| (old.tests, old.rewards)).unwrap_or_default();
        if old_tests != new.tests {
            new.tests.iter().for_each(|&test| self.sums.get_mut(test).pulls += 1);
            old_tests.iter().for_each(|&test| self.sums.get_mut(test).pulls -= 1);
            self.total.pulls = self.total.pulls + new.tests.len() as u64 - old_tests.len() as u64;
        }
        for &(test, reward) in &new.rewards {
            let own = &mut self.sums.get_mut(test).reward;
            if *own == 0 {
                self.rewarded.insert(test);
            }
            (*own, self.total.reward) = (*own + reward, self.total.reward + reward);
        }
        for (test, reward) in old_rewards {
            let own = &mut self.sums.get_mut(test).reward;
            (*own, self.total.reward) = (*own - reward, self.total.reward - reward);
            if *own == 0 {
                self.rewarded.remove(&test);
            }
        }
        self.builds.push_back(new);
    }
}

impl Renumber for Window {
    fn renumber(&mut self, ids: &Renumbering) {
        self.total = Sums::default();
        for Build { tests, rewards } in &mut self.builds {
            tests.renumber(ids);
            rewards.retain_mut(|(test, _)| ids.test(*test).map(|new| *test = new).is_some());
            self.total.pulls += tests.len() as u64;
            self.total.reward += rewards.iter().map(|(_, reward)| reward).sum::<u64>();
        }
        self.sums.renumber(ids);
        self.rewarded = self.rewarded.iter().filter_map(|&test| ids.test(test)).collect();
    }
}
