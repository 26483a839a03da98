//! A CI cycle: the tests of one job, or of the union of a build's jobs, with their real results.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::runner_order_constraints::JobUnits;
use super::{Branch, PerTest, VariantUnion};
use crate::history::{Build, BuildId, History, Job, JobStatus, TestId, TestList, TestResult};
use crate::score::{Execution, FilterState};
use crate::stats::median;

/// The tests and real results of one build, either for one variant (CI configuration) or merged
/// over all variants. A replay orders and scores one of these at a time.
pub struct Cycle<'h> {
    /// The build that these tests ran in.
    pub build: BuildId,
    /// The earliest known time of the build.
    pub started_at: Option<Timestamp>,
    /// The build's branch or pull request.
    pub branch: Option<Branch>,
    /// The tests to order, sorted by name.
    pub tests: Arc<[TestId]>,
    results: Results<'h>,
    /// The tests that the job did not run in CI, because its budget or `select` left them out.
    pub(super) deferred: Vec<TestId>,
    /// Whether the build counts toward a replay's scores. It does not if it is a warm-up build, if
    /// the filter on repeated failures leaves it out, or if its list of tests is not complete.
    pub scored: bool,
    /// How the list of tests is known.
    pub(super) test_list: TestList,
    /// The tests that fail, sorted.
    pub(super) failing: Vec<TestId>,
    /// The indexes in `tests` of the failing tests that count toward a replay's scores, sorted.
    scored_failures: Vec<usize>,
    /// The tests grouped as their runner can reorder them, such as by file or class. The groups are
    /// computed on first use, and shared by consecutive jobs that ran the same tests in the same
    /// order.
    units: Arc<OnceLock<Option<JobUnits>>>,
}

/// The results of a build's tests: either borrowed from one job, or merged over the build's jobs.
enum Results<'h> {
    /// A view of the job's own results. A copy would more than double a history's memory.
    Job {
        results: &'h [TestResult],
        rows: Arc<[Row]>,
        may_be_partial: bool,
        /// Each test's duration, estimated where it was not measured. Empty if every duration was
        /// measured.
        estimates: Vec<f64>,
    },
    Union(Vec<ActualResult>),
}

/// A job's tests sorted by name, and where each one's result is.
type Sorted = (Arc<[TestId]>, Arc<[Row]>);

#[derive(Clone, Copy)]
struct Row {
    /// The index of the test's result among the job's results.
    index: u32,
    /// The test's position in the order in which CI ran the job, not counting skipped tests.
    position: u32,
}

/// A test's real result in a replayed build, with its duration estimated if none was measured.
#[derive(Clone, Copy)]
pub struct ActualResult {
    /// The number of the test's cases that failed: 0 if it passed, and at least 1 if it failed.
    pub faults: u32,
    /// The test's measured duration, or else an estimate.
    pub seconds: f64,
    pub(super) position: u32,
    pub(super) extent: CaseCount,
    measured: bool,
    scored: bool,
}

/// How many of a suite's cases a result covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CaseCount {
    /// The number of cases that ran.
    pub cases: u32,
    /// Whether the job may have run only some of the suite's cases, because it was interrupted or
    /// was meant to run only some tests.
    may_be_partial: bool,
}

impl CaseCount {
    /// Whether this may be only part of a suite that had `cases` cases before. Such a result says
    /// little about the rest of the suite.
    pub fn is_partial(self, cases: u32) -> bool {
        self.may_be_partial && self.cases < cases
    }
}

impl ActualResult {
    /// Returns the duration, unless it is only an estimate.
    pub fn measured_seconds(&self) -> Option<f64> {
        self.measured.then_some(self.seconds)
    }

    /// Returns the number of failed cases, or 0 if this failure does not count toward a replay's
    /// scores, for example because repeated failures are filtered out.
    pub fn scored_faults(&self) -> u32 {
        if self.scored { self.faults } else { 0 }
    }

    /// Converts the result into an [`Execution`], from which an order's metrics are computed. `ran`
    /// is whether the test fitted the budget.
    pub fn execution(&self, ran: bool) -> Execution {
        Execution { faults: self.scored_faults(), seconds: self.seconds, ran }
    }

