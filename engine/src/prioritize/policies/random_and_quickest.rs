//! The baselines that learn nothing: `random` shuffles the tests afresh for each build, and
//! `quickest` puts the shortest expected duration first.

use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::{Candidates, Outcomes, PolicyState, Prioritizer};

pub(super) const RANDOM: PolicyEntry = PolicyEntry {
    name: "random",
    about: "a fresh shuffle for each build",
    // COLEMAN's experiments pair every policy with each reward, so it takes one and ignores it.
    configure: |options| options.reward().and(by(|job| job.sorted_by(|_, _| ()))),
};

pub(super) const QUICKEST: PolicyEntry = PolicyEntry {
    name: "quickest",
    about: "shortest expected duration first",
    configure: |_| by(|job| job.sorted_by_number(|index, _| job.expected_seconds(index))),
};

#[derive(Clone)]
struct Stateless {
    rank: fn(&Candidates<'_>) -> Vec<usize>,
    /// An empty learned state. Without one, the policy could not be saved and restored between
    /// builds.
    state: (),
}

fn by(rank: fn(&Candidates<'_>) -> Vec<usize>) -> Result<Factory, String> {
    Ok(Factory::learner(Stateless { rank, state: () }))
}

impl Prioritizer for Stateless {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        (self.rank)(candidates)
    }

    fn observe(&mut self, _: &Outcomes<'_>) {}

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.state)
    }
}
