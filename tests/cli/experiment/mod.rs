//! Tests of `failfirst experiment`, and the helpers that they share.

mod best_policy;
mod distributed_execution;
mod plan;
mod report;
mod result_files;
mod resume;
mod wait_times;

use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::support::*;

/// Runs a plan with these settings on `h.csv`, writes to `out`, and returns the JSON result.
fn experiment(sandbox: &Sandbox, settings: &str) -> Value {
    sandbox.write("plan.toml", format!("datasets = ['h.csv']\n{settings}"));
    sandbox.json("experiment plan.toml --out out").remove(0)
}

/// Creates a sandbox whose `h.csv` has these builds.
fn with_history(builds: &[impl AsRef<str>]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("h.csv", history(&builds.iter().map(AsRef::as_ref).collect::<Vec<_>>()));
    sandbox
}

/// Generates random builds, each with a job for every variant. Tests with low numbers fail most,
/// and run last.
fn generated(builds: usize, tests: usize, variants: &[&str], seed: u64) -> Vec<String> {
    let mut generator = failfirst_engine::learn::Generator::seed_from_u64(seed);
    let mut result = |variant: &str, test: usize| {
        let mark = if generator.random_bool(0.3 / (1 + test) as f64) { "!" } else { "" };
        format!("{variant}:T{test}={}{mark}", generator.random_range(1..9))
    };
    let mut build = || {
        let all =
            variants.iter().flat_map(|&variant| (0..tests).rev().map(move |test| (variant, test)));
        all.map(|(variant, test)| result(variant, test)).collect::<Vec<_>>().join(" ")
    };
    (0..builds).map(|_| build()).collect()
}

/// Parses a row's cell as a number.
fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} in {row:?}"))
}
