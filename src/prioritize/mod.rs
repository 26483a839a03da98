//! Orders tests: the [`Prioritizer`] trait, the policies, and the two strategies for variants.
//!
//! A [`Timeline`] holds the answers, and only the agent that drives a policy reads it. The policy
//! gets [`Candidates`] before a build and [`Outcomes`] after it. Replay and [`next_orders`] both
//! go through [`play`], so a live order is the one that a replay would have made.

mod agent;
mod dice;
mod policies;
mod policy;
mod reward;
mod strategy;
mod timeline;
mod view;

pub use dice::Seed;
pub use policy::{DEFAULT_POLICY, Policy, catalogue};
pub use strategy::{Scope, Strategy, Turn, next_orders, play};
pub use timeline::{Answer, Cycle, Timeline};
pub use view::{Candidates, Outcome, Outcomes, Ran};

use crate::history::TestId;

/// A way to order tests that learns from earlier builds.
pub trait Prioritizer {
    /// Every place in `candidates.tests()`, the test to run first coming first.
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize>;

    /// Learns from the build that was just ranked.
    fn observe(&mut self, outcomes: &Outcomes<'_>);
}

/// What a policy remembers of each test.
#[derive(Clone, Default)]
struct PerTest<T>(Vec<T>);

impl<T: Copy + Default> PerTest<T> {
    fn get(&self, test: TestId) -> T {
        self.0.get(test.index()).copied().unwrap_or_default()
    }

    fn get_mut(&mut self, test: TestId) -> &mut T {
        if test.index() >= self.0.len() {
            self.0.resize(test.index() + 1, T::default());
        }
        &mut self.0[test.index()]
    }
}
