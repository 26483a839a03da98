//! A table of values that are worked out from git's objects, kept in the store's cache.
//!
//! An object never changes, so a value is never stale. The table is two files, so that a build
//! rewrites only the small one, with the values added since the large one was written.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::Cache;

const OLDER: &str = "older";
const NEWER: &str = "newer";
/// How many times more values the large file has, at least, than the small one.
const RATIO: usize = 8;

pub(super) struct MemoTable<K, V> {
    older: HashMap<K, V>,
    newer: HashMap<K, V>,
    has_unsaved_older: bool,
    has_unsaved_newer: bool,
    cache: Option<Cache>,
}

impl<K, V> MemoTable<K, V>
where
    K: Hash + Eq + Serialize + DeserializeOwned,
    V: Serialize + DeserializeOwned,
{
    /// Reads the table. A file that is missing or damaged counts as empty.
    pub(super) fn load(cache: Option<Cache>) -> Self {
        let [older, newer] =
            [OLDER, NEWER].map(|name| cache.as_ref()?.get(name)).map(Option::unwrap_or_default);
        Self { older, newer, has_unsaved_older: false, has_unsaved_newer: false, cache }
    }

    pub(super) fn get(&self, key: &K) -> Option<&V> {
        self.older.get(key).or_else(|| self.newer.get(key))
    }

    /// Adds values. If enough have been added, forgets those whose keys are not `in_use`.
    pub(super) fn add(&mut self, values: Vec<(K, V)>, in_use: &[K]) {
        self.has_unsaved_newer |= !values.is_empty();
        self.newer.extend(values);
        if self.newer.len() * RATIO > self.older.len() {
            let in_use: HashSet<_> = in_use.iter().collect();
            self.older.extend(self.newer.drain());
            self.older.retain(|key, _| in_use.contains(key));
            self.has_unsaved_older = true;
        }
    }

    /// Writes what has changed. If that fails, the values are only worked out again.
    pub(super) fn save(&self) {
        let Some(cache) = &self.cache else { return };
        if self.has_unsaved_older {
            let _ = cache.put(OLDER, &self.older);
        }
        if self.has_unsaved_newer {
            let _ = cache.put(NEWER, &self.newer);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Cache, MemoTable, OLDER};

    #[test]
    fn a_few_new_values_leave_the_large_file_alone_and_many_evict_the_unused() {
        let folder = tempfile::tempdir().unwrap();
        let load = || MemoTable::<u32, u32>::load(Some(Cache::at(folder.path().to_owned())));
        let build = |keys: std::ops::Range<u32>| {
            let mut table = load();
            let keys: Vec<_> = keys.collect();
            let new = keys.iter().filter(|key| table.get(key).is_none()).map(|&key| (key, 2 * key));
            table.add(new.collect(), &keys);
            table.save();
            std::fs::read(folder.path().join(OLDER)).unwrap()
        };
        assert_eq!(build(0..80), build(5..85));
        assert_eq!([0, 84].map(|key| load().get(&key).copied()), [Some(0), Some(168)]);
        build(20..100);
        assert_eq!([0, 84].map(|key| load().get(&key).copied()), [None, Some(168)]);
    }
}
