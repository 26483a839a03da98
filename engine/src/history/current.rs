//! The tests that a variant's next build is expected to hold.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::test_name::split_arguments;
use super::{Build, Job, JobStatus, Names, Renumber, Renumbering, Test, TestId, Unit};

/// A test that a budget had room for so many times in a row, and that never came, is likely gone.
/// Fewer could be a few runs that stopped at their first failure.
const MISSES_IF_GONE: u8 = 3;
/// In a project that never passes, a test is gone once this many jobs in a row have lacked it.
const ABSENCES_IF_GONE: u8 = 10;

/// All the tests that ran, or that a budget left out, since the variant's last complete, passing
/// job began. Maven stops at the first failing module, so one job's list is not enough. Failing jobs
/// drop only the names that they show to be gone.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CurrentTests {
    tests: Vec<TestId>,
    /// How many failing jobs in a row should have had a test, and lacked it.
    absences: HashMap<TestId, u8>,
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
    pub fn add(&mut self, job: &Job, build: &Build, names: &Names) {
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
        self.absences.retain(|test, _| is_missing(test));
        if passed && !job.has_failures() && !accounted.is_empty() {
            self.tests.clear();
            self.absences.clear();
        } else if job.status != Some(JobStatus::Incomplete) && self.tests.iter().any(is_missing) {
            self.drop_replaced(&accounted, names);
            // A job that ends with a failure may have stopped at it.
            if job.candidates().last().is_some_and(|last| last.faults() == 0) {
                self.drop_long_absent(&accounted, names);
            }
        }
        self.tests = sorted([&accounted[..], &self.tests].concat());

        for result in job.candidates() {
            if result.faults() > 0 || self.failures.contains_key(&result.test) {
                self.failures.insert(result.test, result.faults());
            }
        }
        self.update_owed(job, (build.branch.clone(), build.pull_request));
    }

    /// Drops the tests of each family for which the job has at least as many new names as it lacks old
    /// ones. That is what a time or a random value in a name looks like.
    fn drop_replaced(&mut self, in_job: &[TestId], names: &Names) {
        let mut surplus: HashMap<String, isize> = HashMap::default();
        for &new in in_job.iter().filter(|test| self.tests.binary_search(test).is_err()) {
            *surplus.entry(family(names.test(new))).or_default() += 1;
        }
        if surplus.is_empty() {
            return;
        }
        let is_missing = |test: &TestId| in_job.binary_search(test).is_err();
        for &missing in self.tests.iter().filter(|test| is_missing(test)) {
            *surplus.entry(family(names.test(missing))).or_default() -= 1;
        }
        self.tests.retain(|test| !is_missing(test) || surplus[&family(names.test(*test))] < 0);
    }

    /// A job should have had a test if it has most of the others, and reached the test's module.
    fn drop_long_absent(&mut self, in_job: &[TestId], names: &Names) {
        if 2 * in_job.len() <= self.tests.len() {
            return;
        }
        let module = |test: &TestId| Unit::of(names.test(*test)).module();
        let reached: HashSet<_> = in_job.iter().map(module).collect();
        self.tests.retain(|test| {
            if in_job.binary_search(test).is_ok() || !reached.contains(&module(test)) {
                return true;
            }
            let absences = self.absences.entry(*test).or_default();
            *absences += 1;
            *absences < ABSENCES_IF_GONE
        });
        self.absences.retain(|_, absences| *absences < ABSENCES_IF_GONE);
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
        let lists = self.owed.values_mut().chain([&mut self.tests]);
        lists.for_each(|tests| tests.renumber(ids));
        self.failures.renumber(ids);
        self.misses.renumber(ids);
        self.absences.renumber(ids);
    }
}

/// What a test's names have in common if they differ in each run: the words before its arguments that
/// have no digit.
fn family(test: &Test) -> String {
    let words = split_arguments(&test.name).0.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect()
}

fn sorted(mut tests: Vec<TestId>) -> Vec<TestId> {
    // This sort is linear on a few sorted runs.
    tests.sort();
    tests.dedup();
    tests
}