    /// Merges in the same test's result from another variant of the build. The duration and counts
    /// are those of the longer run, where a measured run counts as longer than any estimate. The
    /// position is the earlier one, and a failure is scored if either's is.
    fn merge_details(&mut self, other: Self) {
        if (other.measured, other.seconds) > (self.measured, self.seconds) {
            *self = Self { position: self.position, scored: self.scored, ..other };
        }
        self.position = self.position.min(other.position);
        self.scored |= other.scored;
    }
}

impl<'h> Cycle<'h> {
    /// Returns the result of the test at this index.
    #[inline(always)]
    pub fn result(&self, index: usize) -> ActualResult {
        let (results, rows, may_be_partial, estimates) = match &self.results {
            Results::Job { results, rows, may_be_partial, estimates } => {
                (results, rows, *may_be_partial, estimates)
            }
            Results::Union(results) => return results[index],
        };
        let Row { index: row, position } = rows[index];
        let result = &results[row as usize];
        let faults = result.faults();
        let measured = result.seconds();
        ActualResult {
            faults,
            seconds: measured.or(estimates.get(index).copied()).unwrap_or(0.0),
            position,
            extent: CaseCount { cases: result.count().unwrap_or(1) as u32, may_be_partial },
            measured: measured.is_some(),
            scored: faults > 0 && self.scored_failures.binary_search(&index).is_ok(),
        }
    }

    /// Returns the results, in the order of [`Self::tests`].
    pub fn results(&self) -> impl Iterator<Item = ActualResult> + Clone {
        (0..self.tests.len()).map(|index| self.result(index))
    }

