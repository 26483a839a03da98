//! The neural network agent of the RETECS reinforcement learning policy. A test's priority is the
//! reward that the network predicts from its duration and recent runs.

use std::collections::VecDeque;

use rand::seq::index::sample_weighted;
use serde::{Deserialize, Serialize};

use super::agent_inputs::{Agent, State, VALUES};
use crate::history::TestId;
use crate::learn::Network;
use crate::prioritize::keyed_rng::KeyedRng;
use crate::prioritize::sort_keys::sort_key;

const UNITS: usize = 12;
const MEMORY: usize = 10_000;
const BATCH: usize = 1_000;
const LEARN_EVERY: u64 = 5;
/// The most training passes over the network's first batch. As in the original RETECS code, that
/// batch is learned to convergence, and each later one in one pass.
const FIRST_PASSES: usize = 1_200;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct NetworkAgent {
    builds: u64,
    /// The replay memory: the states that tests had in earlier builds and the rewards that they
    /// got, the newest last.
    experience: VecDeque<(State, f64)>,
    network: Option<Network<VALUES>>,
}

impl Agent for NetworkAgent {
    /// Predicts each test's reward. Before the first training all tie, so the order is random.
    fn priorities(&self, _: &[TestId], states: &[State], _: KeyedRng<'_>) -> Vec<impl Ord> {
        let predict = |network: &Network<VALUES>| network.predict(states.iter().map(State::values));
        let rewards = self.network.as_ref().map_or_else(|| vec![0.0; states.len()], predict);
        rewards.into_iter().map(sort_key).collect()
    }

    fn learn(&mut self, _: &[TestId], states: &[State], rewards: &[f64], rng: KeyedRng<'_>) {
        self.experience.extend(states.iter().copied().zip(rewards.iter().copied()));
        self.experience.drain(..self.experience.len().saturating_sub(MEMORY));
        self.builds += 1;
        if self.builds > 1 && !self.builds.is_multiple_of(LEARN_EVERY) {
            return;
        }
        let generator = &mut rng.generator();
        let stored = self.experience.len();
        let drawn =
            sample_weighted(generator, stored, |index| index as f64 + 1.0, BATCH.min(stored));
        let drawn =
            drawn.expect("the weights are above 0").into_iter().map(|at| self.experience[at]);
        let mut batch: Vec<_> = drawn.map(|(state, reward)| (state.values(), reward)).collect();
        let passes = if self.network.is_none() { FIRST_PASSES } else { 1 };
        let network = self.network.get_or_insert_with(|| Network::new(UNITS, generator));
        network.learn(&mut batch, passes, generator);
    }
}
