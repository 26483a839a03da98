//! The tests that a variant's next build is expected to hold.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Build, Job, JobStatus, Renumber, Renumbering, TestId};

/// A test that a budget had room for so many times in a row, and that never came, is likely gone.
/// Fewer could be a few runs that stopped at their first failure.
const MISSES_IF_GONE: u8 = 3;

/// All the tests that ran, or that a budget left out, since the variant's last complete, passing
/// job began. Maven stops at the first failing module, so one job's list is not enough. A name that a
/// new one has replaced is dropped sooner.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CurrentTests {
    tests: Vec<TestId>,
    /// Those that the last job added.
    newest: Vec<TestId>,
    /// The chances to run that a test has missed since it last did.
    misses: HashMap<TestId, u8>,
    /// For each test that has ever failed here, the failures of its last run.
    failures: HashMap<TestId, u32>,
    /// For each branch, the tests that a job was meant to run and stopped short of. Only a run on
    /// that branch settles them, since another lacks the change that they were picked for.
    owed: HashMap<Branch, Vec<TestId>>,
}

/// A build's branch and pull request.
type Branch = (Option<String>, Option<u64>);

impl CurrentTests {
    /// Sorted.
    pub fn tests(&self) -> &[TestId] {
        &self.tests
    }

    /// Whether the runner is not expected to run this test: it skips it, or seems not to have it.
    pub fn is_idle(&self, test: TestId) -> bool {
        self.misses.get(&test) >= Some(&MISSES_IF_GONE)
    }

    /// The tests that the runner is not expected to run, in no order.
    pub fn idle(&self) -> impl Iterator<Item = TestId> {
        self.misses.keys().copied().filter(|&test| self.is_idle(test))
    }

    /// How many of a test's cases failed in its last run. None if it has never failed.
    pub fn last_failures(&self, test: TestId) -> Option<u32> {
        self.failures.get(&test).copied()
    }

    /// The tests that this branch's earlier jobs stopped short of, and that have not run since. Sorted.
    pub fn owed(&self, branch: Option<&str>, pull_request: Option<u64>) -> &[TestId] {
        self.owed.get(&(branch.map(str::to_owned), pull_request)).map_or(&[], Vec::as_slice)
    }

    /// Takes in the variant's next job.
    pub fn add(&mut self, job: &Job, build: &Build) {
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
        let is_new = |test: &&TestId| self.tests.binary_search(test).is_err();
        let new: Vec<TestId> = accounted.iter().filter(is_new).copied().collect();
        if passed && !job.has_failures() && !accounted.is_empty() {
            self.tests.clear();
        } else if job.status != Some(JobStatus::Incomplete) {
            self.drop_replaced(is_missing, new.len());
        }
        self.newest = new;
        self.tests = sorted([&accounted[..], &self.tests].concat());

        for result in job.candidates() {
            if result.faults() > 0 || self.failures.contains_key(&result.test) {
                self.failures.insert(result.test, result.faults());
            }
        }
        self.update_owed(job, (build.branch.clone(), build.pull_request));
    }

    /// A job that has as many new names as it lacks old ones has renamed them, and has not stopped short.
    /// If it lacks more, that may still hold for the newest, as when names differ in each run.
    fn drop_replaced(&mut self, is_missing: impl Fn(&TestId) -> bool, new_names: usize) {
        let missing = |tests: &[TestId]| tests.iter().copied().filter(&is_missing).collect();
        let candidates: [Vec<TestId>; 2] = [missing(&self.tests), missing(&self.newest)];
        if let Some(replaced) = candidates.iter().find(|tests| tests.len() <= new_names) {
            self.tests.retain(|test| replaced.binary_search(test).is_err());
        }
    }

    /// A test that the job was told to leave out becomes no debt, but one that was owed stays so.
    fn update_owed(&mut self, job: &Job, branch: Branch) {
        let reported = sorted(job.results.iter().map(|result| result.test).collect());
        let deferred = sorted(job.deferred.clone());
        let before = self.owed.remove(&branch).unwrap_or_default();
        let is_owed = |test: &TestId| match deferred.binary_search(test) {
            Ok(_) => before.binary_search(test).is_ok(),
            Err(_) => reported.binary_search(test).is_err(),
        };
        let owed: Vec<TestId> = self.tests.iter().copied().filter(is_owed).collect();
        if !owed.is_empty() {
            self.owed.insert(branch, owed);
        }
    }
}

impl Renumber for CurrentTests {
    fn renumber(&mut self, ids: &Renumbering) {
        let lists = self.owed.values_mut().chain([&mut self.tests, &mut self.newest]);
        lists.for_each(|tests| tests.renumber(ids));
        self.failures.renumber(ids);
        self.misses.renumber(ids);
    }
}

fn sorted(mut tests: Vec<TestId>) -> Vec<TestId> {
    // This sort is linear on a few sorted runs.
    tests.sort();
    tests.dedup();
    tests
}
