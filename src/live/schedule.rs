//! A job's order in a runner's units, with all that the runner must be told besides.

use std::path::Path;

use failfirst_engine::history::{CurrentTests, Test, TestId, VariantId};
use failfirst_engine::prioritize::Learned;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::runners::{Purpose, Selection};
use super::shard_assignment::ShardAssignment;
use super::test_list::RankedLine;
use super::{RunnerUse, Shard};
use crate::assemble::has_placeholder;
use crate::common::files::{FileError, read_json};

/// Where tests run in parallel, only this share of their time is moved forward. It holds up the others
/// by no more than that.
const LEADING_SHARE: f64 = 0.04;

/// What `--repeat` reads.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Schedule {
    pub(super) variant: String,
    /// Those that run, in order.
    pub(super) units: Vec<Unit>,
    /// Tests that the runner is expected to skip. They go last.
    idle: Vec<Test>,
    /// This shard's units that have no place in the order.
    pub(super) unranked: Vec<Test>,
    /// What a budget or a selection leaves out.
    pub(super) deferred: Vec<Test>,
    /// What other shards run.
    elsewhere: Vec<Test>,
    pub(super) shard: Option<Shard>,
    /// Whether the runner's plugin finds the shard's units.
    is_hashed: bool,
    /// Whether the user listed the tests.
    pub(super) is_listed: bool,
    /// False if there was nothing to order by.
    pub(super) is_ranked: bool,
    /// Whether the variant has run before.
    pub(super) has_history: bool,
    moves_cases: bool,
}

/// Tests that move together.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Unit {
    pub(super) name: String,
    /// As they were listed.
    tests: Vec<Test>,
    /// Those that there is a reason to suspect, as the history has them.
    pub(super) suspects: Vec<Test>,
    pub(super) seconds: Option<f64>,
    /// How many of its cases failed in their last run.
    pub(super) failures: u64,
}

impl Unit {
    /// A copy in which every test is a suspect, for a unit that has just failed.
    pub(super) fn suspected(&self) -> Self {
        Self { suspects: self.tests.clone(), ..self.clone() }
    }
}

/// Makes a [`Schedule`] of ranked lines.
pub(super) struct Scheduler<'a> {
    pub(super) runner: &'a RunnerUse,
    pub(super) orderer: &'a Learned,
    pub(super) variant: VariantId,
    pub(super) is_ranked: bool,
    pub(super) is_listed: bool,
    pub(super) knows_change: bool,
}

impl Scheduler<'_> {
    /// `placed` has this job's lines, and `others` those of other shards.
    pub(super) fn schedule(
        &self,
        ranked: &[RankedLine],
        assignment: Option<ShardAssignment>,
        others: Vec<Test>,
    ) -> Schedule {
        let own = self.orderer.current(self.variant);
        let deferred = ranked.iter().filter(|line| !line.step.runs);
        let mut schedule = Schedule {
            variant: self.orderer.names().variant(self.variant).to_owned(),
            deferred: deferred.map(|line| line.step.test.clone()).collect(),
            shard: assignment.as_ref().map(|assignment| assignment.shard),
            is_listed: self.is_listed,
            is_ranked: self.is_ranked,
            has_history: own.is_some(),
            moves_cases: self.runner.moves_cases,
            ..Schedule::default()
        };
        for lines in ranked.chunk_by(RankedLine::is_in_same_unit).filter(|lines| lines[0].step.runs)
        {
            let is_near_change = self.knows_change && schedule.units.is_empty();
            schedule.units.push(self.unit(lines, is_near_change));
        }
        if let Some(own) = own.filter(|_| !self.is_listed) {
            self.add_idle(own, assignment.as_ref(), &mut schedule);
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

    /// Those of a test's last run, in this variant or, if that is new, in any. None if it never failed.
    fn failures(&self, test: TestId) -> Option<u32> {
        let of = |variant| self.orderer.current(variant).map(|tests| tests.last_failures(test));
        of(self.variant)
            .unwrap_or_else(|| self.orderer.names().variants().filter_map(of).flatten().max())
    }

    /// The runner would take a skipped test for a new one, and start with it.
    fn add_idle(
        &self,
        own: &CurrentTests,
        shards: Option<&ShardAssignment>,
        schedule: &mut Schedule,
    ) {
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
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let schedule: Self = read_json(path)?;
        Ok(Self { shard: schedule.shard.filter(|shard| shard.index < shard.count), ..schedule })
    }

    /// Whether tests that it does not name are another job's.
    fn only_listed(&self) -> bool {
        if self.is_listed {
            return self.unmatchable().is_none();
        }
        !self.is_hashed && self.shard.is_some_and(|shard| shard.index > 0)
    }

    /// A listed test whose name has lost an address or a credential. The runner cannot match it, so only a
    /// run of the unlisted tests reaches it.
    pub(super) fn unmatchable(&self) -> Option<&Test> {
        let mut listed = self.units.iter().flat_map(|unit| &unit.tests);
        listed.find(|test| self.is_listed && has_placeholder(&test.name))
    }

    /// Whether there is nothing for the runner to do.
    pub(super) fn is_empty(&self) -> bool {
        self.only_listed() && self.units.is_empty() && self.unranked.is_empty()
    }

    /// The places of the units that failed last time.
    pub(super) fn failing(&self) -> Vec<usize> {
        (0..self.units.len()).filter(|&index| self.units[index].failures > 0).collect()
    }

    pub(super) fn expected_seconds(&self) -> f64 {
        self.units.iter().filter_map(|unit| unit.seconds).sum()
    }

    /// How many units move where tests run in parallel: the first, those up to the last that is
    /// failing, and as many as fit in [`LEADING_SHARE`].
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

    /// The whole job.
    pub(super) fn selection(&self, purpose: Purpose) -> Selection<'_> {
        let leading = &self.units[..self.leading()];
        let failing = self.units.iter().take_while(|unit| unit.failures > 0);
        Selection {
            purpose,
            tests: self.units.iter().flat_map(|unit| &unit.tests).chain(&self.idle).collect(),
            failing: failing.map(|unit| unit.tests.len()).sum(),
            leading: leading.iter().map(|unit| unit.tests.len()).sum(),
            suspects: leading.iter().flat_map(|unit| &unit.suspects).collect(),
            unranked: self.unranked.iter().collect(),
            left_out: self.left_out().collect(),
            only_listed: self.only_listed(),
            is_listed: self.is_listed,
            shard: self.shard.filter(|_| self.is_hashed).map(|shard| (shard.index, shard.count)),
            moves_cases: self.moves_cases,
        }
    }

    /// These units alone.
    pub(super) fn preview<'a>(&self, units: &[&'a Unit]) -> Selection<'a> {
        let tests: Vec<_> = units.iter().flat_map(|unit| &unit.tests).collect();
        Selection {
            purpose: Purpose::Preview,
            leading: tests.len(),
            tests,
            suspects: units.iter().flat_map(|unit| &unit.suspects).collect(),
            only_listed: true,
            moves_cases: self.moves_cases,
            ..Selection::default()
        }
    }

    /// The same job with no budget or selection.
    pub(super) fn with_nothing_deferred(&self) -> Self {
        let mut whole = self.clone();
        whole.unranked.append(&mut whole.deferred);
        whole
    }

    /// The tests that other jobs are meant to run.
    pub(super) fn left_out(&self) -> impl Iterator<Item = &Test> {
        self.deferred.iter().chain(&self.elsewhere)
    }
}
