//! The features, and `export --format features`.

mod export;
mod nearness;
mod values;

use serde_json::json;

use crate::support::*;

impl Sandbox {
    /// The named columns of the features of a history.
    fn features(&self, history: &str, columns: &str) -> Vec<String> {
        self.write("a.csv", history).run("export a.csv --format features --out f.csv");
        self.columns("f.csv", columns)
    }
}

/// Gives each build of a [`history`] its change: paths between spaces, `+a` being added, `-a`
/// deleted and `a>b` renamed. `?` is unknown.
pub fn with_changes(history: &str, changes: &[&str]) -> String {
    let file = |word: &str| match (word.split_once('>'), word.split_at(1)) {
        (Some((old, path)), _) => {
            json!({"path": path, "status": "renamed", "old_path": old, "hunks": []})
        }
        (_, ("+", path)) => json!({"path": path, "status": "added", "hunks": [[0, 0, 1, 5]]}),
        (_, ("-", path)) => json!({"path": path, "status": "deleted", "hunks": [[1, 3, 0, 0]]}),
        _ => json!({"path": word, "status": "modified", "hunks": [[4, 1, 4, 1]]}),
    };
    let line = |line: &str| match line.split(',').next().unwrap().parse::<usize>() {
        Err(_) => format!("{line},code_change\n"),
        Ok(build) if changes[build - 1] == "?" => format!("{line},\n"),
        Ok(build) => {
            let files: Vec<_> = changes[build - 1].split_whitespace().map(file).collect();
            format!("{line},\"{}\"\n", json!({"files": files}).to_string().replace('"', "\"\""))
        }
    };
    history.lines().map(line).collect()
}
