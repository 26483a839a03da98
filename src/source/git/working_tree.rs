//! Reads a working tree, including uncommitted edits.
//!
//! The working tree is turned into a git tree in memory, and is then compared like a commit.
//! Nothing is written to disk.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{Change, ChangedFile, FileStatus};
use git2::{Delta, DiffOptions, Index, IndexEntryExtendedFlag};
use walkdir::WalkDir;

use super::diff::LARGEST_FILE;
use super::touched_paths::touched_paths;
use super::{Repo, Result, Tree};
use crate::source::index::file_roles::Content;

/// The prefix of the names of failfirst's default folders: the store, and the folder for the files
/// that pass a test order to a runner.
const OWN_FOLDER_PREFIX: &str = ".failfirst";
/// The priority of the in-memory object database. It is above that of any on disk, so new objects
/// go there.
const IN_MEMORY_PRIORITY: i32 = 1000;
/// The most files and subfolders in an untracked folder of source code. A larger one is taken to hold
/// dependencies or build output.
const LARGEST_NEW_FOLDER: usize = 100;

/// Which untracked files (those that git neither tracks nor ignores) count as part of a change.
#[derive(Clone, Copy)]
pub enum Untracked<'a> {
    /// No untracked file counts.
    None,
    /// Every untracked file counts, except those in this folder and in failfirst's own folders.
    AllBut(&'a Path),
    /// Like `AllBut`, but only source files count, and none in a large new folder. This is for a
    /// repository that the user did not name, which may not ignore what its builds leave behind.
    SourceBut(&'a Path),
}

impl Repo {
    /// Returns the working tree as it is now. Only this handle to the repository can read it.
    ///
    /// The handle's index is then the working tree's, so open another to read the working tree again.
    pub fn working_tree(&self, untracked: Untracked<'_>) -> Result<Tree> {
        let head = self.tree_of(self.head()?)?;
        let read = || {
            self.git.odb()?.add_new_mempack_backend(IN_MEMORY_PRIORITY)?;
            let mut index = self.git.index()?;
            let all = edits(self, &index, untracked)?.into_iter();
            let (new, tracked): (Vec<_>, Vec<_>) =
                all.partition(|(_, status)| *status == Delta::Untracked);
            let mut too_large = self.stage(&tracked, &mut index)?;
            let mut id = index.write_tree()?;
            let has_uncommitted_edits = id != head.id || !too_large.is_empty();
            if !new.is_empty() {
                too_large.extend(self.stage(&new, &mut index)?);
                id = index.write_tree()?;
            }
            let untracked =
                new.iter().map(|(path, _)| path.to_string_lossy().into_owned()).collect();
            Ok(Tree { id, too_large, untracked, has_uncommitted_edits })
        };
        read().map_err(|cause| self.error(cause))
    }

    /// Applies edits to the index in memory. Returns the files that are too large for that.
    fn stage(
        &self,
        edits: &[(PathBuf, Delta)],
        index: &mut Index,
    ) -> Result<Vec<ChangedFile>, git2::Error> {
        let root = self.git.workdir().unwrap_or(self.git.path());
        let mut too_large = Vec::new();
        for &(ref path, status) in edits {
            match root.join(path).symlink_metadata() {
                _ if status == Delta::Deleted => index.remove_path(path)?,
                // The file has just disappeared, as a running build's files may.
                Err(_) => {}
                Ok(found) if found.len() > LARGEST_FILE => {
                    too_large.push(without_hunks(path, status))
                }
                // The folder is another repository inside the checkout, and not a submodule.
                Ok(found) if found.is_dir() && status == Delta::Untracked => {}
                Ok(_) => index.add_path(path)?,
            }
        }
        Ok(too_large)
    }

    /// Returns the change from `HEAD` to the working tree.
    pub fn uncommitted_edits(&self, untracked: Untracked<'_>) -> Result<Change> {
        self.change(self.head()?, &self.working_tree(untracked)?)
    }
}

/// Returns the working tree's files that differ from the index.
fn edits(
    repo: &Repo,
    index: &Index,
    untracked: Untracked<'_>,
) -> Result<Vec<(PathBuf, Delta)>, git2::Error> {
    let mut options = DiffOptions::new();
    let mut store = None;
    options.include_typechange(true);
    if let Untracked::AllBut(folder) | Untracked::SourceBut(folder) = untracked {
        options.include_untracked(true).recurse_untracked_dirs(true);
        store = repo.relative_to_root(folder);
    }
    let is_source_only = matches!(untracked, Untracked::SourceBut(_));
    let is_left_out = |path: &Path| {
        let mut folders = path.parent().into_iter().flatten();
        folders.any(|name| name.to_string_lossy().starts_with(OWN_FOLDER_PREFIX))
            || is_source_only && Content::of(&path.to_string_lossy()) != Content::Code
            || store.as_ref().is_some_and(|store| path.starts_with(store))
    };
    let entries: Vec<_> = index.iter().collect();
    // A sparse checkout lacks these files, but has not deleted them.
    let is_sparse = |flags| IndexEntryExtendedFlag::from_bits_truncate(flags).is_skip_worktree();
    let sparse: HashSet<&[u8]> = entries
        .iter()
        .filter(|entry| is_sparse(entry.flags_extended))
        .map(|entry| &entry.path[..])
        .collect();
    // With no paths, git2 looks at every file, and so reports that a bare repository has none.
    if let Some(root) = repo.git.workdir() {
        let mut touched = touched_paths(root, index, &entries);
        touched.retain(|path| {
            !is_source_only || !is_large_folder(&root.join(&*String::from_utf8_lossy(path)))
        });
        if touched.is_empty() {
            return Ok(Vec::new());
        }
        options.disable_pathspec_match(true);
        touched.into_iter().for_each(|path| _ = options.pathspec(path));
    }

    let diff = repo.git.diff_index_to_workdir(Some(index), Some(&mut options))?;
    let is_present = |path: &[u8]| !sparse.contains(path);
    let present =
        diff.deltas().filter(|delta| delta.new_file().path_bytes().is_some_and(is_present));
    let edits =
        present.filter_map(|delta| Some((delta.new_file().path()?.to_owned(), delta.status())));
    Ok(edits.filter(|(path, status)| *status != Delta::Untracked || !is_left_out(path)).collect())
}

fn is_large_folder(path: &Path) -> bool {
    WalkDir::new(path).follow_root_links(false).into_iter().nth(LARGEST_NEW_FOLDER).is_some()
}

/// Describes a changed file that is too large to compare line by line.
fn without_hunks(path: &Path, status: Delta) -> ChangedFile {
    let status = if status == Delta::Untracked { FileStatus::Added } else { FileStatus::Modified };
    let path = path.to_string_lossy().into_owned();
    ChangedFile { path, status: Some(status), old_path: None, hunks: None }
}
