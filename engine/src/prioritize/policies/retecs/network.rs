//! The network agent: a test's priority is the reward that its state predicts.

use std::collections::VecDeque;

use rand::seq::index::sample_weighted;
use serde::{Deserialize, Serialize};

use super::Agent;
use super::state::{State, VALUES};
use crate::history::TestId;
use crate::learn::Network;
use crate::prioritize::dice::Dice;
use crate::prioritize::view::ordered;

const UNITS: usize = 12;
const MEMORY: usize = 10_000;
const BATCH: usize = 1_000;
const LEARN_EVERY: u64 = 5;
/// As in RETECS's code, the first batch is learned to convergence, and each later one in one pass.
const FIRST_PASSES: usize = 1_200;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct NetworkAgent {
    builds: u64,
    /// States and their rewards, the newest last.
    experience: VecDeque<(State, f64)>,
    network: Option<Network<VALUES>>,
}

impl Agent for NetworkAgent {
    /// Until it has learned, all tie, and so fall at random.
    fn priorities(&self, _: &[TestId], states: &[State], _: Dice<'_>) -> Vec<impl Ord> {
        let predict = |network: &Network<VALUES>| network.predict(states.iter().map(State::values));
        let rewards = self.network.as_ref().map_or_else(|| vec![0.0; states.len()], predict);
        rewards.into_iter().map(ordered).collect()
    }

    fn learn(&mut self, _: &[TestId], states: &[State], rewards: &[f64], dice: Dice<'_>) {
        self.experience.extend(states.iter().copied().zip(rewards.iter().copied()));
        self.experience.drain(..self.experience.len().saturating_sub(MEMORY));
        self.builds += 1;
        if self.builds > 1 && !self.builds.is_multiple_of(LEARN_EVERY) {
            return;
        }
        let generator = &mut dice.generator();
        let held = self.experience.len();
        let drawn = sample_weighted(generator, held, |place| place as f64 + 1.0, BATCH.min(held));
        let drawn =
            drawn.expect("the weights are above 0").into_iter().map(|at| self.experience[at]);
        let mut batch: Vec<_> = drawn.map(|(state, reward)| (state.values(), reward)).collect();
        let passes = if self.network.is_none() { FIRST_PASSES } else { 1 };
        let network = self.network.get_or_insert_with(|| Network::new(UNITS, generator));
        network.learn(&mut batch, passes, generator);
    }
}
