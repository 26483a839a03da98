//! `random`: a fresh shuffle of the tests for each build.

use crate::prioritize::factory::{Factory, PolicyEntry};
use crate::prioritize::{Candidates, Outcomes, PolicyState, Prioritizer};

pub(super) const RANDOM: PolicyEntry = PolicyEntry {
    name: "random",
    about: "a fresh shuffle for each build",
    // COLEMAN's experiments pair every policy with each reward, so it takes one and ignores it.
    configure: |options| options.reward().map(|_| Factory::learner(Random(()))),
};

#[derive(Clone)]
struct Random(());

impl Prioritizer for Random {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        candidates.sorted_by(|_, _| ())
    }

    fn observe(&mut self, _: &Outcomes<'_>) {}

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.0)
    }
}
