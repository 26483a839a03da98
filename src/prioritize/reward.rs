//! COLEMAN's rewards.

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

    /// Each test's reward, in the order given. A test that did not run gets 0.
    pub(super) fn of(self, outcomes: &Outcomes<'_>) -> impl Iterator<Item = (TestId, f64)> {
        let count = || outcomes.in_order().filter(|outcome| outcome.failed()).count().max(1) as f64;
        let found = (self == Self::TimeRank).then(count);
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
}
