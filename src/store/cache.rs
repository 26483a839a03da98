//! Small files that save work, as for `record` and `order`. Any of them may be missing or damaged.
//!
//! They are not in sled, which takes longer to open the more it holds.

use std::cmp::Reverse;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::common::files::{AtPath, Draft, FileError, hex, remove_abandoned};
use crate::common::fingerprint::FINGERPRINT;

/// A folder of values, by name.
pub struct Cache {
    folder: PathBuf,
}

/// A short name that differs whenever the value does.
pub fn digest(value: &impl Serialize) -> String {
    hex(&Sha256::digest(postcard::to_stdvec(value).expect("it is plain data"))[..16])
}

impl Cache {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// What any other version of failfirst left in `root` is removed.
    pub(super) fn of_this_version(root: &Path) -> Self {
        let version = FINGERPRINT.clone();
        let all = Self::at(root.to_owned());
        all.retain(|name| name == version);
        all.within(&version)
    }

    pub fn within(&self, name: &str) -> Self {
        Self::at(self.folder.join(name))
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let packed = fs::read(self.folder.join(name)).ok()?;
        postcard::from_bytes(&zstd::decode_all(&*packed).ok()?).ok()
    }

    pub fn put(&self, name: &str, value: &impl Serialize) -> Result<(), FileError> {
        let path = &self.folder.join(name);
        let pack = |draft: Draft| {
            let mut packer = zstd::Encoder::new(draft, 1)?;
            packer.include_checksum(true)?;
            packer.write_all(&postcard::to_stdvec(value).map_err(io::Error::other)?)?;
            packer.finish()
        };
        pack(Draft::beside(path)?).at("write", path)?.publish_unsynced(path)
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    pub fn retain(&self, keep: impl Fn(&str) -> bool) {
        self.names().iter().filter(|name| !keep(name)).for_each(|name| self.remove(name));
    }

    /// Removes all but those that were written last.
    pub fn keep_newest(&self, count: usize) {
        let mut names = self.names();
        let written = |name: &String| fs::metadata(self.folder.join(name))?.modified();
        names.sort_by_cached_key(|name| Reverse(written(name).ok()));
        names.iter().skip(count).for_each(|name| self.remove(name));
    }

    /// Clears away what a killed process was writing. Nobody may be writing in it now.
    pub(super) fn remove_drafts(&self) {
        remove_abandoned(&self.folder);
    }

    /// What stays takes only room.
    pub fn remove(&self, name: &str) {
        let path = self.folder.join(name);
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
}
