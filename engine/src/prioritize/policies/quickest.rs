//! Shortest expected duration first.

use crate::prioritize::policy::{Entry, Recipe};
use crate::prioritize::{Candidates, Memory, Outcomes, Prioritizer};

pub(super) const QUICKEST: Entry = Entry {
    name: "quickest",
    about: "shortest expected duration first",
    configure: |_| Ok(Recipe::learner(Quickest(()))),
};

#[derive(Clone)]
struct Quickest(());

impl Prioritizer for Quickest {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        candidates.sorted_by_number(|place, _| candidates.expected_seconds(place))
    }

    fn observe(&mut self, _: &Outcomes<'_>) {}

    fn memory(&mut self) -> Option<&mut dyn Memory> {
        Some(&mut self.0)
    }
}
