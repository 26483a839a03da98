//! One build as an agent plays it: its tests, and what happened to each.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::runner_order::JobUnits;
use super::{Branch, PerTest};
use crate::history::{Build, BuildId, History, Job, JobStatus, TestId, TestResult};
use crate::score::{Execution, Filtering};
use crate::stats::median;

/// One build of one variant, or of the union of all.
pub struct Cycle<'h> {
    pub build: BuildId,
    /// The earliest time that is known of the build.
    pub started_at: Option<Timestamp>,
    pub branch: Option<Branch>,
    /// The candidates, sorted.
    pub tests: Arc<[TestId]>,
    answers: Answers<'h>,
    /// The tests that the real job's budget left out.
    pub(super) deferred: Vec<TestId>,
    /// False if the scoring filter leaves the build out.
    pub scored: bool,
    /// The tests that fail, sorted.
    pub(super) failing: Vec<TestId>,
    /// The places of those whose failures pass the filter, sorted.
    scored_failures: Vec<usize>,
    /// Worked out on first use, and shared by consecutive jobs that ran the same tests in the same order.
    units: Arc<OnceLock<Option<JobUnits>>>,
}

/// For each of a cycle's tests.
enum Answers<'h> {
    /// A copy of the results would more than double the memory that a history takes.
    Job {
        results: &'h [TestResult],
        rows: Arc<[Row]>,
        is_in_doubt: bool,
        /// Empty if every duration was measured.
        estimates: Vec<f64>,
    },
    Union(Vec<Answer>),
}

/// A job's candidates, and the row of each.
type Sorted = (Arc<[TestId]>, Arc<[Row]>);

#[derive(Clone, Copy)]
struct Row {
    /// Among the job's results.
    place: u32,
    /// Among its candidates.
    position: u32,
}

#[derive(Clone, Copy)]
pub struct Answer {
    pub faults: u32,
    /// Measured, or else estimated.
    pub seconds: f64,
    pub(super) position: u32,
    pub(super) extent: Extent,
    measured: bool,
    scored: bool,
}

/// How much of a suite a result covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub cases: u32,
    /// Its job was interrupted, or was meant to run only some tests.
    is_in_doubt: bool,
}

impl Extent {
    /// Whether it may be only some of a suite that had so many cases, and so says little of the rest.
    pub fn is_part_of(self, cases: u32) -> bool {
        self.is_in_doubt && self.cases < cases
    }
}

impl Answer {
    pub fn measured_seconds(&self) -> Option<f64> {
        self.measured.then_some(self.seconds)
    }

    /// The faults that pass the scoring filter.
    pub fn scored_faults(&self) -> u32 {
        if self.scored { self.faults } else { 0 }
    }

    /// As it is scored.
    pub fn execution(&self, ran: bool) -> Execution {
        Execution { faults: self.scored_faults(), seconds: self.seconds, ran }
    }

    /// In a union a test has its greatest duration and faults. A measurement beats any estimate.
    fn absorb(&mut self, other: &Self) {
        if (other.measured, other.seconds) > (self.measured, self.seconds) {
            (self.measured, self.seconds, self.extent) =
                (other.measured, other.seconds, other.extent);
        }
        self.faults = self.faults.max(other.faults);
        self.position = self.position.min(other.position);
        self.scored |= other.scored;
    }
}

impl<'h> Cycle<'h> {
    /// What happened to the test at this place.
    #[inline(always)]
    pub fn answer(&self, place: usize) -> Answer {
        let (results, rows, is_in_doubt, estimates) = match &self.answers {
            Answers::Job { results, rows, is_in_doubt, estimates } => {
                (results, rows, *is_in_doubt, estimates)
            }
            Answers::Union(answers) => return answers[place],
        };
        let Row { place: row, position } = rows[place];
        let result = &results[row as usize];
        let faults = result.faults();
        let measured = result.seconds();
        Answer {
            faults,
            seconds: measured.or(estimates.get(place).copied()).unwrap_or(0.0),
            position,
            extent: Extent { cases: result.count().unwrap_or(1) as u32, is_in_doubt },
            measured: measured.is_some(),
            scored: faults > 0 && self.scored_failures.binary_search(&place).is_ok(),
        }
    }

    pub fn answers(&self) -> impl Iterator<Item = Answer> + Clone {
        (0..self.tests.len()).map(|place| self.answer(place))
    }

    /// Whether the real job's budget or selection left tests out.
    pub fn is_subset(&self) -> bool {
        !self.deferred.is_empty()
    }

    pub fn has_scored_faults(&self) -> bool {
        !self.scored_failures.is_empty()
    }

    /// How many of its durations are unknown.
    pub fn estimated(&self) -> usize {
        match &self.answers {
            Answers::Job { estimates, .. } if estimates.is_empty() => 0,
            _ => self.answers().filter(|answer| !answer.measured).count(),
        }
    }

