//! The files and lines that differ from a base.

use git2::{Delta, Diff, DiffFile, DiffFindOptions, DiffOptions, Patch, Tree};

use super::{Commit, Error, Repo};
use crate::history::{Change, ChangedFile, FileStatus, Hunk};

/// The store and the order's files lie in the checkout, and are no part of a change.
const OUR_FOLDERS: &str = ".failfirst";

impl Repo {
    pub fn change(&self, base: Commit, head: Commit) -> Result<Change, Error> {
        self.change_by(base, |from, options| {
            let to = self.git.find_commit(head)?.tree()?;
            self.git.diff_tree_to_tree(Some(from), Some(&to), Some(options))
        })
    }

    /// Committed or not. Files that git does not track count if asked for, unless it ignores them.
    pub fn working_change(&self, base: Commit, with_untracked: bool) -> Result<Change, Error> {
        let mut change = self.change_by(base, |from, options| {
            options.show_untracked_content(with_untracked).recurse_untracked_dirs(with_untracked);
            self.git.diff_tree_to_workdir_with_index(Some(from), Some(options))
        })?;
        change.files.retain(|file| !file.path.split('/').any(|part| part.starts_with(OUR_FOLDERS)));
        Ok(change)
    }

    fn change_by<'a>(
        &'a self,
        base: Commit,
        diff: impl FnOnce(&Tree<'_>, &mut DiffOptions) -> Result<Diff<'a>, git2::Error>,
    ) -> Result<Change, Error> {
        let files = || -> Result<_, git2::Error> {
            let mut options = DiffOptions::new();
            options.context_lines(0).indent_heuristic(true).include_typechange(true);
            let mut diff = diff(&self.git.find_commit(base)?.tree()?, &mut options)?;
            diff.find_similar(Some(DiffFindOptions::new().renames(true).for_untracked(true)))?;
            (0..diff.deltas().len()).filter_map(|place| file(&diff, place).transpose()).collect()
        };
        Ok(Change::new(Some(base.to_string()), files().map_err(|cause| self.failure(cause))?))
    }
}

/// None for a file that was staged, and then put back as it was.
fn file(diff: &Diff<'_>, place: usize) -> Result<Option<ChangedFile>, git2::Error> {
    let mut hunks = Vec::new();
    if let Some(patch) = Patch::from_diff(diff, place)? {
        for hunk in 0..patch.num_hunks() {
            let (hunk, _) = patch.hunk(hunk)?;
            hunks.push([hunk.old_start(), hunk.old_lines(), hunk.new_start(), hunk.new_lines()]);
        }
    }
    let Some(delta) = diff.get_delta(place) else { return Ok(None) };
    let status = match delta.status() {
        Delta::Unmodified => return Ok(None),
        Delta::Added | Delta::Untracked => FileStatus::Added,
        Delta::Deleted => FileStatus::Deleted,
        Delta::Renamed => FileStatus::Renamed,
        _ => FileStatus::Modified,
    };
    let path = |file: DiffFile<'_>| {
        String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
    };
    Ok(Some(ChangedFile {
        path: path(delta.new_file()),
        status: Some(status),
        old_path: (status == FileStatus::Renamed).then(|| path(delta.old_file())),
        hunks: Some(hunks.into_iter().map(Hunk::from).collect()),
    }))
}
