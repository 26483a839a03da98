//! What is known of the code that a job tests, and the source evidence that follows from it.

use failfirst_engine::history::{BuildCoverage, Change, Names};

use super::checked_out_code::{CheckedOutCode, JobEvidence};
use super::head_and_base_commits;
use super::load_diff_and_coverage::StoredHistory;
use super::test_list::TestList;
use crate::error::Error;
use crate::source::index::SourceIndex;
use crate::store::StoredFile;

/// A job's code change and coverage, as far as they are known, with messages on how they were
/// found.
#[derive(Default)]
pub(super) struct CodeContext {
    pub(super) change: Option<Change>,
    /// The code in the checkout, if one was read. If `change` is not set too, it is not yet known to
    /// be this project's.
    pub(super) code: Option<CheckedOutCode>,
    pub(super) coverage: Option<BuildCoverage>,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
    /// The files of the stored coverage to use, until they are read into `coverage`.
    pub(super) coverage_files: Option<Vec<StoredFile>>,
    /// The job's code change, with its paths and line numbers translated to the commit at which the
    /// coverage was collected. It is held here until it moves into `coverage`.
    pub(super) mapped_change: Option<Change>,
}

impl CodeContext {
    /// Returns what the source code says about the listed tests, from the checkout or else from the
    /// store. `source` is `None` if the policy has no use for that. A checkout in which a test is
    /// found is the project's, so its change becomes the job's.
    pub(super) fn source_evidence(
        &mut self,
        source: Option<SourceIndex>,
        list: &TestList,
        names: &Names,
        history: Option<StoredHistory<'_>>,
        build: &str,
    ) -> Result<JobEvidence, Error> {
        let tests = list.groups.concat();
        let stored =
            history.and_then(|past| Some((past.index.store(), past.index.change_of(build)?)));
        let mut evidence = JobEvidence::default();
        match (source, self.code.take(), stored) {
            (Some(mut source), Some(code), _) => {
                match code.evidence(&mut source, &tests, names) {
                    Ok(found) => evidence = found,
                    Err(cause) => self
                        .warnings
                        .push(format!("the order ignores the source code, since {cause}")),
                }
                if self.change.is_some() || !evidence.by_test.is_empty() {
                    self.change = Some(code.change);
                    source.save();
                }
            }
            (Some(_), None, Some((store, change))) => {
                let stored = store.source_evidence(change)?;
                evidence.by_test.extend(
                    tests.iter().filter_map(|&test| Some((test, stored.get(names.test(test))?))),
                );
            }
            _ => {}
        }
        let change = self.change.as_ref().map(head_and_base_commits::describe);
        self.notes.extend(change.map(|change| format!("the change is {change}")));
        Ok(evidence)
    }
}
