//! `recent`: the test that failed most recently goes first, and tests that never failed go last.
//! Ties go to the shorter last duration.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::history::{Renumber, Renumbering};
use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::sort_keys::sort_key;
use crate::prioritize::{Candidates, Outcomes, PerTest, PolicyState, Prioritizer};

pub(super) const RECENT: PolicyEntry = PolicyEntry {
    name: "recent",
    about: "latest failure first, then shortest",
    configure: |_| Ok(Factory::learner(Recent::default())),
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Recent {
    /// The number of the build in which each test last failed, from 1. It is 0 if the test never
    /// failed.
    last_failure: PerTest<u64>,
    /// Each test's last duration. An unknown one counts as 0, so a new test goes first among the
    /// tests that have never failed.
    last_seconds: PerTest<f64>,
    builds: u64,
}

impl Prioritizer for Recent {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        candidates.sorted_by(|_, test| {
            (Reverse(self.last_failure.get(test)), sort_key(self.last_seconds.get(test)))
        })
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        self.builds += 1;
        for outcome in outcomes.in_order() {
            if outcome.failed() {
                *self.last_failure.get_mut(outcome.test) = self.builds;
            }
            if let Some(seconds) = outcome.ran.and_then(|ran| ran.seconds) {
                *self.last_seconds.get_mut(outcome.test) = seconds;
            }
        }
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(self)
    }
}

impl Renumber for Recent {
    fn renumber(&mut self, ids: &Renumbering) {
        self.last_failure.renumber(ids);
        self.last_seconds.renumber(ids);
    }
}
