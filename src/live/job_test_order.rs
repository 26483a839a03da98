//! A job's schedule: its tests in order, grouped as the test runner keeps them together (such as by
//! file or class), with the tests that the runner must leave out.

use std::path::Path;

use failfirst_engine::history::{Test, TestId, VariantId};
use failfirst_engine::prioritize::Orderer;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::runners::{RunMode, Selection};
use super::shard_assignment::ShardAssignment;
use super::test_list::RankedLine;
use super::{RunnerOptions, Shard};
use crate::assemble::has_placeholder;
use crate::common::files::{FileError, read_json};

/// The share of a job's total test time that may be moved to the front when tests run in parallel.
/// The tests that are not moved are then delayed by no more than this share.
const LEADING_SHARE: f64 = 0.04;

/// The order of a job's tests, in the groups that its runner keeps together (such as files or
/// classes), and the tests that it leaves to other jobs. It is saved as JSON for `--repeat`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Schedule {
    pub(super) variant: String,
    /// The groups of tests, such as files or classes, that the job runs, in order.
    pub(super) units: Vec<Unit>,
    /// The tests that the runner is expected to skip. They go last.
    idle: Vec<Test>,
    /// Tests, or whole files or classes, that this job must run but that have no rank in the order,
    /// such as those assigned to this shard that have no recorded results.
    pub(super) unranked: Vec<Test>,
    /// The tests that `--budget` or the `select` command leaves out of this job.
    pub(super) deferred: Vec<Test>,
    /// The tests that other shards run.
    elsewhere: Vec<Test>,
    pub(super) shard: Option<Shard>,
    /// Whether our plugin inside the test runner decides which test files are this shard's, by
    /// hashing their names.
    is_hashed: bool,
    /// Whether the user listed the tests to order, with `--tests`.
    pub(super) is_listed: bool,
    /// Whether a policy ranked the tests. False if it had nothing to rank by.
    pub(super) is_ranked: bool,
    /// Whether the store has an earlier run of this job's variant (its configuration, such as
    /// `linux-jdk17`).
    pub(super) has_history: bool,
    /// Whether the schedule lacks most of the job's tests, since its earlier runs named only their
    /// failures. A runner would start with the others, taking them for new.
    #[serde(default)]
    pub(super) is_partial: bool,
    moves_cases: bool,
}

/// A group of tests that the runner reorders as a whole, such as a class or a file.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Unit {
    pub(super) name: String,
    /// The tests in this file or class, named as in the list of tests that was ordered.
    tests: Vec<Test>,
    /// The tests in this file or class that are likely to fail, as the history names them: those
    /// that have failed before, or all of them if it is ranked first and the code change is known.
    pub(super) suspects: Vec<Test>,
    pub(super) seconds: Option<f64>,
    /// How many test cases in this file or class failed in their last run.
    pub(super) failures: u64,
}

impl Unit {
    /// Returns a copy of this group of tests with all of them marked as likely to fail
    /// (`suspects`). It is for a group that has just failed.
    pub(super) fn suspected(&self) -> Self {
        Self { suspects: self.tests.clone(), ..self.clone() }
    }
}

/// Builds a [`Schedule`] from a ranked list of tests.
pub(super) struct Scheduler<'a> {
    pub(super) runner: &'a RunnerOptions,
    pub(super) orderer: &'a Orderer,
    pub(super) variant: VariantId,
    pub(super) is_ranked: bool,
    pub(super) is_listed: bool,
    pub(super) is_partial: bool,
    pub(super) knows_change: bool,
}

