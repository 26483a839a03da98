//! What each build changed, or why that is unknown.

use std::collections::BTreeMap;

use failfirst_engine::history::Change;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bearing, Error, Store, StoredFile};

const FILE_NAME: &str = "change.json";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangeRecord {
    pub build: String,
    /// Of a build's records, one with a file beats one without, and then the highest revision counts.
    pub revision: u32,
    pub finding: Finding,
    /// The commit that the change is measured from.
    pub base: Option<String>,
    /// Holds the change, if it is known.
    pub file: Option<StoredFile>,
    /// That of its nearest ancestor with any, if the repository showed one.
    #[serde(default)]
    pub coverage: Option<Bearing>,
}

/// Where a build's change came from, or why it is unknown.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Finding {
    Repository,
    /// That of the job which was recorded.
    Checkout,
    Service,
    NotSought,
    NoCommit,
    NoBase,
    /// Not in the repository, and no service was asked.
    NotInRepository,
    /// Neither in the repository nor on the service.
    Gone,
    TooLarge,
    NotFetched,
}

impl ChangeRecord {
    /// Of a build's records, the highest counts.
    pub fn precedence(&self) -> (bool, u32) {
        (self.file.is_some(), self.revision)
    }

    pub(super) fn named_files(&self) -> Vec<&StoredFile> {
        self.file.iter().chain(self.coverage.iter().flat_map(Bearing::named_files)).collect()
    }
}

impl Finding {
    pub fn is_known(self) -> bool {
        matches!(self, Self::Repository | Self::Checkout | Self::Service)
    }
}

impl Store {
    /// The record that counts for each build. One whose file was deleted does not.
    pub fn changes(&self) -> Result<BTreeMap<String, ChangeRecord>, Error> {
        let mut records = self.changes.cached_records(&self.cache(), "change-records")?;
        records.retain(|record: &ChangeRecord| record.file.iter().all(|file| self.holds(file)));
        records.sort_by_key(ChangeRecord::precedence);
        Ok(records.into_iter().map(|record| (record.build.clone(), record)).collect())
    }

    pub fn change(&self, file: Option<&StoredFile>) -> Result<Option<Change>, Error> {
        let hash = file.and_then(|file| file.sha256.as_ref());
        hash.map(|hash| self.files.record(hash)).transpose()
    }

    /// Archives a finding as the revision after `stored`, unless it tells no more than that. Gives
    /// the new record.
    pub fn update_change(
        &self,
        build: &str,
        (finding, change): (Finding, Option<&Change>),
        stored: Option<&ChangeRecord>,
    ) -> Result<Option<ChangeRecord>, Error> {
        let is_known = |old: &ChangeRecord| old.file.is_some() || old.finding == finding;
        if change.is_none() && stored.is_some_and(is_known) {
            return Ok(None);
        }
        let record = self.next_change(build, finding, change, stored)?;
        self.changes.add_record(&record).map(|()| Some(record))
    }

    /// That revision, with its file archived but not itself.
    pub fn next_change(
        &self,
        build: &str,
        finding: Finding,
        change: Option<&Change>,
        stored: Option<&ChangeRecord>,
    ) -> Result<ChangeRecord, Error> {
        Ok(ChangeRecord {
            build: build.to_owned(),
            revision: stored.map_or(0, |stored| stored.revision.saturating_add(1)),
            finding,
            base: change.and_then(|change| change.base.clone()),
            file: change.map(|change| self.add_json(FILE_NAME, change)).transpose()?,
            coverage: None,
        })
    }

    /// Archives the revision after `stored`, which goes by this coverage, and gives it.
    pub fn update_bearing(
        &self,
        stored: &ChangeRecord,
        files: Vec<StoredFile>,
        carried: &Change,
    ) -> Result<ChangeRecord, Error> {
        let coverage = Some(Bearing { files, carried: Some(self.add_json(FILE_NAME, carried)?) });
        let revision = stored.revision.saturating_add(1);
        let record = ChangeRecord { revision, coverage, ..stored.clone() };
        self.changes.add_record(&record).map(|()| record)
    }
}