    /// Whether the job ran only some of its tests in CI, because a budget or test selection left
    /// others out.
    pub fn is_subset(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// Whether the build has a failure that counts toward a replay's scores.
    pub fn has_scored_faults(&self) -> bool {
        !self.scored_failures.is_empty()
    }

    /// Returns the number of tests whose duration had to be estimated.
    pub fn estimated_durations(&self) -> usize {
        match &self.results {
            Results::Job { estimates, .. } if estimates.is_empty() => 0,
            _ => self.results().filter(|actual| !actual.measured).count(),
        }
    }

    /// Groups the tests as their runner can reorder them, such as by file or class. Returns `None`
    /// if the runner can follow any order.
    pub(super) fn units(&self, history: &History) -> Option<&JobUnits> {
        let position = |index| self.result(index).position;
        self.units.get_or_init(|| JobUnits::of(&self.tests, position, history)).as_ref()
    }

    /// Prepares a job's tests and results for replay, or returns `None` if it ran no test. `last`
    /// is the same variant's previous job, whose sorted tests are reused if they are the same.
    pub(super) fn of(
        job: &'h Job,
        build: &Build,
        started_at: Option<Timestamp>,
        last: Option<&Self>,
        filter: &mut FilterState,
    ) -> Option<Self> {
        let same_rows = last.and_then(|last| last.rows_for(job));
        let units = last.filter(|_| same_rows.is_some()).map(|last| Arc::clone(&last.units));
        let (tests, rows) = same_rows.unwrap_or_else(|| sorted(job));
        if tests.is_empty() {
            return None;
        }
        let failing = job.results.iter().filter(|result| result.faults() > 0);
        let failing: BTreeSet<_> = failing.map(|result| result.test).collect();
        let scored = filter.apply(&tests, failing.clone()).filter(|_| job.test_list.is_scored());
        let failures = scored.iter().flatten().filter_map(|test| tests.binary_search(test).ok());
        let deferred = job.deferred.iter().filter(|test| tests.binary_search(test).is_err());
        let may_be_partial = job.status == Some(JobStatus::Incomplete);
        let results = &job.results;
        Some(Self {
            build: job.build,
            started_at,
            branch: Branch::of(build.branch.as_deref(), build.pull_request),
            results: Results::Job { results, rows, may_be_partial, estimates: vec![] },
            deferred: deferred.copied().collect(),
            scored: scored.is_some(),
            test_list: job.test_list,
            failing: failing.into_iter().collect(),
            scored_failures: failures.collect(),
            units: units.unwrap_or_default(),
            tests,
        })
    }

    /// Returns this job's sorted tests and their result indexes for `job` to reuse, if it ran the
    /// same tests in the same order, as most do.
    fn rows_for(&self, job: &Job) -> Option<Sorted> {
        let Results::Job { results, rows, .. } = &self.results else { return None };
        let identity = |result: &TestResult| (result.test, result.is_candidate());
        let is_same = results.iter().map(identity).eq(job.results.iter().map(identity));
        is_same.then(|| (Arc::clone(&self.tests), Arc::clone(rows)))
    }

    /// Merges the tests and results of one build's jobs, one for each variant, so that each test
    /// has a single result.
    pub(super) fn union(cycles: &[&Self], union: &mut VariantUnion) -> Self {
        let all = cycles.iter().flat_map(|cycle| cycle.test_results().zip(cycle.results()));
        let mut merged = union.merge(all, ActualResult::merge_details);
        merged.sort_by_key(|(result, _)| result.test);
        let failing = merged.iter().filter(|(result, _)| result.faults() > 0);
        let simulated = merged.iter().map(|&(result, details)| ActualResult {
            faults: result.faults(),
            seconds: result.seconds().unwrap_or(details.seconds),
            ..details
        });
        Self {
            tests: merged.iter().map(|(result, _)| result.test).collect(),
            results: Results::Union(simulated.collect()),
            failing: failing.map(|(result, _)| result.test).collect(),
            deferred: Vec::new(),
            scored: true,
            test_list: cycles.iter().map(|cycle| cycle.test_list).min().unwrap_or_default(),
            scored_failures: (0..merged.len()).filter(|&index| merged[index].1.scored).collect(),
            units: Arc::default(),
            ..*cycles[0]
        }
    }

    /// Returns the history's result for each of this job's tests, sorted by name, or nothing if
    /// several jobs were merged. Each count of failed cases is replaced by [`TestResult::faults`],
    /// since a test that passed on a retry may still list failed cases.
    fn test_results(&self) -> impl Iterator<Item = TestResult> {
        let (results, rows): (&[TestResult], &[Row]) = match &self.results {
            Results::Job { results, rows, .. } => (results, rows),
            Results::Union(_) => (&[], &[]),
        };
        let results = rows.iter().map(|row| results[row.index as usize]);
        results.map(|result| result.with_counts(result.count(), Some(result.faults().into())))
    }

    /// Estimates each unknown duration: from the test's last measured run, else from the build's
    /// median, else from the history's median.
    pub(super) fn estimate_unknown_durations(
        &mut self,
        past: &mut PerTest<Option<f64>>,
        typical_seconds: impl Fn() -> f64,
    ) {
        let mut is_measured = true;
        for (&test, actual) in self.tests.iter().zip(self.results()) {
            let last = past.get_mut(test);
            *last = actual.measured_seconds().or(*last);
            is_measured &= actual.measured;
        }
        if let (false, Results::Job { estimates, .. }) = (is_measured, &mut self.results) {
            let known = self.tests.iter().map(|&test| past.get(test));
            let fallback = median(known.clone().flatten()).unwrap_or_else(typical_seconds);
            *estimates = known.map(|seconds| seconds.unwrap_or(fallback)).collect();
        }
    }

    pub(super) fn exclude_from_scoring(&mut self) {
        self.scored = false;
        self.scored_failures.clear();
    }
}

fn sorted(job: &Job) -> Sorted {
    let candidates = job.results.iter().zip(0..).filter(|(result, _)| result.is_candidate());
    let row = |((result, index), position): ((&TestResult, u32), u32)| {
        (result.test, Row { index, position })
    };
    let mut rows: Vec<_> = candidates.zip(0..).map(row).collect();
    rows.sort_unstable_by_key(|&(test, _)| test);
    (rows.iter().map(|&(test, _)| test).collect(), rows.iter().map(|&(_, row)| row).collect())
}
