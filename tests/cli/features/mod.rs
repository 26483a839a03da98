//! Tests of the machine-learning features that are computed for each test, and of
//! `export --format features`.

mod export;
mod proximity;
mod values;

use serde_json::json;

use crate::support::*;

impl Sandbox {
    /// Exports a history's features, and returns the named columns of each row.
    fn features(&self, history: &str, columns: &str) -> Vec<String> {
        self.write("a.csv", history).run("export a.csv --format features --out f.csv");
        self.columns("f.csv", columns)
    }
}

/// Adds a change to each build of a [`history`]. A change is a list of paths separated by spaces,
/// where `+a` is added, `-a` is deleted and `a>b` is renamed. `?` is an unknown change.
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
