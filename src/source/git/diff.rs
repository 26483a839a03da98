//! The files and lines in which a tree differs from a base.

use failfirst_engine::history::{Change, ChangedFile, FileStatus, Hunk};
use git2::{Delta, Diff, DiffFile, DiffFindOptions, DiffOptions, Oid, Patch, Repository};

use super::carry::carry;
use super::{Commit, Error, Repo};

/// The lines of a file with more bytes are not compared.
pub(super) const LARGEST_FILE: u64 = 8 << 20;
/// A new file is compared with at most so many deleted ones, since all pairs would take too long.
const RENAME_CANDIDATES: usize = 3000;

impl Repo {
    pub fn change(&self, base: Commit, head: Commit) -> Result<Change, Error> {
        self.change_to(base, head, None)
    }

    /// `change` ends at `head`. Gives it with the paths and lines of `earlier` on its old side.
    pub fn carry(&self, change: &Change, earlier: Commit, head: Commit) -> Result<Change, Error> {
        carry(change, earlier, || self.change_to(earlier, head, Some(change)))
    }

    fn change_to(
        &self,
        base: Commit,
        head: Commit,
        only: Option<&Change>,
    ) -> Result<Change, Error> {
        let head = self.git.find_commit(head);
        let files = head.and_then(|head| files(&self.git, base, head.tree_id(), only));
        Ok(Change::new(Some(base.to_string()), files.map_err(|cause| self.failure(cause))?))
    }
}

/// With `only`, just the files that it has are compared line by line.
pub(super) fn files(
    git: &Repository,
    base: Commit,
    tree: Oid,
    only: Option<&Change>,
) -> Result<Vec<ChangedFile>, git2::Error> {
    let from = git.find_commit(base)?.tree()?;
    let to = git.find_tree(tree)?;
    let mut options = DiffOptions::new();
    options
        .context_lines(0)
        .indent_heuristic(true)
        .include_typechange(true)
        .max_size(LARGEST_FILE as i64);
    let mut diff = git.diff_tree_to_tree(Some(&from), Some(&to), Some(&mut options))?;
    diff.find_similar(Some(DiffFindOptions::new().renames(true).rename_limit(RENAME_CANDIDATES)))?;
    let wanted = diff
        .deltas()
        .enumerate()
        .filter(|(_, delta)| only.is_none_or(|only| only.file(&path(delta.new_file())).is_some()));
    wanted.map(|(place, _)| file(&diff, place)).collect()
}

fn path(file: DiffFile<'_>) -> String {
    String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
}

fn file(diff: &Diff<'_>, place: usize) -> Result<ChangedFile, git2::Error> {
    let mut hunks = Vec::new();
    if let Some(patch) = Patch::from_diff(diff, place)? {
        for hunk in 0..patch.num_hunks() {
            let (hunk, _) = patch.hunk(hunk)?;
            hunks.push(Hunk::from([
                hunk.old_start(),
                hunk.old_lines(),
                hunk.new_start(),
                hunk.new_lines(),
            ]));
        }
    }
    let delta = diff.get_delta(place).expect("it was counted");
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
