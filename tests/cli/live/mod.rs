//! Tests of the commands that run inside a CI pipeline: `record`, `order` and `store merge`.

mod budgets_and_shards;
mod equals_replay;
#[cfg(unix)]
mod launch;
mod live_index;
mod notes_between_commands;
mod order;
mod record;
mod removed_tests;
mod retry_detection;

use crate::support::{Sandbox, junit};

impl Sandbox {
    /// Writes a JUnit report of these cases, and records it.
    fn record(&self, cases: &str, options: &str) -> &Self {
        self.write("report.xml", junit(cases)).run(&format!("record report.xml {options}"));
        self
    }

    /// Creates a sandbox with these builds recorded for the variant `x`, numbered from 1.
    fn with_builds(builds: &[&str]) -> Self {
        let sandbox = Self::new();
        for (cases, build) in builds.iter().zip(1..) {
            sandbox.record(cases, &format!("--variant x --build {build}"));
        }
        sandbox
    }

    /// Runs `order`, and returns the tests on one line.
    fn order(&self, options: &str) -> String {
        self.run(&format!("order {options}")).0.lines().collect::<Vec<_>>().join(" ")
    }

    /// Writes these space-separated tests to `tests.txt`, one on each line.
    fn listing(&self, tests: &str) -> &Self {
        self.write("tests.txt", tests.replace(' ', "\n"))
    }
}

fn sorted(order: &str) -> String {
    let mut tests: Vec<_> = order.split_whitespace().collect();
    tests.sort_unstable();
    tests.join(" ")
}
