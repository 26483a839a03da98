//! Builds git repositories for tests, commit by commit.

use std::cell::Cell;
use std::path::PathBuf;

use git2::build::{CheckoutBuilder, TreeUpdateBuilder};
use git2::{FileMode, Oid, Repository, Signature, Time};

/// A git repository in which each new commit is dated a minute after the last.
pub struct Code {
    pub git: Repository,
    clock: Cell<i64>,
}

impl Code {
    pub fn new(path: PathBuf) -> Self {
        let git = Repository::init(path).unwrap();
        git.set_head("refs/heads/main").unwrap();
        Self { git, clock: Cell::new(1_700_000_000) }
    }

    /// Makes a commit from the first parent's files, with `files` written over them. A file with
    /// empty text is removed.
    pub fn commit(&self, parents: &[Oid], files: &[(&str, &str)]) -> Oid {
        let git = &self.git;
        let parents: Vec<_> = parents.iter().map(|&id| git.find_commit(id).unwrap()).collect();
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
        let author = Signature::new("A", "a@example.com", &Time::new(self.tick(), 0)).unwrap();
        git.commit(None, &author, &author, "", &tree, &parents.iter().collect::<Vec<_>>()).unwrap()
    }

    /// Makes a commit that adds a file for each of the space-separated `paths`.
    pub fn adding(&self, parents: &[Oid], paths: &str) -> Oid {
        self.commit(parents, &paths.split(' ').map(|path| (path, path)).collect::<Vec<_>>())
    }

    /// Makes a copy of `commit` with a new commit date, as an amendment or a rebase does.
    pub fn amend(&self, commit: Oid) -> Oid {
        let committer = Signature::new("A", "a@example.com", &Time::new(self.tick(), 0)).unwrap();
        let commit = self.git.find_commit(commit).unwrap();
        commit.amend(None, None, Some(&committer), None, None, None).unwrap()
    }

    /// Returns a time in seconds that is after every earlier commit, and before every later one.
    pub fn tick(&self) -> i64 {
        self.clock.replace(self.clock.get() + 60)
    }

    pub fn branch(&self, name: &str, commit: Oid) {
        self.git.reference(&format!("refs/heads/{name}"), commit, true, "").unwrap();
    }

    pub fn check_out(&self, commit: Oid) {
        let target = self.git.find_object(commit, None).unwrap();
        self.git.checkout_tree(&target, Some(CheckoutBuilder::new().force())).unwrap();
        self.git.set_head_detached(commit).unwrap();
    }
}
