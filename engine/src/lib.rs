//! Test prioritization for CI.

pub mod coverage;
pub mod features;
pub mod history;
mod interned;
pub mod interrupt;
pub mod learn;
pub mod matrix;
pub mod prioritize;
pub mod progress;
pub mod replay;
pub mod score;
pub mod stats;

/// A hash of this crate's source. A checkpoint is valid only for the fingerprint that saved it.
pub const FINGERPRINT: &str = env!("SOURCE_FINGERPRINT");
