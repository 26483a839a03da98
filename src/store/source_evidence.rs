//! Stores what the source code says about each test of a build. It is only numbers, by test name.

use std::collections::BTreeMap;

use failfirst_engine::history::{SourceEvidence, Test};
use serde::{Deserialize, Serialize};

use super::{ChangeRecord, Error, Store};

/// The source evidence of some of a build's tests, by name. A test that was looked for and not found
/// has `None`.
#[derive(Default, Serialize, Deserialize)]
pub struct EvidenceByName(pub BTreeMap<String, Option<SourceEvidence>>);

impl EvidenceByName {
    /// Returns a test's evidence. If the history has since come to name its tests in another way,
    /// that is the evidence of its printed name, or of its suite.
    pub fn get(&self, test: &Test) -> Option<SourceEvidence> {
        let mut names = [&test.name, test.printed_name()].into_iter().chain(test.suite.as_deref());
        *names.find_map(|name| self.0.get(name))?
    }
}

impl ChangeRecord {
    /// Whether the record has the evidence for the tests of the jobs that `jobs` is a hash of.
    pub fn has_evidence_for(&self, jobs: &str) -> bool {
        self.source_evidence.iter().any(|file| file.name == file_name(jobs))
    }
}

fn file_name(jobs: &str) -> String {
    format!("source-evidence-{jobs}.json")
}

impl Store {
    /// Archives and returns a new revision of a change record, with evidence for the tests of the
    /// jobs that `jobs` is a hash of.
    pub fn add_source_evidence(
        &self,
        stored: &ChangeRecord,
        jobs: &str,
        evidence: &EvidenceByName,
    ) -> Result<ChangeRecord, Error> {
        let source_evidence = vec![self.add_json(&file_name(jobs), evidence)?];
        let revision = stored.revision.saturating_add(1);
        let record =
            self.add_change(ChangeRecord { revision, source_evidence, ..stored.clone() })?;
        Ok(record.merged_with(stored.clone()))
    }

    /// Reads all of a build's source evidence, except for any file of it that was deleted.
    pub fn source_evidence(&self, change: &ChangeRecord) -> Result<EvidenceByName, Error> {
        let mut all = EvidenceByName::default();
        let files = change.source_evidence.iter().filter(|file| self.has_file(file));
        for hash in files.filter_map(|file| file.sha256.as_ref()) {
            all.0.append(&mut self.files.record::<EvidenceByName>(hash)?.0);
        }
        Ok(all)
    }
}
