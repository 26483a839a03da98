//! Lists and reads the files of a commit.

use git2::{ObjectType, Oid, TreeWalkMode, TreeWalkResult};

use super::diff::LARGEST_FILE;
use super::{Commit, Repo, Result};

/// The mode of a symbolic link in a git tree.
const LINK_MODE: i32 = 0o120_000;

/// A file of a commit.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TreeFile {
    /// The file's path from the repository's root.
    pub path: String,
    content: Oid,
}

impl Repo {
    /// Lists a commit's files, without those in a folder whose name `is_skipped`.
    pub fn files(
        &self,
        commit: Commit,
        is_skipped: impl Fn(&str) -> bool,
    ) -> Result<Vec<TreeFile>> {
        let mut files = Vec::new();
        let tree = self.git.find_commit(commit).and_then(|commit| commit.tree());
        let walked = tree.and_then(|tree| {
            tree.walk(TreeWalkMode::PreOrder, |folder, entry| {
                let name = String::from_utf8_lossy(entry.name_bytes());
                match entry.kind() {
                    Some(ObjectType::Tree) if is_skipped(&name) => return TreeWalkResult::Skip,
                    Some(ObjectType::Blob) if entry.filemode() != LINK_MODE => {
                        files.push(TreeFile {
                            path: format!("{folder}{name}"),
                            content: entry.id(),
                        });
                    }
                    _ => {}
                }
                TreeWalkResult::Ok
            })
        });
        walked.map(|()| files).map_err(|cause| self.error(cause))
    }

    /// Reads a file as text. A file too large to be source code is read as empty.
    pub fn text(&self, file: &TreeFile) -> Result<String> {
        let blob = self.git.find_blob(file.content).map_err(|cause| self.error(cause))?;
        let content = Some(blob.content()).filter(|bytes| bytes.len() as u64 <= LARGEST_FILE);
        Ok(String::from_utf8_lossy(content.unwrap_or_default()).into_owned())
    }
}
