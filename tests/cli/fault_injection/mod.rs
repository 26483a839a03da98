//! The store and the outputs under kills, full disks, damaged files and concurrent processes.
//!
//! `FAULT_ROUNDS=100 cargo test fault_injection` tries each fault many more times.

mod check_and_prune;
mod corrupted_store;
#[cfg(unix)]
mod full_disk;
mod killed_commands;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

use failfirst_engine::learn::Generator;
use rand::SeedableRng;

use crate::support::*;

type Files = BTreeMap<String, Vec<u8>>;

const PLAN: &str = "datasets = ['h.csv']\npolicies = ['frrmab', 'random']\nruns = 8";

/// Returns the number and random generator of each repetition of a fault test: `FAULT_ROUNDS` of
/// them, or 4. Each has its own seed, so that a failing one can be run alone.
fn rounds() -> impl Iterator<Item = (u64, Generator)> {
    let count = std::env::var("FAULT_ROUNDS").map_or(4, |count| count.parse().unwrap());
    (0..count).map(|round| (round, Generator::seed_from_u64(round)))
}

fn log(build: u64, variant: u64) -> String {
    let class = |test: u64| {
        let mark = if (test * build + variant).is_multiple_of(11) { "!" } else { "" };
        format!("T{test}={}.{build}{mark}", 1 + (test + variant) % 5)
    };
    maven(&(1..12).map(class).collect::<Vec<_>>().join(" "))
}

impl Sandbox {
    /// Creates a sandbox with a log for two variants of each build, in `logs`.
    fn with_logs(builds: Range<u64>) -> Self {
        let sandbox = Self::new();
        for (build, variant) in builds.flat_map(|build| [(build, 0), (build, 1)]) {
            sandbox.write(&format!("logs/{build}/v{variant}/job.log"), log(build, variant));
        }
        sandbox.write("plan.toml", PLAN);
        sandbox
    }

    /// Creates a sandbox whose logs are harvested, and exported as `h.csv`.
    fn harvested(builds: Range<u64>) -> Self {
        let sandbox = Self::with_logs(builds);
        sandbox.run("harvest logs");
        sandbox.run("export --out h.csv");
        sandbox
    }

    /// Exports the store, and returns the dataset's text.
    fn exported(&self) -> String {
        self.run("export --out now.csv");
        self.read("now.csv")
    }

    fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.path(name)).or_else(|_| fs::remove_dir_all(self.path(name)));
    }

    /// Returns the files that a user would take for outputs, except timings, which differ in each
    /// run.
    fn visible(&self, folder: &str) -> Files {
        let is_aside =
            |part: &str| part.starts_with('.') || ["cells", "timings.csv"].contains(&part);
        self.tree(folder).into_iter().filter(|(name, _)| !name.split('/').any(is_aside)).collect()
    }

    fn assert_intact(&self) {
        assert_holds(
            &self.json("store check")[0],
            &serde_json::json!({"faults": [], "lost_files": 0}),
        );
    }
}

/// Each command that writes outputs into `out`, with the file that it writes last, to show that the
/// others are complete.
const WRITERS: [(&str, &str); 6] = [
    ("export --out out/results.csv", "results.csv"),
    ("export --out out/results.parquet", "results.parquet"),
    ("export --format coleman --out out/coleman", "coleman/test-names.csv"),
    ("export --format features --split 60/20/20 --out out/rows.svm", "rows.svm.card.md"),
    ("mine logs --store .failfirst --runs 1 --out out", "datapackage.json"),
    ("experiment plan.toml --out out", "provenance.json"),
];

/// Asserts that every output found is complete, and that all are there if the last-written one is.
fn assert_whole_or_absent(found: &Files, whole: &Files, (line, last_file): (&str, &str)) {
    assert!(whole.contains_key(last_file), "{line}");
    for (name, content) in found {
        assert!(whole.get(name) == Some(content), "{line}: {name} is not whole");
    }
    assert!(
        !found.contains_key(last_file) || found.len() == whole.len(),
        "{line}: {:?}",
        found.keys()
    );
}
