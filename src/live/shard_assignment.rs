//! Decides which shard runs each unit of tests.
//!
//! A shard's own store is never used for this, so shards agree whatever their stores contain. The
//! assignment uses only what they all have: the list of tests, the plan, or the checkout.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::path::PathBuf;

use failfirst_engine::history::Test;

use super::runners::{RunContext, Runner, TestLookup};
use super::shard::bucket;
use super::{RunnerOptions, Shard, ShardPlan};

/// The assignment of units to shards, as seen from one shard.
pub(super) struct ShardAssignment {
    pub(super) shard: Shard,
    runner: Option<&'static Runner>,
    /// The working folder, if the units come from a list of tests.
    listed_in: Option<PathBuf>,
    /// The units that every shard knows of, by name, each with the index of its shard.
    known: BTreeMap<String, (Test, usize)>,
    /// Whether any other unit is assigned by the hash of its name. Otherwise the first shard runs
    /// it.
    pub(super) is_hashed: bool,
}

impl ShardAssignment {
    /// Assigns the listed tests or, with no list, the plan's. If the plan is empty too, assigns the
    /// units that the runner finds in the checkout.
    pub(super) fn new(
        shard: Shard,
        options: Option<&RunnerOptions>,
        listed: Option<Vec<&str>>,
        plan: &ShardPlan,
    ) -> Self {
        let project = std::env::current_dir().unwrap_or_default();
        let mut assignment = Self {
            shard,
            runner: options.map(|options| options.runner),
            listed_in: listed.as_ref().map(|_| project.clone()),
            known: BTreeMap::new(),
            is_hashed: true,
        };
        if let Some(lines) = listed {
            assignment.balance_list(&lines, plan);
            return assignment;
        }
        let mut totals = vec![0; shard.count];
        for suite in &plan.suites {
            let tests = suite.iter().map(|planned| (planned.test(), planned.expected_seconds));
            assignment.balance(tests, &mut totals);
        }
        let Some(RunnerOptions { runner, command, .. }) = options else { return assignment };
        assignment.is_hashed = assignment.known.is_empty() && runner.find_units.is_none();
        if let Some(find) = runner.find_units.filter(|_| assignment.known.is_empty()) {
            let context =
                RunContext { project: &project, out: &project, command, order_files: &[] };
            for unit in find(&context) {
                let owner = bucket(&unit.name, shard.count);
                assignment.known.insert(unit.name.clone(), (unit, owner));
            }
        }
        assignment
    }

    /// Whether this shard runs a test. Also false if the test's unit cannot be told from its name,
    /// in which case the runner's filter decides.
    pub(super) fn is_own(&self, test: &Test) -> bool {
        let Some(unit) = self.unit(test) else { return false };
        let owner = match self.known.get(&unit.name) {
            Some(&(_, owner)) => owner,
            None if self.is_hashed => bucket(&unit.name, self.shard.count),
            None => 0,
        };
        owner == self.shard.index
    }

    /// Returns the units that every shard knows of: first this shard's, and then the other shards'.
    pub(super) fn into_known(self) -> (Vec<Test>, Vec<Test>) {
        let (own, others): (Vec<_>, Vec<_>) =
            self.known.into_values().partition(|&(_, owner)| owner == self.shard.index);
        let units = |known: Vec<(Test, usize)>| known.into_iter().map(|(unit, _)| unit).collect();
        (units(own), units(others))
    }

    /// Returns the unit that a test is assigned with, if it can be told.
    fn unit(&self, test: &Test) -> Option<Test> {
        let Some(project) = &self.listed_in else {
            return self.runner.map_or_else(|| Some(test.clone()), |runner| (runner.unit_of)(test));
        };
        // Only the listed line is the same in every shard, once the shard's working folder is
        // removed from it.
        let within = test.name.strip_prefix(&*project.to_string_lossy());
        let name = within.and_then(|rest| rest.strip_prefix(['/', '\\'])).unwrap_or(&test.name);
        let line = Test::named(name);
        Some(self.runner.and_then(|runner| (runner.unit_of)(&line)).unwrap_or(line))
    }

    /// Balances a list of tests by the plan's durations. A line that the plan lacks is assumed to
    /// take the mean time of the others.
    fn balance_list(&mut self, lines: &[&str], plan: &ShardPlan) {
        let planned: Vec<_> = plan.suites.iter().flatten().collect();
        let tests: Vec<Test> = planned.iter().map(|planned| planned.test()).collect();
        let tests: Vec<&Test> = tests.iter().collect();
        let lookup = TestLookup::new(&tests);
        let seconds_of = |line: &&str| {
            let found = lookup.find(line).into_iter();
            found.map(|index| planned[index].expected_seconds).reduce(|sum, more| sum + more)
        };
        let seconds: Vec<Option<f64>> = lines.iter().map(seconds_of).collect();
        let known = seconds.iter().flatten();
        if known.clone().next().is_none() {
            return;
        }
        let mean = known.clone().sum::<f64>() / known.count() as f64;
        let timed =
            lines.iter().zip(&seconds).map(|(line, own)| (Test::named(*line), own.unwrap_or(mean)));
        self.balance(timed, &mut vec![0; self.shard.count]);
    }

    /// Assigns units longest first, each to the shard with the least time of these tests so far.
    /// That is within a third of the best balance (Graham, 1969). `totals` has each shard's whole
    /// load, and breaks ties.
    fn balance(&mut self, tests: impl Iterator<Item = (Test, f64)>, totals: &mut [u64]) {
        let mut units: BTreeMap<String, (Test, u64)> = BTreeMap::new();
        for (test, seconds) in tests {
            let is_new = |unit: &Test| !self.known.contains_key(&unit.name);
            let Some(unit) = self.unit(&test).filter(is_new) else { continue };
            let (_, microseconds) = units.entry(unit.name.clone()).or_insert((unit, 0));
            // Each test costs at least a microsecond, so that those with no duration are spread out
            // too.
            *microseconds = microseconds.saturating_add(((seconds * 1e6) as u64).max(1));
        }
        let mut units: Vec<_> = units.into_values().collect();
        units.sort_by_key(|&(_, microseconds)| Reverse(microseconds));
        let loads = totals.iter().zip(0..).map(|(&total, shard)| Reverse((0_u64, total, shard)));
        let mut loads: BinaryHeap<_> = loads.collect();
        for (unit, microseconds) in units {
            let Some(mut least) = loads.peek_mut() else { return };
            let Reverse((load, _, shard)) = &mut *least;
            *load = load.saturating_add(microseconds);
            totals[*shard] = totals[*shard].saturating_add(microseconds);
            self.known.insert(unit.name.clone(), (unit, *shard));
        }
    }
}
