//! Stores what `failfirst order` has found out about a project by starting its test runner, such as
//! that a test depends on the order in which the tests run.
//!
//! These facts are archived, and not cached, so that they survive a merge and an upgrade.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Error, Store};

/// One fact that `failfirst order` found out by starting a test runner, with when it did so and in
/// which variant (build configuration).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunnerRecord {
    /// The runner's name, as `--format` spells it.
    pub runner: String,
    pub variant: String,
    #[cfg_attr(test, schemars(with = "String"))]
    pub recorded_at: Timestamp,
    pub fact: RunnerFact,
}

/// Something about a project's tests that shows only when its runner is started.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum RunnerFact {
    /// A test, class or file (`unit`) had a different verdict when reordered or run alone than in
    /// the runner's default order. `unit` is null if the reordered run failed and named no test.
    DependsOnOrder { unit: Option<String> },
    /// A test file or class (`unit`) skips `count` tests even when the tests are not reordered.
    Skips { unit: String, count: u64 },
    /// The test runner reads the order in which to run the tests from these files, which are
    /// relative to the project's folder.
    OrderFiles { paths: Vec<String> },
}

impl Store {
    /// Archives a fact about a test runner.
    pub fn add_runner_record(&self, record: &RunnerRecord) -> Result<(), Error> {
        self.runner_facts.add_record(record)
    }

    /// Returns all the facts about test runners, oldest first.
    pub fn runner_records(&self) -> Result<Vec<RunnerRecord>, Error> {
        let mut records: Vec<RunnerRecord> = self.runner_facts.records()?;
        records.sort_by_key(|record| record.recorded_at);
        Ok(records)
    }
}