impl Scheduler<'_> {
    /// Builds the job's schedule. `ranked` has this job's tests in ranked order, and `others` has
    /// the tests of other shards.
    pub(super) fn schedule(
        &self,
        ranked: &[RankedLine],
        assignment: Option<ShardAssignment>,
        others: Vec<Test>,
    ) -> Schedule {
        let deferred = ranked.iter().filter(|line| !line.step.runs);
        let mut schedule = Schedule {
            variant: self.orderer.names().variant(self.variant).to_owned(),
            deferred: deferred.map(|line| line.step.test.clone()).collect(),
            shard: assignment.as_ref().map(|assignment| assignment.shard),
            is_listed: self.is_listed,
            is_ranked: self.is_ranked,
            is_partial: self.is_partial,
            has_history: self.orderer.current_tests(self.variant).is_some(),
            moves_cases: self.runner.moves_cases,
            ..Schedule::default()
        };
        for lines in ranked.chunk_by(RankedLine::is_in_same_unit).filter(|lines| lines[0].step.runs)
        {
            let is_near_change = self.knows_change && schedule.units.is_empty();
            schedule.units.push(self.unit(lines, is_near_change));
        }
        if !self.is_listed {
            self.add_idle(assignment.as_ref(), &mut schedule);
        }
        match assignment {
            Some(_) if self.is_listed => schedule.elsewhere = others,
            Some(assignment) => {
                schedule.is_hashed = assignment.is_hashed;
                (schedule.unranked, schedule.elsewhere) = assignment.into_known();
                let deferred: HashSet<_> =
                    schedule.deferred.iter().map(|test| self.unit_name(test)).collect();
                schedule.unranked.retain(|unit| !deferred.contains(&unit.name));
            }
            None => {}
        }
        schedule
    }

    fn unit(&self, lines: &[RankedLine], is_near_change: bool) -> Unit {
        let mut tests: Vec<TestId> = lines.iter().flat_map(|line| &line.tests).copied().collect();
        tests.sort_unstable();
        tests.dedup();
        let suspects =
            tests.iter().filter(|&&test| is_near_change || self.failures(test).is_some());
        let running = lines.iter().filter(|line| !line.is_skipped);
        Unit {
            name: self.unit_name(&lines[0].step.test),
            tests: lines.iter().map(|line| line.step.test.clone()).collect(),
            suspects: suspects.map(|&test| self.orderer.names().test(test).as_printed()).collect(),
            seconds: running.map(|line| line.step.expected_seconds).sum(),
            failures: tests.iter().filter_map(|&test| self.failures(test)).map(u64::from).sum(),
        }
    }

    /// Returns how many of a test's cases failed in its last run in this variant (job
    /// configuration) or, if the variant is new, in any. Returns `None` if the test has never
    /// failed.
    fn failures(&self, test: TestId) -> Option<u32> {
        let of =
            |variant| self.orderer.current_tests(variant).map(|tests| tests.last_failures(test));
        of(self.variant)
            .unwrap_or_else(|| self.orderer.names().variants().filter_map(of).flatten().max())
    }

    /// Adds to the schedule the tests that the runner skipped last time. If the schedule did not
    /// name them, the runner would take them for new tests, and start with them.
    fn add_idle(&self, shards: Option<&ShardAssignment>, schedule: &mut Schedule) {
        let Some(own) = self.orderer.current_tests(self.variant) else { return };
        let mut idle: Vec<_> =
            own.idle().filter(|test| own.tests().binary_search(test).is_err()).collect();
        idle.sort_unstable();
        let deferred = schedule.deferred.iter().map(|test| (self.unit_name(test), false));
        let running = schedule.units.iter().map(|unit| (unit.name.clone(), true));
        let runs: HashMap<String, bool> = deferred.chain(running).collect();
        for test in idle.into_iter().map(|test| self.orderer.names().test(test).as_printed()) {
            match runs.get(&self.unit_name(&test)) {
                _ if shards.is_some_and(|shards| !shards.is_own(&test)) => {}
                Some(false) => schedule.deferred.push(test),
                _ => schedule.idle.push(test),
            }
        }
    }

    fn unit_name(&self, test: &Test) -> String {
        self.runner.runner.unit_name(test)
    }
}

