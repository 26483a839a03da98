//! Narrows down the paths of a working tree that may differ from the index.
//!
//! git2 looks at one file at a time, which takes most of `order`'s time in a large checkout. This
//! compares the files' times on every core, and leaves git2 to judge only the paths that differ.

use std::fs::{self, DirEntry, Metadata};
use std::path::Path;

use foldhash::HashMap;
use git2::{Index, IndexEntry};

use crate::common::parallel;

/// What the index has in one folder, by name. A subfolder has `None`.
type Folder<'a> = HashMap<&'a [u8], Option<&'a IndexEntry>>;

/// Returns every path that may be edited, deleted or untracked. It may be that of a whole folder.
pub(super) fn touched_paths(root: &Path, index: &Index, entries: &[IndexEntry]) -> Vec<Vec<u8>> {
    let mut folders: HashMap<&[u8], Folder<'_>> = HashMap::default();
    folders.entry(b"").or_default().insert(b".git", None);
    for same in entries.chunk_by(|one, next| split(&one.path).0 == split(&next.path).0) {
        let mut folder = split(&same[0].path).0;
        folders
            .entry(folder)
            .or_default()
            .extend(same.iter().map(|entry| (split(&entry.path).1, Some(entry))));
        while let Some((parent, name)) = folder.strip_suffix(b"/").map(split)
            && folders.entry(parent).or_default().insert(name, None).is_none()
        {
            folder = parent;
        }
    }
    let written = index.path().and_then(|path| fs::metadata(path).ok());
    let search = |(folder, mut tracked): (&[u8], Folder<'_>)| {
        let Ok(listing) = fs::read_dir(root.join(&*String::from_utf8_lossy(folder))) else {
            return vec![folder.strip_suffix(b"/").unwrap_or(folder).to_vec()];
        };
        let mut is_untouched =
            |found: &DirEntry| match tracked.remove(found.file_name().as_encoded_bytes()) {
                Some(Some(entry)) => found
                    .metadata()
                    .ok()
                    .zip(written.as_ref())
                    .is_some_and(|(file, index)| has_same_times(entry, &file, index)),
                Some(None) => found.file_type().is_ok_and(|kind| kind.is_dir()),
                None => false,
            };
        let touched = listing.flatten().filter(|found| !is_untouched(found));
        let mut paths: Vec<_> =
            touched.map(|found| [folder, found.file_name().as_encoded_bytes()].concat()).collect();
        paths.extend(tracked.keys().map(|name| [folder, name].concat()));
        paths
    };
    parallel::map(folders, search).concat()
}

/// Splits a path into its folder, with the last slash, and its name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

/// Whether a file has the size and times that the index records. If it is no older than the index,
/// it could have been edited again within the same tick of the clock.
#[cfg(unix)]
fn has_same_times(entry: &IndexEntry, file: &Metadata, index: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    let time = |time: git2::IndexTime| (i64::from(time.seconds()), i64::from(time.nanoseconds()));
    let modified = (file.mtime(), file.mtime_nsec());
    !file.is_dir()
        && u64::from(entry.file_size) == file.len()
        && time(entry.mtime) == modified
        && time(entry.ctime) == (file.ctime(), file.ctime_nsec())
        && modified < (index.mtime(), index.mtime_nsec())
}

#[cfg(not(unix))]
fn has_same_times(_: &IndexEntry, _: &Metadata, _: &Metadata) -> bool {
    false
}
