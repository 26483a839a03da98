//! COLEMAN's two reward functions, which tell a bandit how well it ranked each test.

use serde::{Deserialize, Serialize};

use super::Outcomes;
use crate::history::TestId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Reward {
    /// 1 for a failing test, else 0.
    RnFail,
    /// 1 for a failing test. For a passing one, the share of found failures ranked before it.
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

    /// Returns only the rewards above 0, in no particular order. Most builds have few or none.
    pub(super) fn positive(self, outcomes: &Outcomes<'_>) -> Vec<(TestId, f64)> {
        let failures = outcomes.failures();
        if self == Self::RnFail || failures.is_empty() {
            return failures.into_iter().map(|test| (test, 1.0)).collect();
        }
        self.of(outcomes).filter(|&(_, reward)| reward > 0.0).collect()
    }
}
