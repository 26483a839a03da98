//! Computes the files and lines in which a commit or tree differs from a base commit.

use failfirst_engine::history::{Change, ChangedFile, FileStatus, Hunk};
use git2::{
    Delta, Diff, DiffFile, DiffFindOptions, DiffOptions, ErrorCode, Oid, Patch, Repository,
};

use super::changed_paths::differing_paths;
use super::line_mapping::map_to_earlier;
use super::{Commit, Repo, Result, Tree};

/// The size in bytes above which a file's lines are not compared.
pub(super) const LARGEST_FILE: u64 = 8 << 20;
/// The most deleted files that a new file is compared with to detect a rename, since comparing all
/// pairs would take too long.
const RENAME_CANDIDATES: usize = 3000;

impl Repo {
    /// Returns the change from commit `base` to a tree.
    pub fn change(&self, base: Commit, tree: &Tree) -> Result<Change> {
        self.change_in(base, tree, None)
    }

    /// Returns `change`, a diff that ends at `tree`, with the paths and line numbers on its old
    /// side replaced by those of the same code at commit `earlier`.
    pub fn map_change(&self, change: &Change, earlier: Commit, tree: &Tree) -> Result<Change> {
        map_to_earlier(change, earlier, || self.change_in(earlier, tree, Some(change)))
    }

    fn change_in(&self, base: Commit, tree: &Tree, only: Option<&Change>) -> Result<Change> {
        let files = files(&self.git, base, tree.id, only).map_err(|cause| self.error(cause))?;
        Ok(Change::new(Some(base.to_string()), [tree.too_large.clone(), files].concat()))
    }
}

/// Returns the files in which `tree` differs from commit `base`. If `only` is given, files that are
/// not in that change are left out.
fn files(
    git: &Repository,
    base: Commit,
    tree: Oid,
    only: Option<&Change>,
) -> Result<Vec<ChangedFile>, git2::Error> {
    let from = git.find_commit(base)?.tree()?;
    let to = git.find_tree(tree)?;
    let paths = differing_paths(git, from.id(), tree, usize::MAX)?;
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let mut options = DiffOptions::new();
    options.context_lines(0).indent_heuristic(true);
    options.include_typechange(true).max_size(LARGEST_FILE as i64).disable_pathspec_match(true);
    paths.into_iter().for_each(|path| _ = options.pathspec(path));
    let mut diff = git.diff_tree_to_tree(Some(&from), Some(&to), Some(&mut options))?;
    let mut renames = DiffFindOptions::new();
    unless_missing(diff.find_similar(Some(renames.renames(true).rename_limit(RENAME_CANDIDATES))))?;
    let is_included = |file| only.is_none_or(|only| only.file(&path(file)).is_some());
    let included = diff.deltas().enumerate().filter(|(_, delta)| is_included(delta.new_file()));
    included.map(|(index, _)| changed_file(&diff, index)).collect()
}

/// Turns the error for a file whose content a partial clone lacks into `None`.
fn unless_missing<T>(read: Result<T, git2::Error>) -> Result<Option<T>, git2::Error> {
    match read {
        Err(cause) if cause.code() == ErrorCode::NotFound => Ok(None),
        read => read.map(Some),
    }
}

fn path(file: DiffFile<'_>) -> String {
    String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
}

fn changed_file(diff: &Diff<'_>, index: usize) -> Result<ChangedFile, git2::Error> {
    let mut hunks = Vec::new();
    let patch = unless_missing(Patch::from_diff(diff, index))?;
    if let Some(Some(patch)) = &patch {
        for hunk in 0..patch.num_hunks() {
            let (hunk, _) = patch.hunk(hunk)?;
            let numbers = [hunk.old_start(), hunk.old_lines(), hunk.new_start(), hunk.new_lines()];
            hunks.push(Hunk::from(numbers));
        }
    }
    let delta = diff.get_delta(index).expect("it was counted");
    let old = delta.old_file();
    let new = delta.new_file();
    let is_compared = patch.is_some()
        && delta.status() != Delta::Typechange
        && old.size().max(new.size()) <= LARGEST_FILE;
    let status = match delta.status() {
        Delta::Added => FileStatus::Added,
        Delta::Deleted => FileStatus::Deleted,
        Delta::Renamed => FileStatus::Renamed,
        _ => FileStatus::Modified,
    };
    Ok(ChangedFile {
        path: path(new),
        status: Some(status),
        old_path: (status == FileStatus::Renamed).then(|| path(old)),
        hunks: is_compared.then_some(hunks),
    })
}
