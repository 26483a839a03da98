//! Reads what is known about the project's source code: its git history, what its text says about
//! each test and a change, and the tests' coverage of it.
//!
//! The engine that orders the tests does no I/O, so it gets all of these from this module.

pub mod coverage;
pub mod evidence;
pub mod git;
pub mod index;
pub mod test_files;
