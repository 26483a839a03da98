//! The table-based (tableau) agent of the RETECS reinforcement learning policy. Its actions are 100
//! priorities, and a test usually gets the one with the best mean reward among tests of similar
//! duration and recent runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::agent_inputs::{Agent, State};
use crate::history::TestId;
use crate::prioritize::keyed_rng::{self, KeyedRng};

const ACTIONS: usize = 100;
const BINS: u8 = 3;
const EPSILON: f64 = 0.2;
/// The initial mean reward of an action (a priority) that has not been tried. It is above any real
/// reward, so that each action gets tried, as in the original RETECS code.
const UNTRIED: Mean = Mean { reward: 2.0, tries: 0 };

type Cell = (u8, u8, [bool; 4]);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tableau(BTreeMap<Cell, Vec<Mean>>);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Mean {
    reward: f64,
    tries: u64,
}

impl Tableau {
    fn actions(&self, tests: &[TestId], states: &[State], rng: KeyedRng<'_>) -> Vec<usize> {
        let mut best: BTreeMap<Cell, Vec<usize>> = BTreeMap::new();
        let action = |(&test, state): (&TestId, &State)| {
            let draw = rng.draw(test, keyed_rng::ACTIONS) as usize;
            match self.0.get(&cell(state)) {
                Some(means) if rng.uniform(test) >= EPSILON => {
                    let best = best.entry(cell(state)).or_insert_with(|| best_of(means));
                    best[draw % best.len()]
                }
                _ => draw % ACTIONS,
            }
        };
        tests.iter().zip(states).map(action).collect()
    }
}

impl Agent for Tableau {
    fn priorities(&self, tests: &[TestId], states: &[State], rng: KeyedRng<'_>) -> Vec<impl Ord> {
        self.actions(tests, states, rng)
    }

    fn learn(&mut self, tests: &[TestId], states: &[State], rewards: &[f64], rng: KeyedRng<'_>) {
        let actions = self.actions(tests, states, rng);
        for ((state, action), reward) in states.iter().zip(actions).zip(rewards) {
            let mean =
                &mut self.0.entry(cell(state)).or_insert_with(|| vec![UNTRIED; ACTIONS])[action];
            mean.tries += 1;
            mean.reward += (reward - mean.reward) / mean.tries as f64;
        }
    }
}

fn cell(state: &State) -> Cell {
    let bin = |share: f64| ((share * f64::from(BINS)) as u8).min(BINS - 1);
    (bin(state.duration), bin(state.since_run), state.failures)
}

fn best_of(means: &[Mean]) -> Vec<usize> {
    let best = means.iter().map(|mean| mean.reward).fold(f64::MIN, f64::max);
    (0..ACTIONS).filter(|&action| means[action].reward == best).collect()
}
