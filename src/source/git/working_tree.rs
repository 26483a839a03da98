//! Computes the change in a working tree, including uncommitted edits.
//!
//! The working tree is turned into a git tree in memory, and is then compared like a commit.
//! Nothing is written to disk.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{Change, ChangedFile, FileStatus};
use git2::{Delta, DiffOptions, Index, IndexEntryExtendedFlag, Repository};

use super::diff::{self, LARGEST_FILE};
use super::line_mapping::map_to_earlier;
use super::{Commit, Repo, Result};

/// The prefix of the names of failfirst's default folders: the store, and the folder for the files
/// that pass a test order to a runner.
const OWN_FOLDER_PREFIX: &str = ".failfirst";
/// The priority of the in-memory object database. It is above that of any on disk, so new objects
/// go there.
const IN_MEMORY_PRIORITY: i32 = 1000;

/// Which untracked files (those that git neither tracks nor ignores) count as part of a change.
#[derive(Clone, Copy)]
pub enum Untracked<'a> {
    /// No untracked file counts.
    None,
    /// Every untracked file counts, except those in this folder and in failfirst's own folders.
    AllBut(&'a Path),
}

impl Repo {
    /// Returns the change from commit `base` to the working tree, whether committed or not.
    pub fn working_change(&self, base: Commit, untracked: Untracked<'_>) -> Result<Change> {
        self.working_change_in(base, untracked, None)
    }

    /// Returns `change`, a diff that ends at the working tree, with the paths and line numbers on
    /// its old side replaced by those of the same code at commit `earlier`.
    pub fn map_working_change(
        &self,
        change: &Change,
        earlier: Commit,
        untracked: Untracked<'_>,
    ) -> Result<Change> {
        map_to_earlier(change, earlier, || self.working_change_in(earlier, untracked, Some(change)))
    }

    fn working_change_in(
        &self,
        base: Commit,
        untracked: Untracked<'_>,
        only: Option<&Change>,
    ) -> Result<Change> {
        let read = || {
            // Open a second handle, since its index and objects are about to differ from the
            // disk's.
            let git = Repository::discover(&self.path)?;
            git.odb()?.add_new_mempack_backend(IN_MEMORY_PRIORITY)?;
            let mut index = git.index()?;
            let mut large = Vec::new();
            let root = git.workdir().unwrap_or(git.path());
            for (path, status) in edits(self, &git, &index, untracked)? {
                match root.join(&path).symlink_metadata() {
                    _ if status == Delta::Deleted => index.remove_path(&path)?,
                    // The file has just disappeared, as a running build's files may.
                    Err(_) => {}
                    Ok(found) if found.len() > LARGEST_FILE => {
                        large.push(without_hunks(&path, status))
                    }
                    // The folder is another repository inside the checkout, and not a submodule.
                    Ok(found) if found.is_dir() && status == Delta::Untracked => {}
                    Ok(_) => index.add_path(&path)?,
                }
            }
            let files = diff::files(&git, base, index.write_tree()?, only)?;
            Ok(Change::new(Some(base.to_string()), [large, files].concat()))
        };
        read().map_err(|cause| self.error(cause))
    }

    /// Returns whether any tracked file differs from `HEAD`.
    pub fn has_uncommitted_edits(&self) -> Result<bool> {
        Ok(!self.working_change(self.head()?, Untracked::None)?.files.is_empty())
    }
}

/// Returns the working tree's files that differ from the index. `git` is a second handle to `repo`.
fn edits(
    repo: &Repo,
    git: &Repository,
    index: &Index,
    untracked: Untracked<'_>,
) -> Result<Vec<(PathBuf, Delta)>, git2::Error> {
    let mut options = DiffOptions::new();
    let mut store = None;
    options.include_typechange(true);
    if let Untracked::AllBut(folder) = untracked {
        options.include_untracked(true).recurse_untracked_dirs(true);
        store = repo.relative_to_root(folder);
    }
    let is_ours = |path: &Path| {
        let mut folders = path.parent().into_iter().flatten();
        folders.any(|name| name.to_string_lossy().starts_with(OWN_FOLDER_PREFIX))
            || store.as_ref().is_some_and(|store| path.starts_with(store))
    };
    // A sparse checkout lacks these files, but has not deleted them.
    let is_sparse = |flags| IndexEntryExtendedFlag::from_bits_truncate(flags).is_skip_worktree();
    let sparse = index.iter().filter(|entry| is_sparse(entry.flags_extended));
    let sparse: HashSet<Vec<u8>> = sparse.map(|entry| entry.path).collect();

    let diff = git.diff_index_to_workdir(Some(index), Some(&mut options))?;
    let is_present = |path: &[u8]| !sparse.contains(path);
    let present =
        diff.deltas().filter(|delta| delta.new_file().path_bytes().is_some_and(is_present));
    let edits =
        present.filter_map(|delta| Some((delta.new_file().path()?.to_owned(), delta.status())));
    Ok(edits.filter(|(path, status)| *status != Delta::Untracked || !is_ours(path)).collect())
}

/// Describes a changed file that is too large to compare line by line.
fn without_hunks(path: &Path, status: Delta) -> ChangedFile {
    let status = if status == Delta::Untracked { FileStatus::Added } else { FileStatus::Modified };
    let path = path.to_string_lossy().into_owned();
    ChangedFile { path, status: Some(status), old_path: None, hunks: None }
}
