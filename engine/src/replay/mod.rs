//! Replays policies over a history, and scores their orders.
//!
//! A replay takes a policy through the builds in order. Before each build the policy ranks the
//! tests. The budget decides which of them run, the build's real results score the order, and the
//! policy learns from the tests that ran. Start with [`replay`].

mod fault_matrix;
mod grid_cell;
mod plan;
mod score_policies;
mod selection;

pub use fault_matrix::{FaultScores, replay_faults};
pub use grid_cell::{Cell, Scores, add_score};
pub use plan::{DEFAULT_RUNS, Error, Plan, check_budgets, check_coverage};
pub use score_policies::{OrderEntry, OrderSink, replay, replay_with_orders};
pub use selection::{SelectionScores, Selections, replay_selections};
