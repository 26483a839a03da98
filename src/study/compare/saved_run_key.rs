//! The settings that identify a cell (one combination in an experiment's grid of policies and
//! conditions), and the key under which its results are saved.

use std::sync::LazyLock;

use failfirst_engine::history::History;
use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::score::{Filter, Overflow, TestBudget};
use serde::{Deserialize, Serialize};

use super::Design;
use crate::common::own_source_hash::FINGERPRINT;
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

/// The settings of one cell in an experiment's grid: a test-ordering policy under one budget, one
/// strategy for variants and one filter of the failures to score.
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

    /// Returns the name of the folder for results replayed with these settings. It is a hash of the
    /// settings, failfirst's version and `history`, which is a hash of the history's contents.
    pub fn key(&self, history: &str) -> String {
        digest(&(*VERSION, history, self))
    }
}

impl Design {
    /// Returns every combination of filter, budget, strategy and policy to replay on a history.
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
