//! Detects which records were added to an archive, without listing the folders that have not
//! changed.

use std::collections::BTreeMap;
use std::fs::Metadata;

use serde::{Deserialize, Serialize};

use super::approximate_name_set::NameSet;
use crate::common::files::AtPath;
use crate::store::{Archive, Error, hashes_in};

/// A listing of the files that an archive had at one time, by subfolder, for detecting which have
/// been added since.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct DirectorySnapshot(BTreeMap<String, FolderSnapshot>);

/// The records that one folder of an archive had.
#[derive(Default, Serialize, Deserialize)]
struct FolderSnapshot {
    /// The folder's change time when it was listed. `None` means that it must be listed again.
    changed_at: Option<(i64, i64)>,
    hashes: NameSet,
}

impl DirectorySnapshot {
    /// Brings the snapshot up to date, and returns the hashes of the new records. Returns `None` if
    /// an old record has been removed.
    pub(super) fn update(&mut self, archive: &Archive) -> Result<Option<Vec<String>>, Error> {
        let mut before = std::mem::take(&mut self.0);
        let mut new = Vec::new();
        let mut has_all_old = true;
        for folder in archive.folders()? {
            let name = folder.file_name().to_string_lossy().into_owned();
            let changed_at = change_time(&folder.metadata().at("read", &folder.path())?);
            let mut seen = before.remove(&name).unwrap_or_default();
            if changed_at.is_none() || changed_at != seen.changed_at {
                let hashes = hashes_in(&folder.path())?.into_iter();
                let (old, added): (Vec<_>, Vec<_>) =
                    hashes.partition(|hash| seen.hashes.may_contain(hash));
                has_all_old &= old.len() == seen.hashes.len();
                seen.hashes.add(&added);
                seen.changed_at = changed_at;
                new.extend(added);
            }
            self.0.insert(name, seen);
        }
        // The clock is coarse, so the folder that changed last may change again within the same
        // tick.
        let latest = self.0.values().map(|seen| seen.changed_at).max().flatten();
        for seen in self.0.values_mut().filter(|seen| seen.changed_at == latest) {
            seen.changed_at = None;
        }
        Ok((has_all_old && before.values().all(|seen| seen.hashes.len() == 0)).then_some(new))
    }
}

/// Returns a folder's ctime. Unlike the modification time, restoring a CI cache cannot set it back.
#[cfg(unix)]
fn change_time(folder: &Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((folder.ctime(), folder.ctime_nsec()))
}

#[cfg(not(unix))]
fn change_time(_: &Metadata) -> Option<(i64, i64)> {
    None
}
