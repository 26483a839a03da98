//! Orders tests: the [`Prioritizer`] trait, the built-in policies, and the two strategies for
//! variants.
//!
//! A [`Timeline`] holds each build's real results, and only the agent that drives a policy reads
//! it. The policy is shown [`Candidates`] before a build and [`Outcomes`] after it, so it cannot
//! see the results of the build that it ranks. A replay and a live [`Orderer`] run the same
//! simulation, so a live order is the one that a replay would have made.

mod agent;
mod branch;
mod candidates;
mod cycle;
mod durations;
mod factory;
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
mod variant_union;

pub(crate) use agent::{Agent, Settings};
pub use branch::Branch;
pub use candidates::Candidates;
pub use cycle::{ActualResult, CaseCount, Cycle};
pub use orderer::{Checkpoint, NextBuild, NextJob, Orderer, RankedGroup};
pub use outcomes::{Outcome, Outcomes, RunResult, VariantOutcomes};
pub use policies::{auto, feature_rows};
pub use policy::{DEFAULT_POLICY, PYTHON_POLICIES, PluginPolicies, Policy, built_in_policies};
pub use prioritizer::{Assessment, CoverageUse, Prioritizer};
pub(crate) use rng::Seed;
pub use selection::{Fallback, PathFilter, Selection, SelectionReason, SelectionResult, Selector};
pub use simulate::ReplayedJob;
pub(crate) use simulate::simulate;
use state::PerTest;
pub use state::PolicyState;
pub(crate) use strategy::Scope;
pub use strategy::Strategy;
pub use timeline::Timeline;
pub use variant_union::VariantUnion;
