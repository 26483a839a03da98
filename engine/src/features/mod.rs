//! Features for machine learning: numbers that describe a test before a build runs.
//!
//! A [`FeatureTracker`] is given builds in order, and is asked for a job's feature rows before it
//! is given that job's build. So no row can depend on the results of its own or a later build. Use
//! the same tracker code to make training data and to order tests, and the two will agree.
//! [`FEATURES`] lists the features.

mod change_proximity;
mod compute_rows;
mod definitions;
mod file_history;
mod name_tokens;
mod past_runs;
mod pre_build_inputs;
mod source_model;
mod time_windows;

pub(crate) use change_proximity::Proximity;
pub use compute_rows::FeatureTracker;
pub use definitions::{FEATURES, Feature, FeatureRow, STUDY_FEATURES};
pub use name_tokens::TokenCache;
pub use past_runs::TestRun;
pub use pre_build_inputs::{BuildContext, ContextCache};
