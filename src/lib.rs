//! Mines CI history and puts failing tests first.
//!
//! Data moves one way, from [`harvest`] through [`store`] and [`dataset`] to [`prioritize`] and
//! [`replay`]. [`workflow`] joins them into what the commands do. `docs/architecture.md` has the
//! order of the modules and the invariants that they keep.

pub mod changes;
pub mod cli;
pub mod config;
pub mod coverage;
pub mod dataset;
pub mod features;
pub mod files;
pub mod harvest;
pub mod history;
mod interned;
pub mod interrupt;
pub mod learn;
pub mod matrix;
pub mod prioritize;
pub mod progress;
pub mod replay;
pub mod report;
pub mod runners;
pub mod score;
pub mod secrets;
pub mod stats;
pub mod store;
pub mod study;
pub mod table;
pub mod time;
pub mod workflow;

pub use failfirst_extractors as extractors;
