//! Lists the paths in which two trees differ. git2's own diff visits every file, and this skips the
//! folders that are equal.

use std::collections::BTreeMap;

use git2::{FileMode, Oid, Repository};

use super::{Commit, Repo};

/// A tree's entry for a file or a folder: its mode and its content.
type Entry = (i32, Oid);

impl Repo {
    /// Returns the paths that a commit changed. There are none for a merge, or if there are more than
    /// `most`. Returns `None` if the commit has no parent here, or the trees cannot be read.
    pub fn paths_changed_by(&self, commit: Commit, most: usize) -> Option<Vec<String>> {
        let commit = self.git.find_commit(commit).ok()?;
        if commit.parent_count() > 1 {
            return Some(Vec::new());
        }
        let paths =
            differing_paths(&self.git, commit.parent(0).ok()?.tree_id(), commit.tree_id(), most)
                .ok()?;
        let text = paths.iter().map(|path| String::from_utf8_lossy(path).into_owned());
        Some(if paths.len() > most { Vec::new() } else { text.collect() })
    }
}

/// Returns the paths of the files that differ between two trees. It may stop once it has more than
/// `most`.
pub(super) fn differing_paths(
    git: &Repository,
    old: Oid,
    new: Oid,
    most: usize,
) -> Result<Vec<Vec<u8>>, git2::Error> {
    let mut paths = Vec::new();
    let mut folders = vec![(Vec::new(), [Some(old), Some(new)])];
    while let Some((folder, ids)) = folders.pop().filter(|_| paths.len() <= most) {
        let [old, new] = ids.map(|id| id.map(|id| git.find_tree(id)).transpose());
        let trees = [old?, new?];
        let mut entries: BTreeMap<Vec<u8>, [Option<Entry>; 2]> = BTreeMap::new();
        for (side, tree) in trees.iter().enumerate() {
            for entry in tree.iter().flatten() {
                entries.entry(entry.name_bytes().to_vec()).or_default()[side] =
                    Some((entry.filemode(), entry.id()));
            }
        }
        for (name, sides) in entries.into_iter().filter(|(_, [old, new])| old != new) {
            let is_folder = |(mode, _): &Entry| *mode == i32::from(FileMode::Tree);
            if sides.iter().flatten().any(is_folder) {
                let ids = sides.map(|side| side.filter(is_folder).map(|(_, id)| id));
                folders.push(([&folder, &name, &b"/"[..]].concat(), ids));
            }
            if !sides.iter().flatten().all(is_folder) {
                paths.push([&folder[..], &name].concat());
            }
        }
    }
    Ok(paths)
}
