//! Tests that an output folder is safe to publish, and that no command overwrites a user's file in
//! it.

mod credentials;
mod overwriting;
mod store_location;

use crate::support::*;

const MINE: &str = "mine logs --out out --runs 1";

/// Returns a sandbox whose `logs` folder has two builds of one variant.
fn with_logs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/x/job.log", maven("A B")).write("logs/2/x/job.log", maven("A B!"));
    sandbox
}

/// Checks that the folder holds no file of a store, and no file with the test password `hunter` in
/// its name or its content.
fn assert_publishable(sandbox: &Sandbox, folder: &str) {
    let files = sandbox.tree(folder);
    assert!(!files.is_empty());
    for (name, content) in files {
        let content = String::from_utf8_lossy(&content);
        assert!(!name.contains("hunter") && !name.ends_with(".zst"), "{name}");
        assert_eq!(content.lines().find(|line| line.contains("hunter")), None, "{name}");
    }
}
