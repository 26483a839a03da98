//! Stores each build's code change, or the reason that it is unknown.

use std::collections::BTreeMap;

use failfirst_engine::history::Change;
use serde::{Deserialize, Serialize};

use super::{CoverageReference, Error, Store, StoredFile};

const FILE_NAME: &str = "change.json";

/// The record of one build's code change: where it came from, or why it is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChangeRecord {
    /// The build's name.
    pub build: String,
    /// The revision of this record. Of a build's change records, one with a `file` is preferred to
    /// one without, and then the one with the highest revision.
    pub revision: u32,
    /// Where the change came from, or why it is unknown.
    pub finding: ChangeStatus,
    /// The commit that the change is measured from.
    pub base: Option<String>,
    /// The archived file that has the build's changed files and lines. Null if the change is
    /// unknown.
    pub file: Option<StoredFile>,
    /// The per-test coverage that was measured at the nearest ancestor of the build's commit that
    /// has any. Null if none was found in the repository's history.
    #[serde(default)]
    pub coverage: Option<CoverageReference>,
    /// The archived files that have the source evidence for the build's tests. Each job can add one,
    /// so a build has those of all its records with the same `file`.
    #[serde(default)]
    pub source_evidence: Vec<StoredFile>,
}

/// Where a build's code change came from, or why it is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ChangeStatus {
    /// The change was read from the project's repository.
    Repository,
    /// The change was read from the checkout in which `failfirst record` ran.
    Checkout,
    /// The change was fetched from the CI service.
    Service,
    /// The build tested a merge that is gone. The change is that of the commits that its pull
    /// request had by the build's start, judging by their dates.
    Inferred,
    /// The change was read from the checkout in which `failfirst record` ran, from a base that was
    /// guessed, since no earlier build tested an ancestor that the checkout has.
    GuessedBase,
    /// The change was not looked for.
    NotSought,
    /// The CI service or folder of logs names no commit for the build.
    NoCommit,
    /// There is no base commit to measure the change from.
    NoBase,
    /// The build's commit or its files are not in the repository, and no service could be asked for
    /// the change.
    NotInRepository,
    /// The build tested a merge that is gone, and the repository has no reference to its pull
    /// request.
    NoPullRequestRef,
    /// The build tested a merge that is gone, and its pull request's commits have since been
    /// rebased, amended or replaced.
    Rewritten,
    /// The commit or its base is neither in the repository nor on the service.
    Gone,
    /// The service lists only part of the change.
    TooLarge,
    /// The service failed to return the change. The next harvest tries again.
    NotFetched,
}

impl ChangeRecord {
    /// Returns the key that decides between a build's change records. The record with the greatest
    /// key is used.
    fn precedence(&self) -> (bool, u32) {
        (self.file.is_some(), self.revision)
    }

    /// Returns the one of a build's two records that takes precedence, with the source evidence of
    /// both if they have the same change.
    #[must_use]
    pub(super) fn merged_with(self, other: Self) -> Self {
        let (mut kept, dropped) =
            if other.precedence() >= self.precedence() { (other, self) } else { (self, other) };
        if kept.file == dropped.file {
            kept.source_evidence.extend(dropped.source_evidence);
            kept.source_evidence
                .sort_by_cached_key(|file| (file.name.clone(), file.sha256.clone()));
            kept.source_evidence.dedup();
        }
        kept
    }

    /// Adds the record to the current record of each build, by build name.
    pub fn merge_into(self, changes: &mut BTreeMap<String, Self>) {
        let merged = match changes.remove(&self.build) {
            Some(known) => known.merged_with(self),
            None => self,
        };
        changes.insert(merged.build.clone(), merged);
    }

    /// Whether neither of a build's two records takes precedence, though they differ in more than
    /// their source evidence.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.precedence() == other.precedence()
            && *self != Self { source_evidence: self.source_evidence.clone(), ..other.clone() }
    }

    pub(super) fn named_files(&self) -> Vec<&StoredFile> {
        let coverage = self.coverage.iter().flat_map(CoverageReference::named_files);
        self.file.iter().chain(coverage).chain(&self.source_evidence).collect()
    }
}

impl ChangeStatus {
    /// Whether this status means that the build's code change was found.
    pub fn is_known(self) -> bool {
        matches!(self, Self::Repository | Self::Checkout | Self::Service) || self.is_approximate()
    }

    /// Whether the build's code change may not be exact, and so is replaced if a better is found.
    pub fn is_approximate(self) -> bool {
        matches!(self, Self::Inferred | Self::GuessedBase)
    }
}

impl Store {
    /// Returns the current change record of each build, by build name. Records whose file was
    /// deleted are skipped.
    pub fn changes(&self) -> Result<BTreeMap<String, ChangeRecord>, Error> {
        let mut records = self.changes.cached_records(&self.cache(), "change-records")?;
        records.retain(|record: &ChangeRecord| record.file.iter().all(|file| self.has_file(file)));
        records.sort_by_key(ChangeRecord::precedence);
        let mut changes = BTreeMap::new();
        records.into_iter().for_each(|record| record.merge_into(&mut changes));
        Ok(changes)
    }

    /// Reads the code change in an archived file, if a file is given.
    pub fn change(&self, file: Option<&StoredFile>) -> Result<Option<Change>, Error> {
        let hash = file.and_then(|file| file.sha256.as_ref());
        hash.map(|hash| self.files.record(hash)).transpose()
    }

    /// Archives a build's code change, or the reason that it is unknown, as the revision after its
    /// current record `stored`, and returns the new record. Does nothing and returns `None` if
    /// there is no change, and `stored` already has either a change or the same reason.
    pub fn update_change(
        &self,
        build: &str,
        (status, change): (ChangeStatus, Option<&Change>),
        stored: Option<&ChangeRecord>,
    ) -> Result<Option<ChangeRecord>, Error> {
        let is_known = |old: &ChangeRecord| old.file.is_some() || old.finding == status;
        if change.is_none() && stored.is_some_and(is_known) {
            return Ok(None);
        }
        self.add_change(self.next_change(build, status, change, stored)?).map(Some)
    }

    /// Archives a change record, and returns it.
    pub fn add_change(&self, record: ChangeRecord) -> Result<ChangeRecord, Error> {
        self.changes.add_record(&record).map(|()| record)
    }

    /// Archives a build's code change as a file, and returns a record of it with the revision after
    /// that of `stored`. The record itself is not archived.
    pub fn next_change(
        &self,
        build: &str,
        status: ChangeStatus,
        change: Option<&Change>,
        stored: Option<&ChangeRecord>,
    ) -> Result<ChangeRecord, Error> {
        Ok(ChangeRecord {
            build: build.to_owned(),
            revision: stored.map_or(0, |stored| stored.revision.saturating_add(1)),
            finding: status,
            base: change.and_then(|change| change.base.clone()),
            file: change.map(|change| self.add_json(FILE_NAME, change)).transpose()?,
            coverage: None,
            source_evidence: Vec::new(),
        })
    }

    /// Archives and returns a new revision of the change record `stored`, which refers to these
    /// coverage `files`. `mapped` is the build's code change, translated to the paths and line
    /// numbers of the commit at which the coverage was measured.
    pub fn update_coverage_reference(
        &self,
        stored: &ChangeRecord,
        files: Vec<StoredFile>,
        mapped: &Change,
    ) -> Result<ChangeRecord, Error> {
        let carried = Some(self.add_json(FILE_NAME, mapped)?);
        let coverage = Some(CoverageReference { files, carried });
        let revision = stored.revision.saturating_add(1);
        self.add_change(ChangeRecord { revision, coverage, ..stored.clone() })
    }
}
