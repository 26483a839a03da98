//! Orders tests: the [`Prioritizer`] trait, the built-in policies, and the two strategies for
//! variants.
//!
//! A [`Timeline`] holds each build's real results, and only the agent that drives a policy reads
//! it. The policy is shown [`Candidates`] before a build and [`Outcomes`] after it, so it cannot
//! see the results of the build that it ranks. A replay and a live [`Learned`] run the same
//! simulation, so a live order is the one that a replay would have made.

mod agent;
mod branch;
mod candidates;
mod cycle;
mod durations;
mod factory;
mod failures;
mod options;
mod orderer;
mod outcomes;
mod policies;
mod policy;
mod prioritizer;
mod reward;
mod rng;
mod runner_order;
mod selection;
mod simulate;
mod sort_keys;
mod state;
mod strategy;
mod timeline;
mod union;

pub(crate) use agent::{Agent, Settings};
pub use branch::Branch;
pub use candidates::Candidates;
pub use cycle::{Answer, Cycle, Extent};
pub use orderer::{Checkpoint, Learned, NextBuild, NextJob, Ranked};
pub use outcomes::{Outcome, Outcomes, Ran, VariantOutcomes};
pub use policies::{auto, tracked};
pub use policy::{DEFAULT_POLICY, Guests, PYTHON_POLICIES, Policy, catalogue};
pub use prioritizer::{Assessment, CoverageUse, Prioritizer};
pub(crate) use rng::Seed;
pub use selection::{Fallback, PathFilter, Pick, Picked, Selection, Selector};
pub use simulate::Turn;
pub(crate) use simulate::simulate;
pub use state::Memory;
use state::PerTest;
pub(crate) use strategy::Scope;
pub use strategy::Strategy;
pub use timeline::Timeline;
pub use union::VariantUnion;
