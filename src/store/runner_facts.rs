//! What `order` has found out about a project by starting its runner.
//!
//! These are archived, and not cached, so that they survive a merge and an upgrade.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Store};

/// One thing that was found out, in one job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunnerRecord {
    /// As `--format` names it.
    pub runner: String,
    pub variant: String,
    #[schemars(with = "String")]
    pub recorded_at: Timestamp,
    pub fact: RunnerFact,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RunnerFact {
    /// A unit's verdict in our order, or alone, was not its verdict in the runner's own order. Null if the run failed
    /// and named no test.
    DependsOnOrder { unit: Option<String> },
    /// A unit skips this many tests in the runner's own order too.
    Skips { unit: String, count: u64 },
    /// The files that the runner reads its order from, below the project's folder.
    OrderFiles { paths: Vec<String> },
}

impl Store {
    pub fn add_runner_record(&self, record: &RunnerRecord) -> Result<(), Error> {
        self.runner_facts.add_record(record)
    }

    /// Oldest first.
    pub fn runner_records(&self) -> Result<Vec<RunnerRecord>, Error> {
        let mut records: Vec<RunnerRecord> = self.runner_facts.records()?;
        records.sort_by_key(|record| record.recorded_at);
        Ok(records)
    }
}
