//! Orders tests: the [`Prioritizer`] trait, the built-in policies (ways to order tests), and the
//! two strategies for a project that is tested in several variants (CI configurations).
//!
//! A [`Timeline`] holds each build's real results, and only the code that drives a policy reads it.
//! The policy is shown [`Candidates`] before a build and [`Outcomes`] after it, so it cannot see
//! the results of the build that it ranks. A replay of past builds and an [`Orderer`] for real jobs
//! run the same simulation, so a real job gets the order that a replay would have made.

mod branch_id;
mod ci_cycle_results;
mod keyed_rng;
mod merge_variant_results;
mod next_build_orderer;
mod options;
mod policies;
mod policy;
mod policy_driver;
mod policy_factory;
mod policy_feedback;
mod policy_trait;
mod predict_durations;
mod replay_loop;
mod replay_timeline;
mod reward;
mod runner_order_constraints;
mod saved_state;
mod selection;
mod sort_keys;
mod tests_to_rank;
mod variant_strategy;

pub use branch_id::Branch;
pub use ci_cycle_results::{ActualResult, CaseCount, Cycle};
pub(crate) use keyed_rng::Seed;
pub use merge_variant_results::VariantUnion;
pub use next_build_orderer::{Checkpoint, NextBuild, NextJob, Orderer, RankedGroup};
pub use policies::{auto, feature_rows};
pub use policy::{DEFAULT_POLICY, PYTHON_POLICIES, PluginPolicies, Policy, built_in_policies};
pub(crate) use policy_driver::{Agent, Settings};
pub use policy_feedback::{Outcome, Outcomes, RunResult, VariantOutcomes};
pub use policy_trait::{Assessment, CoverageUse, Prioritizer};
pub use replay_loop::ReplayedJob;
pub(crate) use replay_loop::simulate;
pub use replay_timeline::Timeline;
use saved_state::PerTest;
pub use saved_state::PolicyState;
pub use selection::{Fallback, PathFilter, Selection, SelectionReason, SelectionResult, Selector};
pub use tests_to_rank::Candidates;
pub(crate) use variant_strategy::Scope;
pub use variant_strategy::Strategy;
