//! Lists and reads the files of a commit or of the working tree.

use std::path::Path;

use failfirst_engine::history::ChangedFile;
use foldhash::HashSet;
use git2::{ObjectType, Oid, TreeWalkMode, TreeWalkResult};

use super::{Commit, Repo, Result};

/// The mode of a symbolic link in a git tree.
const LINK_MODE: i32 = 0o120_000;

/// One version of the code: a commit's, or the working tree's at some moment.
pub struct Tree {
    pub(super) id: Oid,
    /// The working tree's edited files that are too large to read. The tree lacks their edits.
    pub(super) too_large: Vec<ChangedFile>,
    /// The paths of the working tree's files that git does not track.
    pub(super) untracked: HashSet<String>,
    /// Whether any tracked file differs from `HEAD`.
    pub has_uncommitted_edits: bool,
}

impl Tree {
    /// Whether a file is in the working tree, but not tracked by git.
    pub fn is_untracked(&self, path: &str) -> bool {
        self.untracked.contains(path)
    }
}

/// A file of a [`Tree`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TreeFile {
    /// The file's path from the repository's root.
    pub path: String,
    /// The id of the file's content.
    pub content: Oid,
}

impl Repo {
    /// Returns a commit's tree.
    pub fn tree_of(&self, commit: Commit) -> Result<Tree> {
        let commit = self.git.find_commit(commit).map_err(|cause| self.error(cause))?;
        Ok(Tree {
            id: commit.tree_id(),
            too_large: Vec::new(),
            untracked: HashSet::default(),
            has_uncommitted_edits: false,
        })
    }

    /// Lists a tree's files, without those in a folder whose name `is_skipped`.
    pub fn files(&self, tree: &Tree, is_skipped: impl Fn(&str) -> bool) -> Result<Vec<TreeFile>> {
        let mut files = Vec::new();
        let walked = self.git.find_tree(tree.id).and_then(|tree| {
            tree.walk(TreeWalkMode::PreOrder, |folder, entry| {
                let name = String::from_utf8_lossy(entry.name_bytes());
                match entry.kind() {
                    Some(ObjectType::Tree) if is_skipped(&name) => return TreeWalkResult::Skip,
                    Some(ObjectType::Blob) if entry.filemode() != LINK_MODE => {
                        files
                            .push(TreeFile { path: [folder, &name].concat(), content: entry.id() });
                    }
                    _ => {}
                }
                TreeWalkResult::Ok
            })
        });
        walked.map(|()| files).map_err(|cause| self.error(cause))
    }

    /// Looks up a tree's file by its path.
    pub fn file(&self, tree: &Tree, path: &str) -> Option<TreeFile> {
        let entry = self.git.find_tree(tree.id).ok()?.get_path(Path::new(path)).ok()?;
        Some(TreeFile { path: path.to_owned(), content: entry.id() })
    }

    /// Reads a file as text. A binary file, or one of more than `largest` bytes, is read as empty.
    pub fn text(&self, file: &TreeFile, largest: usize) -> Result<String> {
        let read = || {
            // The size is looked up first, so that a huge file is never unpacked.
            if self.git.odb()?.read_header(file.content)?.0 > largest {
                return Ok(String::new());
            }
            let blob = self.git.find_blob(file.content)?;
            let content = Some(blob.content()).filter(|bytes| !bytes.contains(&0));
            Ok(String::from_utf8_lossy(content.unwrap_or_default()).into_owned())
        };
        read().map_err(|cause| self.error(cause))
    }
}
