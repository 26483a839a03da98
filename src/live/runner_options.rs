//! The user's options for the test runner that an order is made for.

use super::runners::Runner;

/// The test runner that an order is for, and how it is started.
pub struct RunnerOptions {
    pub runner: &'static Runner,
    /// The command that starts the runner. Empty if the user starts it themselves.
    pub command: Vec<String>,
    /// Whether single cases are reordered, and not whole units.
    pub moves_cases: bool,
}
