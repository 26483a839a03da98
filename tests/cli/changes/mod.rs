//! Each build's code change: from a repository, a service or a checkout, and into datasets.

mod bases;
mod live;
mod seeded;
mod services;

use std::cell::Cell;
use std::path::PathBuf;

use git2::build::{CheckoutBuilder, TreeUpdateBuilder};
use git2::{FileMode, Oid, Repository, Signature, Time};
use serde_json::Value;

use crate::support::*;

/// A repository in a sandbox's `code` folder.
struct Code {
    git: Repository,
    clock: Cell<i64>,
}

impl Code {
    fn new(path: PathBuf) -> Self {
        let git = Repository::init(path).unwrap();
        git.set_head("refs/heads/main").unwrap();
        Self { git, clock: Cell::new(1_700_000_000) }
    }

    /// The first parent's files, with these written or, if empty, removed.
    fn commit(&self, parents: &[Oid], files: &[(&str, &str)]) -> Oid {
        let Self { git, clock } = self;
        let parents = Vec::from_iter(parents.iter().map(|&id| git.find_commit(id).unwrap()));
        let empty = || git.treebuilder(None).unwrap().write().unwrap();
        let before =
            git.find_tree(parents.first().map_or_else(empty, git2::Commit::tree_id)).unwrap();
        let mut edits = TreeUpdateBuilder::new();
        for &(path, text) in files {
            match text {
                "" => edits.remove(path),
                _ => edits.upsert(path, git.blob(text.as_bytes()).unwrap(), FileMode::Blob),
            }
            .unwrap();
        }
        let tree = git.find_tree(edits.create_updated(git, &before).unwrap()).unwrap();
        let author =
            Signature::new("A", "a@example.com", &Time::new(clock.replace(clock.get() + 60), 0))
                .unwrap();
        git.commit(None, &author, &author, "", &tree, &Vec::from_iter(&parents)).unwrap()
    }

    /// With a new file for each word.
    fn adding(&self, parents: &[Oid], paths: &str) -> Oid {
        self.commit(parents, &Vec::from_iter(paths.split(' ').map(|path| (path, path))))
    }

    fn branch(&self, name: &str, commit: Oid) {
        self.git.reference(&format!("refs/heads/{name}"), commit, true, "").unwrap();
    }

    fn check_out(&self, commit: Oid) {
        let target = self.git.find_object(commit, None).unwrap();
        self.git.checkout_tree(&target, Some(CheckoutBuilder::new().force())).unwrap();
        self.git.set_head_detached(commit).unwrap();
    }
}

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
            Vec::from_iter(files.iter().map(|file| text(&file["path"]))).join(" ")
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
        Vec::from_iter(audit["changes"].as_array().unwrap().iter().map(count)).join(", ")
    }
}
