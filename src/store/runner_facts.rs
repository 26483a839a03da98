//! Stores what `order` has found out about a project by starting its test runner.
//!
//! These facts are archived, and not cached, so that they survive a merge and an upgrade.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Error, Store};

/// One fact that `order` found out by starting a test runner, with the variant and the time.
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
    /// A unit's verdict in failfirst's order, or alone, differed from its verdict in the runner's
    /// own order. The unit is null if the run failed and named no test.
    DependsOnOrder { unit: Option<String> },
    /// A unit skips this many tests in the runner's own order too.
    Skips { unit: String, count: u64 },
    /// The runner reads its order from these files, which are relative to the project's folder.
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
