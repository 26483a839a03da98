//! RETECS (Spieker and others, 2017): an agent gives each test a priority from its state, and learns
//! from COLEMAN's rewards. Its two baselines use the same state, and learn nothing.

mod network;
mod state;
mod tableau;

use std::cmp::Reverse;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use network::NetworkAgent;
use state::{Past, State};
use tableau::Tableau;

use crate::history::{Renumber, Renumbering, TestId};
use crate::prioritize::dice::Dice;
use crate::prioritize::policy::{Entry, Recipe};
use crate::prioritize::reward::Reward;
use crate::prioritize::view::ordered;
use crate::prioritize::{Candidates, Memory, Outcomes, Prioritizer};

pub(super) const RETECS: Entry = Entry {
    name: "retecs",
    about: "RETECS's reinforcement learning (agent=network or tableau, reward)",
    configure: |options| {
        let has_network = options.choice("agent", &[("network", true), ("tableau", false)])?;
        let reward = options.reward()?;
        Ok(if has_network { recipe::<NetworkAgent>(reward) } else { recipe::<Tableau>(reward) })
    },
};

pub(super) const SORTING: Entry = Entry {
    name: "sorting",
    about: "by the last four verdicts, newest first, then longest since run",
    configure: |_| Ok(recipe::<Sorting>(Reward::RnFail)),
};

pub(super) const WEIGHTING: Entry = Entry {
    name: "weighting",
    about: "by the mean of RETECS's state",
    configure: |_| Ok(recipe::<Weighting>(Reward::RnFail)),
};

trait Agent: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// For each test. The highest goes first.
    fn priorities(&self, tests: &[TestId], states: &[State], dice: Dice<'_>) -> Vec<impl Ord>;

    /// Gets the same as `priorities` did, and each test's reward.
    fn learn(&mut self, _: &[TestId], _: &[State], _rewards: &[f64], _: Dice<'_>) {}
}

#[derive(Clone, Serialize, Deserialize)]
struct Retecs<A> {
    reward: Reward,
    past: Past,
    agent: A,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Sorting;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Weighting;

fn recipe<A: Agent>(reward: Reward) -> Recipe {
    Recipe::learner(Retecs { reward, past: Past::default(), agent: A::default() })
}

impl<A: Agent> Prioritizer for Retecs<A> {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let tests = candidates.tests();
        let states = self.past.states(candidates.tests());
        let priorities = self.agent.priorities(tests, &states, candidates.dice);
        candidates.sorted_by(|place, _| Reverse(&priorities[place]))
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let mut rewarded: Vec<_> = self.reward.of(outcomes).collect();
        rewarded.sort_unstable_by_key(|&(test, _)| test);
        let (tests, rewards): (Vec<_>, Vec<_>) = rewarded.into_iter().unzip();
        self.agent.learn(&tests, &self.past.states(&tests), &rewards, outcomes.dice);
        self.past.add(outcomes);
    }

    fn memory(&mut self) -> Option<&mut dyn Memory> {
        Some(self)
    }
}

impl Agent for Sorting {
    fn priorities(&self, _: &[TestId], states: &[State], _: Dice<'_>) -> Vec<impl Ord> {
        states.iter().map(|state| (state.failures, ordered(state.since_run))).collect()
    }
}

impl Agent for Weighting {
    fn priorities(&self, _: &[TestId], states: &[State], _: Dice<'_>) -> Vec<impl Ord> {
        states.iter().map(|state| ordered(state.values().iter().sum())).collect()
    }
}

impl<A> Renumber for Retecs<A> {
    fn renumber(&mut self, ids: &Renumbering) {
        self.past.renumber(ids);
    }
}
