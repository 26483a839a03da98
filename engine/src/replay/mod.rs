//! Replays policies over a history, and scores their orders.
//!
//! A replay takes a policy through the builds in order. Before each build the policy ranks the
//! tests. The budget decides which of them run, the build's real results score the order, and the
//! policy learns from the tests that ran. Start with [`replay`].

mod score_against_fault_matrix;
mod score_policies;
mod score_test_selection;
mod settings;
mod single_policy_replay;

pub use score_against_fault_matrix::{FaultScores, replay_faults};
pub use score_policies::{OrderEntry, OrderSink, replay, replay_with_orders};
pub use score_test_selection::{SelectionScores, Selections, replay_selections};
pub use settings::{DEFAULT_RUNS, Error, Plan, check_budgets, check_coverage};
pub use single_policy_replay::{Cell, Scores, add_score};
