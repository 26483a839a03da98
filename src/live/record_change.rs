//! Stores a build's code change during `record`, with the coverage that the build uses and the
//! source evidence for its tests. The build's first recorded job determines the change, and each job
//! adds the evidence for its own tests.

use failfirst_engine::history::Change;

use super::head_and_base_commits::{Base, Checkout};
use crate::assemble::BuildIndex;
use crate::error::Error;
use crate::source::evidence::Comparison;
use crate::source::git::{Repo, Tree, Untracked};
use crate::source::index::SourceIndex;
use crate::store::{BuildRecord, ChangeRecord, ChangeStatus, StoredFile};

/// Records the change of one job's build.
pub(super) struct ChangeRecorder<'a> {
    /// The build, as the options and the CI service describe it.
    pub(super) build: &'a BuildRecord,
    /// The same build, as it was stored.
    pub(super) recorded: &'a BuildRecord,
    /// The job's checkout. Without one, the working folder is used if it proves to hold the
    /// project's code.
    pub(super) checkout: Option<&'a Checkout>,
}

/// A change that was read from the checkout.
struct ReadChange {
    base: Base,
    change: Change,
    /// The stored coverage files that the build uses, and the change with its paths and line numbers
    /// translated to the commit at which that coverage was collected.
    coverage: Option<(Vec<StoredFile>, Change)>,
}

impl ChangeRecorder<'_> {
    /// Stores what the build lacks. Returns the change, if this job was the one to store it.
    pub(super) fn run(&self, index: &mut BuildIndex<'_>) -> Result<Option<Change>, Error> {
        let name = &self.build.name;
        let stored = index.change_of(name).cloned();
        let known = stored.as_ref().filter(|stored| stored.file.is_some());
        let recorded = match self.record(known, index) {
            // An earlier job has stored the change, so at most this job's evidence is lost.
            Err(Error::Git(_)) if known.is_some() => None,
            Err(cause @ Error::Git(_)) if self.checkout.is_some() => {
                index.store().update_change(name, (ChangeStatus::NoBase, None), stored.as_ref())?;
                return Err(cause);
            }
            recorded => recorded?,
        };
        let (record, change) = recorded.unzip();
        record.into_iter().for_each(|record| index.update_change(record));
        Ok(change.filter(|_| known.is_none()))
    }

    /// Stores the change unless it is `known`, and any new evidence. Returns the new change record.
    fn record(
        &self,
        known: Option<&ChangeRecord>,
        index: &BuildIndex<'_>,
    ) -> Result<Option<(ChangeRecord, Change)>, Error> {
        let working_folder = Checkout::working_folder();
        let checkout = self.checkout.unwrap_or(&working_folder);
        let repo = &Repo::open(&checkout.path)?;
        // No untracked file counts, since by now the tests have left files behind.
        let tree = &repo.working_tree(Untracked::None)?;
        let read = match known.map(|known| repo.find_by_id(known.base.as_ref()?)) {
            Some(Some(commit)) => ReadChange {
                base: Base::exact(commit),
                change: repo.change(commit, tree)?,
                coverage: None,
            },
            Some(None) => return Ok(None),
            None => self.read_change(checkout, repo, tree, index)?,
        };
        let store = index.store();
        let name = &self.build.name;
        let lacking = index.tests_without_evidence(name, index.builds_before(name))?;
        let comparison = &Comparison { repo, base: read.base.commit, tree, change: &read.change };
        let mut source = SourceIndex::load(Some(&store.cache()));
        let evidence = lacking
            .as_ref()
            .and_then(|lacking| source.evidence_by_name(comparison, &lacking.tests).ok());
        let has_tests = evidence.iter().flat_map(|all| all.0.values()).any(Option::is_some);
        if self.checkout.is_none() && !has_tests && !repo.has_commit_of(self.build) {
            return Ok(None);
        }
        source.save();
        let mut record = known.cloned().map_or_else(|| self.store_change(&read, index), Ok)?;
        if let Some((lacking, evidence)) = lacking.zip(evidence) {
            record = index.add_source_evidence(&record, &lacking, &evidence)?;
        }
        Ok(Some((record, read.change)))
    }

    /// Reads the build's change, and finds the stored coverage of the checked-out commit or of its
    /// nearest ancestor that has any.
    fn read_change(
        &self,
        checkout: &Checkout,
        repo: &Repo,
        tree: &Tree,
        index: &BuildIndex<'_>,
    ) -> Result<ReadChange, Error> {
        let earlier = index.builds_before(&self.build.name);
        let head = (repo, repo.head()?);
        let (measured, files) =
            index.coverage_timeline().of_nearest_ancestor(head, self.recorded, earlier).unzip();
        let base =
            checkout.find_base(repo, tree, self.build, &index.first_builds(earlier)?, measured)?;
        let change = repo.change(base.commit, tree)?;
        let mapped =
            measured.map(|measured| repo.map_change(&change, measured, tree)).transpose()?;
        Ok(ReadChange { base, change, coverage: files.zip(mapped) })
    }

    /// Stores the change and its coverage in one record, so that a kill cannot leave only the change.
    fn store_change(
        &self,
        read: &ReadChange,
        index: &BuildIndex<'_>,
    ) -> Result<ChangeRecord, Error> {
        let store = index.store();
        let name = &self.build.name;
        let status =
            if read.base.is_guess { ChangeStatus::GuessedBase } else { ChangeStatus::Checkout };
        let record = store.next_change(name, status, Some(&read.change), index.change_of(name))?;
        Ok(match &read.coverage {
            Some((files, mapped)) => {
                store.update_coverage_reference(&record, files.clone(), mapped)?
            }
            None => store.add_change(record)?,
        })
    }
}
