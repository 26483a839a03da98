//! `quickest`: the test with the shortest expected duration goes first.

use crate::prioritize::factory::{Factory, PolicyEntry};
use crate::prioritize::{Candidates, Outcomes, PolicyState, Prioritizer};

pub(super) const QUICKEST: PolicyEntry = PolicyEntry {
    name: "quickest",
    about: "shortest expected duration first",
    configure: |_| Ok(Factory::learner(Quickest(()))),
};

#[derive(Clone)]
struct Quickest(());

impl Prioritizer for Quickest {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        candidates.sorted_by_number(|index, _| candidates.expected_seconds(index))
    }

    fn observe(&mut self, _: &Outcomes<'_>) {}

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.0)
    }
}
