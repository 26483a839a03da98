//! Tracks how often each test has failed and whether it is still failing, for test selection.

use serde::{Deserialize, Serialize};

use super::{ActualResult, PerTest};
use crate::history::{Renumber, Renumbering, TestId};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Failures(PerTest<PastFailures>);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct PastFailures {
    /// The number of builds in which the test ran and failed.
    pub(super) count: u32,
    pub(super) in_last_run: bool,
}

impl Failures {
    pub(super) fn of(&self, test: TestId) -> PastFailures {
        self.0.get(test)
    }

    pub(super) fn record(&mut self, ran: impl Iterator<Item = (TestId, ActualResult)>) {
        for (test, actual) in ran {
            let past = self.0.get_mut(test);
            past.in_last_run = actual.faults > 0;
            past.count += u32::from(past.in_last_run);
        }
    }
}

impl Renumber for Failures {
    fn renumber(&mut self, ids: &Renumbering) {
        self.0.renumber(ids);
    }
}
