//! `original`, the policy that keeps the order in which CI last ran the tests. Tests that it has
//! never seen run go at the end.

use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::{Candidates, Outcomes, PerTest, PolicyState, Prioritizer};

pub(super) const ORIGINAL: PolicyEntry = PolicyEntry {
    name: "original",
    about: "the order in which the tests last ran",
    configure: |_| Ok(Factory::learner(Original::default())),
};

#[derive(Clone, Default)]
struct Original {
    last_position: PerTest<Option<u32>>,
}

impl Prioritizer for Original {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        candidates.sorted_by(|_, test| self.last_position.get(test).unwrap_or(u32::MAX))
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        for outcome in outcomes.in_order().filter(|_| !outcomes.is_partial()) {
            if let Some(ran) = outcome.ran {
                *self.last_position.get_mut(outcome.test) = Some(ran.position);
            }
        }
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.last_position)
    }
}
