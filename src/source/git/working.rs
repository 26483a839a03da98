//! The working tree as a git tree, so that it is compared as a commit is. Nothing is written to disk.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{Change, ChangedFile, FileStatus};
use git2::{Delta, DiffOptions, Index, IndexEntryExtendedFlag, Repository};

use super::carry::carry;
use super::diff::LARGEST_FILE;
use super::{Commit, Error, Repo};

/// How the default folders of the store and of an order's files begin.
const OUR_FOLDERS: &str = ".failfirst";
/// Above that of every store of objects on disk.
const IN_MEMORY: i32 = 1000;

/// Which files that git neither tracks nor ignores are part of a change.
#[derive(Clone, Copy)]
pub enum Untracked<'a> {
    None,
    /// But for those in this folder, and in ours.
    AllBut(&'a Path),
}

impl Repo {
    /// Committed or not.
    pub fn working_change(&self, base: Commit, untracked: Untracked<'_>) -> Result<Change, Error> {
        self.working_change_in(base, untracked, None)
    }

    /// `change` is the working tree's. Gives it with the paths and lines of `earlier` on its old side.
    pub fn carry_working(
        &self,
        change: &Change,
        earlier: Commit,
        untracked: Untracked<'_>,
    ) -> Result<Change, Error> {
        carry(change, earlier, || self.working_change_in(earlier, untracked, Some(change)))
    }

    fn working_change_in(
        &self,
        base: Commit,
        untracked: Untracked<'_>,
        only: Option<&Change>,
    ) -> Result<Change, Error> {
        let read = || {
            // A handle of its own, since its index and objects are about to differ from the disk's.
            let git = Repository::discover(&self.path)?;
            git.odb()?.add_new_mempack_backend(IN_MEMORY)?;
            let mut index = git.index()?;
            let mut large = Vec::new();
            let root = git.workdir().unwrap_or(git.path());
            for (path, status) in edits(&git, &index, untracked)? {
                match root.join(&path).symlink_metadata() {
                    _ if status == Delta::Deleted => index.remove_path(&path)?,
                    // It was there a moment ago, as a running build's files may be.
                    Err(_) => {}
                    Ok(found) if found.len() > LARGEST_FILE => large.push(unread(&path, status)),
                    // Another repository, which lies in the checkout and is no submodule.
                    Ok(found) if found.is_dir() && status == Delta::Untracked => {}
                    Ok(_) => index.add_path(&path)?,
                }
            }
            let files = crate::source::git::diff::files(&git, base, index.write_tree()?, only)?;
            Ok(Change::new(Some(base.to_string()), [large, files].concat()))
        };
        read().map_err(|cause| self.failure(cause))
    }

    /// Whether a tracked file differs from `HEAD`.
    pub fn is_edited(&self) -> Result<bool, Error> {
        Ok(!self.working_change(self.head()?, Untracked::None)?.files.is_empty())
    }
}

/// The files that differ from the index.
fn edits(
    git: &Repository,
    index: &Index,
    untracked: Untracked<'_>,
) -> Result<Vec<(PathBuf, Delta)>, git2::Error> {
    let mut options = DiffOptions::new();
    let mut store = None;
    options.include_typechange(true);
    if let Untracked::AllBut(folder) = untracked {
        options.include_untracked(true).recurse_untracked_dirs(true);
        let inside = |root: &Path| {
            Some(
                folder
                    .canonicalize()
                    .ok()?
                    .strip_prefix(root.canonicalize().ok()?)
                    .ok()?
                    .to_owned(),
            )
        };
        store = git.workdir().and_then(inside);
    }
    let is_ours = |path: &Path| {
        let mut folders = path.parent().into_iter().flatten();
        folders.any(|name| name.to_string_lossy().starts_with(OUR_FOLDERS))
            || store.as_ref().is_some_and(|store| path.starts_with(store))
    };
    // A sparse checkout lacks these, and has not deleted them.
    let is_sparse = |flags| IndexEntryExtendedFlag::from_bits_truncate(flags).is_skip_worktree();
    let sparse = index.iter().filter(|entry| is_sparse(entry.flags_extended));
    let sparse: HashSet<Vec<u8>> = sparse.map(|entry| entry.path).collect();

    let diff = git.diff_index_to_workdir(Some(index), Some(&mut options))?;
    let present = diff
        .deltas()
        .filter(|delta| delta.new_file().path_bytes().is_some_and(|path| !sparse.contains(path)));
    let edits =
        present.filter_map(|delta| Some((delta.new_file().path()?.to_owned(), delta.status())));
    Ok(edits.filter(|(path, status)| *status != Delta::Untracked || !is_ours(path)).collect())
}

fn unread(path: &Path, status: Delta) -> ChangedFile {
    let status = if status == Delta::Untracked { FileStatus::Added } else { FileStatus::Modified };
    ChangedFile {
        path: path.to_string_lossy().into_owned(),
        status: Some(status),
        old_path: None,
        hunks: None,
    }
}
