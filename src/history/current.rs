//! The tests that a variant's next build is expected to hold.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Job, JobStatus, Renumber, Renumbering, TestId};

/// A test that a budget had room for so many times in a row, and that never came, is likely gone.
/// Fewer could be a few runs that stopped at their first failure.
const MISSES_IF_GONE: u8 = 3;

/// All the tests that ran, or that a budget left out, since the variant's last complete, passing
/// job began. Maven stops at the first failing module, so one job's list is not enough.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CurrentTests {
    tests: Vec<TestId>,
    /// The chances to run that a test has missed since it last did.
    misses: HashMap<TestId, u8>,
}

impl CurrentTests {
    /// Sorted.
    pub fn tests(&self) -> &[TestId] {
        &self.tests
    }

    /// Whether the runner is not expected to run this test: it skips it, or seems not to have it.
    pub fn is_idle(&self, test: TestId) -> bool {
        self.misses.get(&test) >= Some(&MISSES_IF_GONE)
    }

    /// Takes in the variant's next job.
    pub fn add(&mut self, job: &Job) {
        let ran = sorted(job.candidates().map(|result| result.test).collect());
        let accounted = sorted([&ran[..], &job.deferred].concat());
        let is_missing = |test: &TestId| accounted.binary_search(test).is_err();

        self.misses.retain(|test, _| ran.binary_search(test).is_err());
        for test in self.tests.iter().filter(|test| !job.deferred.is_empty() && is_missing(test)) {
            let misses = self.misses.entry(*test).or_default();
            *misses = misses.saturating_add(1);
        }
        // Jest also reports as skipped the cases that it was told to leave out.
        let skipped = job.results.iter().map(|result| result.test).filter(is_missing);
        self.misses.extend(skipped.map(|test| (test, MISSES_IF_GONE)));

        // Only a job that ran to its end and passed is sure to have reached every test.
        let passed = job.status.is_none_or(|status| status == JobStatus::Passed);
        if passed && !job.has_failures() && !accounted.is_empty() {
            self.tests.clear();
        }
        self.tests = sorted([&accounted[..], &self.tests].concat());
    }
}

impl Renumber for CurrentTests {
    fn renumber(&mut self, ids: &Renumbering) {
        self.tests.iter_mut().for_each(|test| *test = ids.test(*test));
        self.misses.renumber(ids);
    }
}

fn sorted(mut tests: Vec<TestId>) -> Vec<TestId> {
    // This sort is linear on a few sorted runs.
    tests.sort();
    tests.dedup();
    tests
}