    /// The job's tests in units. None if its runner can follow any order.
    pub(super) fn units(&self, history: &History) -> Option<&JobUnits> {
        self.units.get_or_init(|| JobUnits::of(self, history)).as_ref()
    }

    /// None if the job has no candidate. `last` is the variant's previous cycle.
    pub(super) fn of(
        job: &'h Job,
        (build, started_at): (&Build, Option<Timestamp>),
        last: Option<&Self>,
        filtering: &mut Filtering,
    ) -> Option<Self> {
        let same_rows = last.and_then(|last| last.rows_for(job));
        let units = last.filter(|_| same_rows.is_some()).map(|last| Arc::clone(&last.units));
        let (tests, rows) = same_rows.unwrap_or_else(|| sorted(job));
        if tests.is_empty() {
            return None;
        }
        let failing = job.results.iter().filter(|result| result.faults() > 0);
        let failing: BTreeSet<_> = failing.map(|result| result.test).collect();
        let scored = filtering.next(&tests, failing.clone());
        let failures = scored.iter().flatten().filter_map(|test| tests.binary_search(test).ok());
        let deferred = job.deferred.iter().filter(|test| tests.binary_search(test).is_err());
        let is_in_doubt = job.status == Some(JobStatus::Incomplete);
        Some(Self {
            build: job.build,
            started_at,
            branch: Branch::of(build.branch.as_deref(), build.pull_request),
            answers: Answers::Job { results: &job.results, rows, is_in_doubt, estimates: vec![] },
            deferred: deferred.copied().collect(),
            scored: scored.is_some(),
            failing: failing.into_iter().collect(),
            scored_failures: failures.collect(),
            units: units.unwrap_or_default(),
            tests,
        })
    }

    /// Most jobs run the tests of the one before, in the same order, and so need no sorting.
    fn rows_for(&self, job: &Job) -> Option<Sorted> {
        let Answers::Job { results, rows, .. } = &self.answers else { return None };
        let outline = |result: &TestResult| (result.test, result.is_candidate());
        let is_same = results.iter().map(outline).eq(job.results.iter().map(outline));
        is_same.then(|| (Arc::clone(&self.tests), Arc::clone(rows)))
    }

    /// `merged` is scratch space. It is left empty, as it was found.
    pub(super) fn union(cycles: &[&Self], merged: &mut PerTest<Option<Answer>>) -> Self {
        let mut tests = Vec::new();
        for cycle in cycles {
            for (&test, answer) in cycle.tests.iter().zip(cycle.answers()) {
                match merged.get_mut(test) {
                    Some(known) => known.absorb(&answer),
                    slot => {
                        *slot = Some(answer);
                        tests.push(test);
                    }
                }
            }
        }
        tests.sort();
        let answers: Vec<_> =
            tests.iter().filter_map(|&test| merged.get_mut(test).take()).collect();
        let Self { build, started_at, branch, .. } = *cycles[0];
        Self {
            build,
            started_at,
            branch,
            failing: tests
                .iter()
                .zip(&answers)
                .filter(|it| it.1.faults > 0)
                .map(|it| *it.0)
                .collect(),
            tests: tests.into(),
            deferred: Vec::new(),
            scored: true,
            scored_failures: (0..answers.len()).filter(|&place| answers[place].scored).collect(),
            answers: Answers::Union(answers),
            units: Arc::default(),
        }
    }

    /// From the test's last measured run, else from the build's median, else from the history's.
    pub(super) fn estimate_unknown_durations(
        &mut self,
        past: &mut PerTest<Option<f64>>,
        typical_seconds: impl Fn() -> f64,
    ) {
        let mut is_measured = true;
        for (&test, answer) in self.tests.iter().zip(self.answers()) {
            let last = past.get_mut(test);
            *last = answer.measured_seconds().or(*last);
            is_measured &= answer.measured;
        }
        if let (false, Answers::Job { estimates, .. }) = (is_measured, &mut self.answers) {
            let known = self.tests.iter().map(|&test| past.get(test));
            let usual = median(known.clone().flatten()).unwrap_or_else(typical_seconds);
            *estimates = known.map(|seconds| seconds.unwrap_or(usual)).collect();
        }
    }

    pub(super) fn leave_unscored(&mut self) {
        self.scored = false;
        self.scored_failures.clear();
    }
}

fn sorted(job: &Job) -> Sorted {
    let candidates = job.results.iter().zip(0..).filter(|(result, _)| result.is_candidate());
    let row = |((result, place), position): ((&TestResult, u32), u32)| {
        (result.test, Row { place, position })
    };
    let mut rows: Vec<_> = candidates.zip(0..).map(row).collect();
    rows.sort_unstable_by_key(|&(test, _)| test);
    (rows.iter().map(|&(test, _)| test).collect(), rows.iter().map(|&(_, row)| row).collect())
}
