//! The store's `cache/` folder: small files that save work, and can always be computed again.
//!
//! Any entry may be missing or damaged, and each version of failfirst reads only its own. The
//! entries are plain files, since sled takes longer to open the more it holds.

use std::cmp::Reverse;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use failfirst_engine::progress::Progress;
use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::common::files::{AtPath, AtomicFile, FileError, hex};
use crate::common::parallel;

/// A folder of named values, each in a compressed file with a checksum.
pub struct Cache {
    pub(super) folder: PathBuf,
}

/// Returns a 128-bit hash of any serializable value, in hexadecimal. It is the same on every
/// machine.
pub fn digest(value: &impl Serialize) -> String {
    hex(&Sha256::digest(postcard::to_stdvec(value).expect("it is plain data"))[..16])
}

impl Cache {
    /// Uses `folder` as a cache. The folder is created by the first write.
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Returns the cache in a subfolder of this one.
    pub fn within(&self, name: &str) -> Self {
        Self::at(self.folder.join(name))
    }

    /// Reads a cached value. Returns `None` if it is missing or damaged.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        postcard::from_bytes(&self.read(name)?).ok()
    }

    /// Writes a value to the cache atomically, replacing any of the same name.
    pub fn put(&self, name: &str, value: &impl Serialize) -> Result<(), FileError> {
        self.write(name, postcard::to_stdvec(value).map_err(io::Error::other))
    }

    /// Returns a value for each of the distinct `keys`, from the cached table `name`. The values
    /// that the table lacks are computed in parallel, each from its key's index. If there were any,
    /// the table is saved with these keys only, so stale values do not pile up.
    pub fn memoize<T: Serialize + DeserializeOwned + Send, E: Send>(
        &self,
        name: &str,
        keys: &[String],
        progress: &dyn Progress,
        compute: impl Fn(usize) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        let mut table: HashMap<String, T> = self.get(name).unwrap_or_default();
        let mut values: Vec<_> = keys.iter().map(|key| table.remove(key)).collect();
        let missing: Vec<_> = (0..).zip(&mut values).filter(|(_, value)| value.is_none()).collect();
        if !missing.is_empty() {
            progress.begin("Reading", missing.len());
            parallel::try_map(missing, |(index, value)| {
                compute(index).map(|new| *value = Some(new)).inspect(|()| progress.step())
            })?;
            let table: HashMap<_, _> = keys.iter().zip(values.iter().flatten()).collect();
            // If saving fails, the values are only computed again.
            let _ = self.put(name, &table);
        }
        Ok(values.into_iter().flatten().collect())
    }

    /// Reads and decompresses an entry. Returns `None` if it is missing or fails its checksum.
    pub(super) fn read(&self, name: &str) -> Option<Vec<u8>> {
        zstd::decode_all(&*fs::read(self.folder.join(name)).ok()?).ok()
    }

    /// Compresses and writes an entry. An error in `encoded` is reported as a failure to write it.
    pub(super) fn write(&self, name: &str, encoded: io::Result<Vec<u8>>) -> Result<(), FileError> {
        let path = &self.folder.join(name);
        let compress = |file: AtomicFile| {
            let mut encoder = zstd::Encoder::new(file, 1)?;
            encoder.include_checksum(true)?;
            encoder.write_all(&encoded?)?;
            encoder.finish()
        };
        compress(AtomicFile::beside(path)?).at("write", path)?.publish_unsynced(path)
    }

    /// Lists the cache's entries and subfolders, in no order.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    /// Deletes the entries and subfolders whose names `keep` rejects.
    pub fn retain(&self, keep: impl Fn(&str) -> bool) {
        self.names().iter().filter(|name| !keep(name)).for_each(|name| self.remove(name));
    }

    /// Deletes all but the `count` entries that were written last.
    pub fn keep_newest(&self, count: usize) {
        let mut names = self.names();
        let written = |name: &String| fs::metadata(self.folder.join(name))?.modified();
        names.sort_by_cached_key(|name| Reverse(written(name).ok()));
        names.iter().skip(count).for_each(|name| self.remove(name));
    }

    /// Deletes an entry or a subfolder. A failure is ignored, since it only wastes space.
    pub(super) fn remove(&self, name: &str) {
        let path = self.folder.join(name);
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    #[test]
    fn a_memoized_table_computes_only_new_keys_and_drops_old_ones() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path().to_owned());
        let memoize = |keys: [&str; 2], value: u8| {
            cache.memoize("table", &keys.map(str::to_owned), &(), |_| Ok::<_, ()>(value)).unwrap()
        };
        assert_eq!(memoize(["a", "b"], 1), [1, 1]);
        assert_eq!(memoize(["c", "b"], 2), [2, 1]);
        assert_eq!(memoize(["a", "b"], 3), [3, 1]);
    }
}
