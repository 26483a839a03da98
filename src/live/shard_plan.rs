//! The shard plan: the test durations by which a build's shards are balanced.
//!
//! They are read from the store once and given to every shard. Two stores, or one store at two
//! times, would balance the shards differently.

use std::collections::BTreeSet;
use std::path::Path;

use failfirst_engine::history::Test;
use failfirst_engine::prioritize::{NextBuild, NextJob};
use failfirst_engine::progress::Progress;
use failfirst_engine::score::TestBudget;
use serde::{Deserialize, Serialize};

use super::PolicyTrainer;
use crate::assemble::LiveIndex;
use crate::common::config::Config;
use crate::common::files::{FileError, write_json};
use crate::error::Error;
use crate::store::Store;

/// The expected duration of each of the project's current tests, which `failfirst plan` writes so
/// that shards can divide the tests evenly. One plan serves any runner, job configuration and
/// number of shards.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ShardPlan {
    /// One list of current tests for each variant (job configuration), without the tests that an
    /// earlier list has. Each list is divided among the shards separately, so the shards are
    /// balanced whichever lists a job runs.
    pub suites: Vec<Vec<PlannedTest>>,
}

/// One test in a shard plan, with its expected duration.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PlannedTest {
    pub name: String,
    pub suite: Option<String>,
    pub case: Option<String>,
    pub expected_seconds: f64,
}

impl ShardPlan {
    /// Builds the plan from the store in `folder`, with the default policy's estimates of duration.
    pub fn of_store(
        folder: &Path,
        config: &Config,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let store = Store::open(folder)?;
        let index = LiveIndex::open(&store, config, None, progress)?;
        let orderer = PolicyTrainer::train_default(&index, progress)?;
        let mut planned = BTreeSet::new();
        let mut suites = Vec::new();
        for variant in orderer.names().variants() {
            let tests = orderer.current_tests(variant).into_iter().flat_map(|own| own.tests());
            let groups: &Vec<_> =
                &tests.filter(|&&test| planned.insert(test)).map(|&test| vec![test]).collect();
            let budget = &TestBudget::default();
            let job = NextJob { variant, build: NextBuild::default(), budget, groups };
            let mut ranked = orderer.order(&job);
            ranked.sort_by_key(|step| step.group);
            let tests = ranked.into_iter().map(|step| {
                let Test { name, suite, case, .. } =
                    orderer.names().test(groups[step.group][0]).as_printed();
                PlannedTest { name, suite, case, expected_seconds: step.expected_seconds }
            });
            suites.push(tests.collect::<Vec<_>>());
        }
        suites.retain(|tests| !tests.is_empty());
        Ok(Self { suites })
    }

    /// Writes the plan to a JSON file, atomically.
    pub fn write(&self, path: &Path) -> Result<(), FileError> {
        write_json(path, self)
    }

    pub fn test_count(&self) -> usize {
        self.suites.iter().map(Vec::len).sum()
    }
}

impl PlannedTest {
    pub(super) fn test(&self) -> Test {
        let Self { name, suite, case, .. } = self;
        Test { name: name.clone(), suite: suite.clone(), case: case.clone(), module: None }
    }
}
