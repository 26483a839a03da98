//! Fitness-rate-rank bandit over a window of builds: `Q = FRR + c * sqrt(2 ln(sum of k) / k)`.
//!
//! `R` is a test's reward in the window, and `k` the number of builds in it that held the test.
//! With tests ranked by `R` from 1, `FRR = decay^rank * R / sum of the same`.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::MAX_C;
use crate::history::{Renumber, Renumbering, TestId};
use crate::prioritize::policy::{Entry, Recipe};
use crate::prioritize::reward::Reward;
use crate::prioritize::{Candidates, Memory, Outcomes, PerTest, Prioritizer};

pub(super) const FRRMAB: Entry = Entry {
    name: "frrmab",
    about: "COLEMAN's sliding-window bandit (reward, c, window, decay)",
    configure: |options| {
        Ok(Recipe::learner(Frrmab {
            reward: options.reward()?,
            c: options.number("c", 0.3, 0.0..=MAX_C)?,
            length: options.number("window", 100, 1..=1_000_000)?,
            decay: options.number("decay", 1.0, 0.0..=1.0)?,
            window: Window::default(),
        }))
    },
};

/// Rewards are summed as whole multiples of `1 / UNIT`, so that one leaves the window exactly as
/// it came in. Rounding errors would break ties that should fall at random. Every fraction with a
/// denominator up to 16 is exact.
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
    builds: VecDeque<Vec<(TestId, u32)>>,
    sums: PerTest<Sums>,
    total: Sums,
    rewarded: BTreeSet<TestId>,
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
        candidates.best_first(|test| {
            let Sums { reward, pulls } = sums.get(test);
            let own = match &decayed {
                Some((each, _)) => each.get(&test).copied().unwrap_or(0.0),
                None => reward as f64,
            };
            let frr = if all > 0.0 { own / all } else { 0.0 };
            if pulls == 0 { 0.0 } else { frr + self.c * (2.0 * log_pulls / pulls as f64).sqrt() }
        })
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let rewards =
            self.reward.of(outcomes).map(|(test, reward)| (test, (reward * UNIT + 0.5) as u32));
        self.window.push(rewards.collect());
        if self.window.builds.len() > self.length {
            self.window.pop();
        }
    }

    fn minds_durations(&self) -> bool {
        false
    }

    fn memory(&mut self) -> Option<&mut dyn Memory> {
        Some(&mut self.window)
    }
}

impl Frrmab {
    /// `decay^rank * R` for each rewarded test, and their sum.
    fn decayed_rewards(&self, candidates: &Candidates<'_>) -> (HashMap<TestId, f64>, f64) {
        let reward = |test: TestId| self.window.sums.get(test).reward;
        let mut ranked: Vec<TestId> = self.window.rewarded.iter().copied().collect();
        ranked.sort_by_cached_key(|&test| {
            (Reverse(reward(test)), candidates.uniform(test).to_bits())
        });
        let each = ranked
            .iter()
            .zip(1..)
            .map(|(&test, rank)| (test, self.decay.powi(rank) * reward(test) as f64));
        (each.clone().collect(), each.map(|(_, decayed)| decayed).sum())
    }
}

impl Window {
    fn push(&mut self, build: Vec<(TestId, u32)>) {
        for &(test, reward) in &build {
            let sums = self.sums.get_mut(test);
            if reward > 0 && sums.reward == 0 {
                self.rewarded.insert(test);
            }
            for sums in [sums, &mut self.total] {
                sums.reward += u64::from(reward);
                sums.pulls += 1;
            }
        }
        self.builds.push_back(build);
    }

    fn pop(&mut self) {
        for (test, reward) in self.builds.pop_front().unwrap_or_default() {
            let sums = self.sums.get_mut(test);
            if reward > 0 && sums.reward == u64::from(reward) {
                self.rewarded.remove(&test);
            }
            for sums in [sums, &mut self.total] {
                sums.reward -= u64::from(reward);
                sums.pulls -= 1;
            }
        }
    }
}

impl Renumber for Window {
    fn renumber(&mut self, ids: &Renumbering) {
        self.builds.iter_mut().flatten().for_each(|(test, _)| *test = ids.test(*test));
        self.sums.renumber(ids);
        self.rewarded = self.rewarded.iter().map(|&test| ids.test(test)).collect();
    }
}
