//! Tracks which tests the next build of a variant (a CI configuration) is expected to have.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::test_name::split_arguments;
use super::{Build, Job, JobStatus, Names, Renumber, Renumbering, Test, TestId, TestList, Unit};

/// How many times in a row a test must fit the budget and yet not run before it is taken to have
/// been removed. Fewer misses could be runs that stopped at their first failure.
const MISSES_IF_GONE: u8 = 3;
/// How many failing jobs in a row must lack a test before it counts as removed. This is for
/// projects that never have a passing job, which would show the full list of tests.
const ABSENCES_IF_GONE: u8 = 10;

/// The tests that one variant's next build is expected to have.
///
/// These are all the tests that ran, or that a budget left out, from the variant's last complete,
/// passing job onward. The last job's list is not enough, since a runner such as Maven stops at the
/// first failing module. A failing job drops only the tests that it shows to be removed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CurrentTests {
    tests: Vec<TestId>,
    /// Whether any job has listed all of its tests.
    has_whole_list: bool,
    /// For each test, how many failing jobs in a row lacked it, although they had most of the other
    /// tests and reached its module.
    absences: HashMap<TestId, u8>,
    /// For each test, how many jobs since its last run had room for it in their budget and did not
    /// run it. A test that the runner skips goes straight to the limit, `MISSES_IF_GONE`.
    misses: HashMap<TestId, u8>,
    /// For each test that has ever failed in this variant, the number of failures in its last run.
    failures: HashMap<TestId, u32>,
    /// For each branch, the tests that a job was meant to run but stopped before reaching. Only a
    /// run on that branch clears them, since other branches lack the change that they were picked
    /// for.
    unreached: HashMap<String, Vec<TestId>>,
}

/// Returns a map key that identifies a build's branch and pull request. It is text, since JSON has
/// no other kind of key.
fn branch_key(branch: Option<&str>, pull_request: Option<u64>) -> String {
    format!("{branch:?} {pull_request:?}")
}

impl CurrentTests {
    /// Returns the tests that the variant's next build is expected to have, sorted by id.
    pub fn tests(&self) -> &[TestId] {
        &self.tests
    }

    /// Returns whether tests are missing, because no job has listed all of its tests.
    pub fn is_partial(&self) -> bool {
        !self.has_whole_list
    }

    /// Returns whether the runner is not expected to run this test, because it skips the test or no
    /// longer seems to have it.
    pub fn is_idle(&self, test: TestId) -> bool {
        self.misses.get(&test) >= Some(&MISSES_IF_GONE)
    }

    /// Returns the tests that the runner is not expected to run, in no particular order.
    pub fn idle(&self) -> impl Iterator<Item = TestId> {
        self.misses.keys().copied().filter(|&test| self.is_idle(test))
    }

    /// Returns how many of a test's cases failed in its last run, or `None` if it has never failed.
    pub fn last_failures(&self, test: TestId) -> Option<u32> {
        self.failures.get(&test).copied()
    }

    /// Returns the tests that a branch's earlier jobs stopped before reaching, and that have not
    /// run on that branch since. They are sorted by id.
    pub fn unreached(&self, branch: Option<&str>, pull_request: Option<u64>) -> &[TestId] {
        self.unreached.get(&branch_key(branch, pull_request)).map_or(&[], Vec::as_slice)
    }

    /// Updates the expected tests from the variant's next job, which belongs to `build`.
    pub fn add(&mut self, job: &Job, build: &Build, names: &Names) {
        let ran = sorted(job.candidates().map(|result| result.test).collect());
        let accounted = sorted([&ran[..], &job.deferred].concat());
        let is_missing = |test: &TestId| accounted.binary_search(test).is_err();

        self.misses.retain(|test, _| ran.binary_search(test).is_err());
        let is_whole = job.test_list != TestList::Partial;
        let had_budget = is_whole && !job.deferred.is_empty();
        for test in self.tests.iter().filter(|test| had_budget && is_missing(test)) {
            let misses = self.misses.entry(*test).or_default();
            *misses = misses.saturating_add(1);
        }
        // Jest also reports as skipped the cases that it was told to leave out.
        let skipped = job.results.iter().map(|result| result.test).filter(is_missing);
        self.misses.extend(skipped.map(|test| (test, MISSES_IF_GONE)));

        // Only a job that ran to its end and passed is sure to have reached every test.
        let passed = job.status.is_none_or(|status| status == JobStatus::Passed);
        self.absences.retain(|test, _| is_missing(test));
        self.has_whole_list |= is_whole;
        let may_drop = is_whole && job.status != Some(JobStatus::Incomplete);
        if is_whole && passed && !job.has_failures() && !accounted.is_empty() {
            self.tests.clear();
            self.absences.clear();
        } else if may_drop && self.tests.iter().any(is_missing) {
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
        self.update_unreached(job, branch_key(build.branch.as_deref(), build.pull_request));
    }

    /// Stops expecting tests that the job seems to have under new names, as happens when a name
    /// contains a time or a random value. Missing tests are dropped if the job has at least as many
    /// new tests with the same stable part of the name (see [`family`]).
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

    /// Stops expecting the tests that have been missing from too many jobs in a row. A job counts
    /// against a test only if it has most of the other tests, and reached the test's module.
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

    /// Updates a branch's list of the tests that its jobs stopped before reaching. A test that this
    /// job was told to leave out is not added, but stays if it was already listed.
    fn update_unreached(&mut self, job: &Job, branch: String) {
        let reported = sorted(job.results.iter().map(|result| result.test).collect());
        let deferred = sorted(job.deferred.clone());
        let before = self.unreached.remove(&branch).unwrap_or_default();
        let is_unreached = |test: &TestId| match deferred.binary_search(test) {
            Ok(_) => before.binary_search(test).is_ok(),
            Err(_) => reported.binary_search(test).is_err(),
        };
        let unreached: Vec<TestId> = self.tests.iter().copied().filter(is_unreached).collect();
        if !unreached.is_empty() {
            self.unreached.insert(branch, unreached);
        }
    }
}

impl Renumber for CurrentTests {
    fn renumber(&mut self, ids: &Renumbering) {
        let lists = self.unreached.values_mut().chain([&mut self.tests]);
        lists.for_each(|tests| tests.renumber(ids));
        self.failures.renumber(ids);
        self.misses.renumber(ids);
        self.absences.renumber(ids);
    }
}

/// Returns the part of a test's name that stays the same from run to run: the words before its
/// arguments that have no digit.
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