impl Schedule {
    /// Reads a saved schedule. A shard number that is out of range is ignored.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let schedule: Self = read_json(path)?;
        Ok(Self { shard: schedule.shard.filter(|shard| shard.index < shard.count), ..schedule })
    }

    /// Whether the runner must run only the tests that the schedule names, because any others
    /// belong to another job.
    fn only_listed(&self) -> bool {
        if self.is_listed {
            return self.unmatchable().is_none();
        }
        !self.is_hashed && self.shard.is_some_and(|shard| shard.index > 0)
    }

    /// Finds a test in the user's `--tests` list whose name has a placeholder where an address or a
    /// credential was masked. The runner cannot match that name, so the test runs only if the
    /// unlisted tests run too.
    pub(super) fn unmatchable(&self) -> Option<&Test> {
        let mut listed = self.units.iter().flat_map(|unit| &unit.tests);
        listed.find(|test| self.is_listed && has_placeholder(&test.name))
    }

    /// Whether there is nothing for the runner to do.
    pub(super) fn is_empty(&self) -> bool {
        self.only_listed() && self.units.is_empty() && self.unranked.is_empty()
    }

    /// Returns the indexes in `units` of the files or classes in which a test failed last time.
    pub(super) fn failing(&self) -> Vec<usize> {
        (0..self.units.len()).filter(|&index| self.units[index].failures > 0).collect()
    }

    /// Returns the total expected duration of the tests that the job runs, in seconds.
    pub(super) fn expected_seconds(&self) -> f64 {
        self.units.iter().filter_map(|unit| unit.seconds).sum()
    }

    /// Returns how many of the top-ranked files or classes move to the front when tests run in
    /// parallel: at least one, all up to the last one that failed last time, and as many as fit in
    /// [`LEADING_SHARE`] of the job's test time.
    fn leading(&self) -> usize {
        let mut left = LEADING_SHARE * self.expected_seconds();
        let fits = |unit: &&Unit| {
            left -= unit.seconds.unwrap_or(f64::INFINITY);
            left >= 0.0
        };
        let fitting = self.units.iter().take_while(fits).count();
        let failing = self.failing().last().map_or(0, |last| last + 1);
        fitting.max(failing).max(1).min(self.units.len())
    }

    /// Returns the tests that the runner must run and leave out, for a run of the whole job in this
    /// `mode`.
    pub(super) fn selection(&self, mode: RunMode) -> Selection<'_> {
        let leading = &self.units[..self.leading()];
        let failing = self.units.iter().take_while(|unit| unit.failures > 0);
        Selection {
            mode,
            tests: self.units.iter().flat_map(|unit| &unit.tests).chain(&self.idle).collect(),
            failing_count: failing.map(|unit| unit.tests.len()).sum(),
            leading_count: leading.iter().map(|unit| unit.tests.len()).sum(),
            suspects: leading.iter().flat_map(|unit| &unit.suspects).collect(),
            unranked: self.unranked.iter().collect(),
            left_out: self.left_out().collect(),
            only_listed: self.only_listed(),
            is_listed: self.is_listed,
            shard: self.shard.filter(|_| self.is_hashed).map(|shard| (shard.index, shard.count)),
            moves_cases: self.moves_cases,
        }
    }

    /// Returns the tests that the runner must run in a preview: an early run of only these files or
    /// classes, whose result does not count.
    pub(super) fn preview<'a>(&self, units: &[&'a Unit]) -> Selection<'a> {
        let tests: Vec<_> = units.iter().flat_map(|unit| &unit.tests).collect();
        Selection {
            mode: RunMode::Preview,
            leading_count: tests.len(),
            tests,
            suspects: units.iter().flat_map(|unit| &unit.suspects).collect(),
            only_listed: true,
            moves_cases: self.moves_cases,
            ..Selection::default()
        }
    }

    /// Returns a copy of the schedule that also runs what the budget or the selection left out.
    pub(super) fn with_nothing_deferred(&self) -> Self {
        let mut whole = self.clone();
        whole.unranked.append(&mut whole.deferred);
        whole
    }

    /// Returns the tests that other jobs are meant to run.
    pub(super) fn left_out(&self) -> impl Iterator<Item = &Test> {
        self.deferred.iter().chain(&self.elsewhere)
    }
}
