//! Tells which records are new, without listing those folders that have not changed.

use std::collections::BTreeMap;
use std::fs::Metadata;

use serde::{Deserialize, Serialize};

use super::archive::{Archive, hashes_in};
use super::{ChangeRecord, Error, JobRecord, Marks, Store};
use crate::common::files::AtPath;

/// The records of jobs and changes that a store had at some time.
#[derive(Default, Serialize, Deserialize)]
pub struct Inventory {
    jobs: Shelves,
    changes: Shelves,
}

/// An archive's folders, by name.
#[derive(Default, Serialize, Deserialize)]
struct Shelves(BTreeMap<String, Shelf>);

#[derive(Default, Serialize, Deserialize)]
struct Shelf {
    /// While the folder has this time, it has these files.
    changed_at: Option<(i64, i64)>,
    hashes: Marks,
}

impl Store {
    pub fn inventory(&self) -> Result<Inventory, Error> {
        let mut inventory = Inventory::default();
        inventory.jobs.update(&self.jobs)?;
        inventory.changes.update(&self.changes)?;
        Ok(inventory)
    }

    /// Brings an inventory up to date, and gives what it lacked. None if any record has gone, and
    /// then the inventory is of no more use.
    pub fn additions(&self, inventory: &mut Inventory) -> Result<Option<Additions>, Error> {
        let jobs = inventory.jobs.update(&self.jobs)?;
        let changes = inventory.changes.update(&self.changes)?;
        let Some((jobs, changes)) = jobs.zip(changes) else { return Ok(None) };
        Ok(Some((self.jobs.records_of(&jobs)?, self.changes.records_of(&changes)?)))
    }
}

type Additions = (Vec<JobRecord>, Vec<ChangeRecord>);

impl Shelves {
    /// Gives the new hashes, unless an old one has gone.
    fn update(&mut self, archive: &Archive) -> Result<Option<Vec<String>>, Error> {
        let mut before = std::mem::take(&mut self.0);
        let mut new = Vec::new();
        let mut is_whole = true;
        for folder in archive.folders()? {
            let name = folder.file_name().to_string_lossy().into_owned();
            let changed_at = change_time(&folder.metadata().at("read", &folder.path())?);
            let mut shelf = before.remove(&name).unwrap_or_default();
            if changed_at.is_none() || changed_at != shelf.changed_at {
                let hashes = hashes_in(&folder.path())?.into_iter();
                let (old, added): (Vec<_>, Vec<_>) =
                    hashes.partition(|it| shelf.hashes.may_have(it));
                is_whole &= old.len() == shelf.hashes.count();
                shelf.hashes.add(&added);
                shelf.changed_at = changed_at;
                new.extend(added);
            }
            self.0.insert(name, shelf);
        }
        // The clock is coarse, so the folder that changed last may change again within the same tick.
        let latest = self.0.values().map(|shelf| shelf.changed_at).max().flatten();
        for shelf in self.0.values_mut().filter(|shelf| shelf.changed_at == latest) {
            shelf.changed_at = None;
        }
        Ok((is_whole && before.values().all(|shelf| shelf.hashes.count() == 0)).then_some(new))
    }
}

/// Unlike the time of modification, this is one that restoring a cache cannot set back.
#[cfg(unix)]
fn change_time(folder: &Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((folder.ctime(), folder.ctime_nsec()))
}

#[cfg(not(unix))]
fn change_time(_: &Metadata) -> Option<(i64, i64)> {
    None
}
