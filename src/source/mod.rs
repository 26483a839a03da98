//! Reads what is known about the project's source code: its git history, and the tests' coverage of
//! it.
//!
//! The engine that orders the tests does no I/O, so it gets its code changes and coverage matrices
//! from this module.

pub mod coverage;
pub mod git;
pub mod test_files;
