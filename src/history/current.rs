//! The tests that a variant's next build is expected to hold.

use serde::{Deserialize, Serialize};

use super::{Job, JobStatus, Renumber, Renumbering, TestId};

/// All the tests that ran, or that a budget left out, since the variant's last complete, passing
/// job began. Maven stops at the first failing module, so one job's list is not enough.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CurrentTests {
    tests: Vec<TestId>,
    skipped: Vec<TestId>,
}

impl CurrentTests {
    /// Sorted.
    pub fn tests(&self) -> &[TestId] {
        &self.tests
    }

    /// Whether the runner passed over this test, the last time that it met it.
    pub fn is_skipped(&self, test: TestId) -> bool {
        self.skipped.binary_search(&test).is_ok()
    }

    /// Takes in the variant's next job.
    pub fn add(&mut self, job: &Job) {
        let ran = sorted(job.candidates().map(|result| result.test).collect());
        // Only a job that ran to its end and passed is sure to have reached every test.
        let passed = job.status.is_none_or(|status| status == JobStatus::Passed);
        if passed && !job.has_failures() && !ran.is_empty() {
            self.tests.clear();
        }
        let skipped = job.results.iter().filter(|result| !result.is_candidate());
        self.skipped.retain(|test| ran.binary_search(test).is_err());
        self.skipped =
            sorted(skipped.map(|result| result.test).chain(self.skipped.drain(..)).collect());
        self.tests = sorted([&ran[..], &job.deferred, &self.tests].concat());
    }
}

impl Renumber for CurrentTests {
    fn renumber(&mut self, ids: &Renumbering) {
        self.tests.iter_mut().chain(&mut self.skipped).for_each(|test| *test = ids.test(*test));
    }
}

fn sorted(mut tests: Vec<TestId>) -> Vec<TestId> {
    // This sort is linear on a few sorted runs.
    tests.sort();
    tests.dedup();
    tests
}
