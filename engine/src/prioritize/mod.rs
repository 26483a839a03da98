//! Orders tests: the [`Prioritizer`] trait, the built-in policies (ways to order tests), and the
//! two strategies for a project that is tested in several variants (CI configurations).
//!
//! A [`Timeline`] holds each build's real results, and only the code that drives a policy reads it.
//! The policy is shown [`Candidates`] before a build and [`Outcomes`] after it, so it cannot see
//! the results of the build that it ranks. A replay of past builds and an [`Orderer`] for real jobs
//! run the same simulation, so a real job gets the order that a replay would have made.

mod agent;
mod candidates;
mod ci_cycle;
mod factory;
mod git_branch;
mod keyed_rng;
mod options;
mod orderer;
mod outcomes;
mod policies;
mod policy;
mod predict_durations;
mod prioritizer;
mod replay_timeline;
mod reward;
mod runner_order;
mod saved_state;
mod selection;
mod simulate;
mod sort_keys;
mod strategy;
mod variant_union;

pub(crate) use agent::{Agent, Settings};
pub use candidates::Candidates;
pub use ci_cycle::{ActualResult, CaseCount, Cycle};
pub use git_branch::Branch;
pub(crate) use keyed_rng::Seed;
pub use orderer::{Checkpoint, NextBuild, NextJob, Orderer, RankedGroup};
pub use outcomes::{Outcome, Outcomes, RunResult, VariantOutcomes};
pub use policies::{auto, feature_rows};
pub use policy::{DEFAULT_POLICY, PYTHON_POLICIES, PluginPolicies, Policy, built_in_policies};
pub use prioritizer::{Assessment, CoverageUse, Prioritizer};
pub use replay_timeline::Timeline;
use saved_state::PerTest;
pub use saved_state::PolicyState;
pub use selection::{Fallback, PathFilter, Selection, SelectionReason, SelectionResult, Selector};
pub use simulate::ReplayedJob;
pub(crate) use simulate::simulate;
pub(crate) use strategy::Scope;
pub use strategy::Strategy;
pub use variant_union::VariantUnion;
