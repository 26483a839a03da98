//! Tests of each build's code change: reading it from a repository, a service or a checkout, and
//! exporting it to datasets.

mod base_commits;
mod checkout;
mod diffs_from_ci_services;
mod pull_request_merges;
mod seeded_faults;

use serde_json::Value;

use crate::git_repository::Code;
use crate::support::*;

impl Sandbox {
    /// Exports the store, and returns each build's code change as JSON, or null if it is unknown.
    fn changes(&self) -> Vec<Value> {
        self.run("export --out dataset.csv");
        let rows = self.rows("dataset.csv");
        let builds = rows.chunk_by(|one, next| one["build"] == next["build"]);
        builds
            .map(|rows| serde_json::from_str(&rows[0]["code_change"]).unwrap_or_default())
            .collect()
    }

    /// Returns each build's changed paths, or `?` if its change is unknown.
    fn changed_paths(&self) -> Vec<String> {
        let paths = |files: &Vec<Value>| {
            files.iter().map(|file| text(&file["path"])).collect::<Vec<_>>().join(" ")
        };
        self.changes()
            .iter()
            .map(|change| change["files"].as_array().map_or("?".to_owned(), paths))
            .collect()
    }

    /// Returns the numbers of builds by where their code change came from or why it is unknown, as
    /// `count status` pairs joined by commas.
    fn findings(&self) -> String {
        self.run("export --format audit --out audit.json");
        let count = |count: &Value| format!("{} {}", count["builds"], text(&count["finding"]));
        let audit = self.read_json("audit.json");
        audit["changes"].as_array().unwrap().iter().map(count).collect::<Vec<_>>().join(", ")
    }
}
