//! Orders tests: the [`Prioritizer`] trait, the policies, and the two strategies for variants.
//!
//! A [`Timeline`] holds the answers, and only the agent that drives a policy reads it. The policy
//! gets [`Candidates`] before a build and [`Outcomes`] after it. [`play`] and [`Learned`] go through
//! one fold, so a live order is the one that a replay would have made.

mod agent;
mod cycle;
mod dice;
mod durations;
mod failures;
mod live;
mod memory;
mod options;
mod policies;
mod policy;
mod reward;
mod runner_order;
mod selection;
mod strategy;
mod timeline;
mod view;

use std::time::Duration;

pub use cycle::{Answer, Cycle, Extent};
pub use dice::Seed;
pub use live::{Checkpoint, Learned, NextBuild, NextJob, Ranked};
pub use memory::Memory;
use memory::PerTest;
pub use policies::{auto, tracked};
pub use policy::{DEFAULT_POLICY, Guests, PYTHON_POLICIES, Policy, catalogue};
pub use selection::{Fallback, PathFilter, Pick, Picked, Selection, Selector};
pub use strategy::{Scope, Strategy, Turn, play, play_best, play_for_runner, play_selector};
pub use timeline::Timeline;
pub use view::{Branch, Candidates, Outcome, Outcomes, Ran, VariantOutcomes};

/// A way to order tests that learns from earlier builds.
pub trait Prioritizer {
    /// Every place in `candidates.tests()`, the test to run first coming first.
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize>;

    /// Learns from the build that was just ranked.
    fn observe(&mut self, outcomes: &Outcomes<'_>);

    /// All that it has learned. Without it, each `order` has it learn every build again.
    fn memory(&mut self) -> Option<&mut dyn Memory> {
        None
    }

    /// Whether, under WTS, it is asked to rank each variant. Otherwise they follow the union's order.
    fn tells_variants_apart(&self) -> bool {
        false
    }

    /// If what it learns does not depend on its own order, a recorded build need not be ranked.
    fn learns_from_order(&self) -> bool {
        true
    }

    /// Whether what it learns depends on the seed.
    fn learns_by_chance(&self) -> bool {
        self.learns_from_order()
    }

    /// Whether it asks for expected durations. A replay keeps them only if something does.
    fn minds_durations(&self) -> bool {
        true
    }

    fn coverage_use(&self) -> CoverageUse {
        CoverageUse::None
    }

    /// How long it has waited for others since it was last asked. That is no part of its own time.
    fn take_idle_time(&self) -> Duration {
        Duration::ZERO
    }

    /// Orders groups of places that must run together, such as suites, and says why. Without it,
    /// a group goes where `rank` puts its first test.
    fn assess(&self, _: &Candidates<'_>, _groups: &[Vec<usize>]) -> Option<Vec<Assessment>> {
        None
    }
}

/// What a policy does with coverage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoverageUse {
    None,
    /// It is one of its features.
    Feature,
    /// It orders by the build's coverage, and learns nothing from it.
    Basis,
}

/// A step of an order of groups.
pub struct Assessment {
    /// Its place among the groups.
    pub group: usize,
    /// That one of its tests fails.
    pub chance: f64,
    pub reason: String,
}
