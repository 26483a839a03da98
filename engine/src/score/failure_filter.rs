//! Filters that choose which failures are scored. They never change what a policy learns from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::history::TestId;

/// Which failures are scored. Repeated failures are easy to predict, so leaving them out gives a
/// stricter score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    /// Scores every failure.
    #[default]
    All,
    /// Scores only the failures of tests that passed their previous run, or are new.
    FirstFailures,
    /// Leaves out a build whose failing tests all failed in the previous build.
    Guilty,
    /// Leaves out a build whose failing tests are exactly those of the previous build.
    #[serde(rename = "guilty:equal")]
    GuiltyUnlessEqual,
    /// Leaves out a failing build that follows a failing build.
    #[serde(rename = "guilty:previous-red")]
    GuiltyUnlessPreviousRed,
}

impl Filter {
    /// Every filter, with its name.
    pub const NAMED: &[(&str, Self)] = &[
        ("all", Self::All),
        ("first-failures", Self::FirstFailures),
        ("guilty", Self::Guilty),
        ("guilty:equal", Self::GuiltyUnlessEqual),
        ("guilty:previous-red", Self::GuiltyUnlessPreviousRed),
    ];

    /// Returns the filter's name, as it is serialized.
    pub fn as_str(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

type TestSet = BTreeSet<TestId>;

/// A filter on which failures are scored, with the earlier failures that it must remember as it
/// moves through one variant's builds.
#[derive(Default)]
pub(crate) struct FilterState {
    filter: Filter,
    failed_in_previous_build: TestSet,
    failed_on_last_run: TestSet,
}

impl FilterState {
    pub fn new(filter: Filter) -> Self {
        Self { filter, ..Self::default() }
    }

    /// Applies the filter to the next build, given its sorted tests and its failing tests. Returns
    /// the tests whose failures are scored, or `None` if the whole build is left out.
    pub fn apply(&mut self, tests: &[TestId], failing: TestSet) -> Option<TestSet> {
        let previous = std::mem::replace(&mut self.failed_in_previous_build, failing.clone());
        let is_repeat = match self.filter {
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
        (failing.is_empty() || !is_repeat).then_some(failing)
    }
}
