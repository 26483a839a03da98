//! Each build's code change: from a repository, a service or a checkout, and into datasets.

mod bases;
mod live;
mod seeded;
mod services;

use serde_json::Value;

use crate::code::Code;
use crate::support::*;

impl Sandbox {
    /// Each build's change in the store's dataset, or null.
    fn changes(&self) -> Vec<Value> {
        self.run("export --out dataset.csv");
        let rows = self.rows("dataset.csv");
        let builds = rows.chunk_by(|one, next| one["build"] == next["build"]);
        builds
            .map(|rows| serde_json::from_str(&rows[0]["code_change"]).unwrap_or_default())
            .collect()
    }

    /// Each build's changed paths, or `?`.
    fn changed_paths(&self) -> Vec<String> {
        let paths = |files: &Vec<Value>| {
            files.iter().map(|file| text(&file["path"])).collect::<Vec<_>>().join(" ")
        };
        self.changes()
            .iter()
            .map(|change| change["files"].as_array().map_or("?".to_owned(), paths))
            .collect()
    }

    /// The audit's count of builds for each finding.
    fn findings(&self) -> String {
        self.run("export --format audit --out audit.json");
        let count = |count: &Value| format!("{} {}", count["builds"], text(&count["finding"]));
        let audit = self.read_json("audit.json");
        audit["changes"].as_array().unwrap().iter().map(count).collect::<Vec<_>>().join(", ")
    }
}
