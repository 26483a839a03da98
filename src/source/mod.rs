//! Reads what is known about the project's source code: its git history, and the tests' coverage of
//! it.
//!
//! The engine does no I/O, so this is where its changes and coverage matrices come from.

pub mod coverage;
pub mod git;
