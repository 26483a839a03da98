//! Computes the files and lines in which a commit or tree differs from a base commit.

use failfirst_engine::history::{Change, ChangedFile, FileStatus, Hunk};
use git2::{Delta, Diff, DiffFile, DiffFindOptions, DiffOptions, Oid, Patch, Repository};

use super::line_mapping::map_to_earlier;
use super::{Commit, Repo, Result};

/// The size in bytes above which a file's lines are not compared.
pub(super) const LARGEST_FILE: u64 = 8 << 20;
/// The most deleted files that a new file is compared with to detect a rename, since comparing all
/// pairs would take too long.
const RENAME_CANDIDATES: usize = 3000;

impl Repo {
    /// Returns the change from commit `base` to commit `head`.
    pub fn change(&self, base: Commit, head: Commit) -> Result<Change> {
        self.change_to(base, head, None)
    }

    /// Returns `change`, a diff that ends at `head`, with the paths and line numbers on its old
    /// side replaced by those of the same code at commit `earlier`.
    pub fn map_change(&self, change: &Change, earlier: Commit, head: Commit) -> Result<Change> {
        map_to_earlier(change, earlier, || self.change_to(earlier, head, Some(change)))
    }

    fn change_to(&self, base: Commit, head: Commit, only: Option<&Change>) -> Result<Change> {
        let head = self.git.find_commit(head);
        let files = head.and_then(|head| files(&self.git, base, head.tree_id(), only));
        Ok(Change::new(Some(base.to_string()), files.map_err(|cause| self.error(cause))?))
    }
}

/// Returns the files in which `tree` differs from commit `base`. If `only` is given, files that are
/// not in that change are left out.
pub(super) fn files(
    git: &Repository,
    base: Commit,
    tree: Oid,
    only: Option<&Change>,
) -> Result<Vec<ChangedFile>, git2::Error> {
    let from = git.find_commit(base)?.tree()?;
    let to = git.find_tree(tree)?;
    let mut options = DiffOptions::new();
    options.context_lines(0).indent_heuristic(true);
    options.include_typechange(true).max_size(LARGEST_FILE as i64);
    let mut diff = git.diff_tree_to_tree(Some(&from), Some(&to), Some(&mut options))?;
    diff.find_similar(Some(DiffFindOptions::new().renames(true).rename_limit(RENAME_CANDIDATES)))?;
    let is_included = |file| only.is_none_or(|only| only.file(&path(file)).is_some());
    let included = diff.deltas().enumerate().filter(|(_, delta)| is_included(delta.new_file()));
    included.map(|(index, _)| changed_file(&diff, index)).collect()
}

fn path(file: DiffFile<'_>) -> String {
    String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
}

fn changed_file(diff: &Diff<'_>, index: usize) -> Result<ChangedFile, git2::Error> {
    let mut hunks = Vec::new();
    if let Some(patch) = Patch::from_diff(diff, index)? {
        for hunk in 0..patch.num_hunks() {
            let (hunk, _) = patch.hunk(hunk)?;
            let numbers = [hunk.old_start(), hunk.old_lines(), hunk.new_start(), hunk.new_lines()];
            hunks.push(Hunk::from(numbers));
        }
    }
    let delta = diff.get_delta(index).expect("it was counted");
    let old = delta.old_file();
    let new = delta.new_file();
    let is_compared =
        delta.status() != Delta::Typechange && old.size().max(new.size()) <= LARGEST_FILE;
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
