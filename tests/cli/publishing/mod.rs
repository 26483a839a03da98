//! An output folder is safe to publish, and holds nothing of the user's that we would replace.

mod credentials;
mod replacing;
mod store_location;

use crate::support::*;

const MINE: &str = "mine logs --out out --runs 1";

/// Two builds of one variant, in `logs`.
fn with_logs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/x/job.log", maven("A B")).write("logs/2/x/job.log", maven("A B!"));
    sandbox
}

/// Checks that no file below the folder is a store's, or has `hunter` in its name or its content.
fn assert_publishable(sandbox: &Sandbox, folder: &str) {
    let files = sandbox.tree(folder);
    assert!(!files.is_empty());
    for (name, content) in files {
        let content = String::from_utf8_lossy(&content);
        assert!(!name.contains("hunter") && !name.ends_with(".zst"), "{name}");
        assert_eq!(content.lines().find(|line| line.contains("hunter")), None, "{name}");
    }
}
