//! RETECS (Spieker and others, 2017), which orders tests by reinforcement learning, and its
//! baselines `sorting` and `weighting`.
//!
//! An agent gives each test a priority from its state (its duration, the time since it ran and its
//! last verdicts), and learns from the same rewards as the bandit policies. The baselines use the
//! same state, and learn nothing.

mod agent_inputs;
mod network;
mod tableau;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use agent_inputs::{Agent, Past, State};
use network::NetworkAgent;
use tableau::Tableau;

use crate::history::{Renumber, Renumbering, TestId};
use crate::prioritize::keyed_rng::KeyedRng;
use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::reward::Reward;
use crate::prioritize::sort_keys::sort_key;
use crate::prioritize::{Candidates, Outcomes, PolicyState, Prioritizer};

pub(super) const RETECS: PolicyEntry = PolicyEntry {
    name: "retecs",
    about: "RETECS's reinforcement learning (agent=network or tableau, reward)",
    configure: |options| {
        let has_network = options.choice("agent", &[("network", true), ("tableau", false)])?;
        let reward = options.reward()?;
        Ok(if has_network { factory::<NetworkAgent>(reward) } else { factory::<Tableau>(reward) })
    },
};

pub(super) const SORTING: PolicyEntry = PolicyEntry {
    name: "sorting",
    about: "by the last four verdicts, newest first, then by time since the last run",
    configure: |_| Ok(factory::<Sorting>(Reward::RnFail)),
};

pub(super) const WEIGHTING: PolicyEntry = PolicyEntry {
    name: "weighting",
    about: "by the mean of RETECS's inputs: duration, time since the last run and last verdicts",
    configure: |_| Ok(factory::<Weighting>(Reward::RnFail)),
};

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

fn factory<A: Agent>(reward: Reward) -> Factory {
    Factory::learner(Retecs { reward, past: Past::default(), agent: A::default() })
}

impl<A: Agent> Prioritizer for Retecs<A> {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let tests = candidates.tests();
        let states = self.past.states(tests);
        let priorities = self.agent.priorities(tests, &states, candidates.rng);
        candidates.sorted_by(|index, _| Reverse(&priorities[index]))
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let mut rewarded: Vec<_> = self.reward.of(outcomes).collect();
        rewarded.sort_unstable_by_key(|&(test, _)| test);
        let (tests, rewards): (Vec<_>, Vec<_>) = rewarded.into_iter().unzip();
        self.agent.learn(&tests, &self.past.states(&tests), &rewards, outcomes.rng);
        self.past.add(outcomes);
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(self)
    }
}

impl Agent for Sorting {
    fn priorities(&self, _: &[TestId], states: &[State], _: KeyedRng<'_>) -> Vec<impl Ord> {
        states.iter().map(|state| (state.failures, sort_key(state.since_run))).collect()
    }
}

impl Agent for Weighting {
    fn priorities(&self, _: &[TestId], states: &[State], _: KeyedRng<'_>) -> Vec<impl Ord> {
        states.iter().map(|state| sort_key(state.values().iter().sum())).collect()
    }
}

impl<A> Renumber for Retecs<A> {
    fn renumber(&mut self, ids: &Renumbering) {
        self.past.tests.renumber(ids);
    }
}
