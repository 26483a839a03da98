//! Filters on which failures are scored. They never change what a policy learns.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::history::TestId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Filter {
    #[default]
    #[serde(rename = "all")]
    All,
    /// Only failures of tests that passed on their previous run, or are new.
    #[serde(rename = "first-failures")]
    FirstFailures,
    /// Leaves out a build whose failing tests all failed in the previous build.
    #[serde(rename = "guilty")]
    Guilty,
    /// Leaves out a build whose failing tests are exactly those of the previous build.
    #[serde(rename = "guilty:equal")]
    GuiltyUnlessEqual,
    /// Leaves out a failing build that follows a failing build.
    #[serde(rename = "guilty:previous-red")]
    GuiltyUnlessPreviousRed,
}

impl Filter {
    pub const NAMED: &[(&str, Self)] = &[
        ("all", Self::All),
        ("first-failures", Self::FirstFailures),
        ("guilty", Self::Guilty),
        ("guilty:equal", Self::GuiltyUnlessEqual),
        ("guilty:previous-red", Self::GuiltyUnlessPreviousRed),
    ];

    pub fn as_str(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// A filter as it moves through one variant's builds.
pub struct Filtering {
    filter: Filter,
    failed_in_previous_build: BTreeSet<TestId>,
    failed_on_last_run: BTreeSet<TestId>,
}

impl Filtering {
    pub fn new(filter: Filter) -> Self {
        Self {
            filter,
            failed_in_previous_build: BTreeSet::new(),
            failed_on_last_run: BTreeSet::new(),
        }
    }

    /// Takes the next build's tests (sorted) and failing tests. Gives those whose failures are
    /// scored, or none if the build is left out.
    pub fn next(
        &mut self,
        tests: &[TestId],
        failing: BTreeSet<TestId>,
    ) -> Option<BTreeSet<TestId>> {
        let previous = std::mem::replace(&mut self.failed_in_previous_build, failing.clone());
        let innocent = match self.filter {
            Filter::All => false,
            Filter::FirstFailures => {
                let first = &failing - &self.failed_on_last_run;
                self.failed_on_last_run.retain(|test| tests.binary_search(test).is_err());
                self.failed_on_last_run.extend(failing);
                return Some(first);
            }
            Filter::Guilty => failing.is_subset(&previous),
            Filter::GuiltyUnlessEqual => failing == previous,
            Filter::GuiltyUnlessPreviousRed => !previous.is_empty(),
        };
        (failing.is_empty() || !innocent).then_some(failing)
    }
}
