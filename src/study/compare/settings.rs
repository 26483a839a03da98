//! A cell's settings, and the key under which its runs are saved.

use std::sync::LazyLock;

use failfirst_engine::history::History;
use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::score::{Allowance, Filter, Overflow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Design;
use crate::common::fingerprint::FINGERPRINT;
use crate::store::digest;

pub static VERSION: LazyLock<Version> =
    LazyLock::new(|| Version { version: env!("CARGO_PKG_VERSION"), source: &FINGERPRINT });

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Version {
    pub version: &'static str,
    /// A hash of the source code, which tells apart builds of one version.
    pub source: &'static str,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub policy: String,
    /// Only for a policy in Python: a hash of its source code, and the versions of its libraries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    pub budget: String,
    pub overflow: Option<Overflow>,
    pub strategy: Option<Strategy>,
    pub score: Filter,
    pub seed: u64,
}

impl Settings {
    pub(super) fn new(
        policy: &Policy,
        allowance: &Allowance,
        strategy: Option<Strategy>,
        score: Filter,
        seed: u64,
    ) -> Self {
        Self {
            policy: policy.to_string(),
            code: policy.code().map(str::to_owned),
            budget: allowance.budget.to_string(),
            overflow: allowance.overflow(),
            strategy,
            score,
            seed,
        }
    }

    /// `history` is a [`fingerprint`](crate::study::compare::fingerprint).
    pub fn key(&self, history: &str) -> String {
        digest(&(*VERSION, history, self))
    }
}

impl Design {
    /// Each cell that it has on a history.
    pub fn grid(&self, history: &History) -> Vec<Settings> {
        let strategies = Strategy::that_apply(&self.strategies, history);
        let mut grid = Vec::new();
        for &filter in &self.filters {
            for allowance in &self.allowances {
                for &strategy in &strategies {
                    let with =
                        |policy| Settings::new(policy, allowance, strategy, filter, self.seed);
                    grid.extend(self.policies.iter().map(with));
                }
            }
        }
        grid
    }
}
