//! The settings that identify a cell of an experiment, and the key under which its runs are saved.

use std::sync::LazyLock;

use failfirst_engine::history::History;
use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::score::{Filter, Overflow, TestBudget};
use serde::{Deserialize, Serialize};

use super::Design;
use crate::common::code_fingerprint::FINGERPRINT;
use crate::store::digest;

/// The version of the running program.
pub static VERSION: LazyLock<Version> =
    LazyLock::new(|| Version { version: env!("CARGO_PKG_VERSION"), source: &FINGERPRINT });

/// A version of failfirst.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Version {
    pub version: &'static str,
    /// A hash of the source code, which tells apart different builds of one version.
    pub source: &'static str,
}

/// The settings of a cell: one policy under one budget, strategy and scoring filter.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CellSettings {
    pub policy: String,
    /// A hash of a Python policy's source code, and the versions of its libraries. Left out for a
    /// built-in policy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    pub budget: String,
    pub overflow: Option<Overflow>,
    pub strategy: Option<Strategy>,
    /// The filter that chooses which failures are scored.
    pub score: Filter,
    pub seed: u64,
}

impl CellSettings {
    pub(super) fn new(
        policy: &Policy,
        budget: &TestBudget,
        strategy: Option<Strategy>,
        score: Filter,
        seed: u64,
    ) -> Self {
        Self {
            policy: policy.to_string(),
            code: policy.source_hash().map(str::to_owned),
            budget: budget.budget.to_string(),
            overflow: budget.overflow(),
            strategy,
            score,
            seed,
        }
    }

    /// Returns the name of the folder for the cell's saved runs, given the history's fingerprint.
    pub fn key(&self, history: &str) -> String {
        digest(&(*VERSION, history, self))
    }
}

impl Design {
    /// Returns the settings of every cell that the design has on a history.
    pub fn cells(&self, history: &History) -> Vec<CellSettings> {
        let mut cells = Vec::new();
        for &filter in &self.filters {
            for budget in &self.budgets {
                for strategy in Strategy::applicable(&self.strategies, history) {
                    let cell =
                        |policy| CellSettings::new(policy, budget, strategy, filter, self.seed);
                    cells.extend(self.policies.iter().map(cell));
                }
            }
        }
        cells
    }
}
