//! The two reward functions of the COLEMAN test prioritization method, which tell a bandit policy
//! how well it ranked each test.

use serde::{Deserialize, Serialize};

use super::Outcomes;
use crate::history::TestId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Reward {
    /// A reward of 1 for a failing test, and 0 for any other.
    RnFail,
    /// A reward of 1 for a failing test. A passing test gets the share of the failing tests that
    /// ran which were ranked before it.
    TimeRank,
}

impl Reward {
    pub(super) const NAMED: [(&str, Self); 2] =
        [("rnfail", Self::RnFail), ("timerank", Self::TimeRank)];

    /// Returns each test's reward, in the policy's order. A test that did not run gets 0.
    pub(super) fn of(self, outcomes: &Outcomes<'_>) -> impl Iterator<Item = (TestId, f64)> {
        let found = (self == Self::TimeRank).then(|| outcomes.failures().len().max(1) as f64);
        let mut before = 0.0;
        outcomes.in_order().map(move |outcome| {
            let reward = match found {
                _ if outcome.failed() => 1.0,
                Some(found) if outcome.ran.is_some() => before / found,
                _ => 0.0,
            };
            before += f64::from(outcome.failed());
            (outcome.test, reward)
        })
    }

    /// Returns the tests whose reward for this build is above 0, with their rewards, in no
    /// particular order. Most builds have few or none.
    pub(super) fn positive(self, outcomes: &Outcomes<'_>) -> Vec<(TestId, f64)> {
        let failures = outcomes.failures();
        if self == Self::RnFail || failures.is_empty() {
            return failures.into_iter().map(|test| (test, 1.0)).collect();
        }
        self.of(outcomes).filter(|&(_, reward)| reward > 0.0).collect()
    }
}
