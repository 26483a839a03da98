//! What is known of the project's source code: its git history, and the tests' coverage of it.

pub mod coverage;
pub mod git;
