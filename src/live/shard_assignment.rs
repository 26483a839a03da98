//! Decides which shard runs each unit: a test, or a group that the test runner keeps together, such
//! as a file or a class.
//!
//! A shard's own store is never used for this, so shards agree whatever their stores contain. The
//! assignment uses only what they all have: the `--tests` list, the `--plan` file, or the checkout.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::path::PathBuf;

use failfirst_engine::history::Test;

use super::runners::{Runner, TestLookup};
use super::shard::bucket;
use super::{RunnerOptions, Shard, ShardPlan};

/// Which shard runs each test, file or class, as computed by one of the shards.
pub(super) struct ShardAssignment {
    pub(super) shard: Shard,
    runner: Option<&'static Runner>,
    /// The working folder, if the tests come from a `--tests` list. It is stripped from listed
    /// paths, since it can differ between shards.
    listed_in: Option<PathBuf>,
    /// The tests, files or classes that every shard knows of, by name, each with the index of the
    /// shard that runs it.
    known: BTreeMap<String, (Test, usize)>,
    /// Whether a test, file or class that is not in `known` is assigned to a shard by the hash of
    /// its name. Otherwise the first shard runs it.
    pub(super) is_hashed: bool,
}

impl ShardAssignment {
    /// Divides among the shards the `listed` tests or, with no list, the tests in `plan`. If the
    /// plan is empty too, divides the files, classes or functions that the runner finds in the
    /// checkout.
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
        let Some(options) = options else { return assignment };
        assignment.is_hashed = assignment.known.is_empty() && options.runner.find_units.is_none();
        if assignment.known.is_empty() {
            for unit in options.find_units(&project).into_iter().flatten() {
                let owner = bucket(&unit.name, shard.count);
                assignment.known.insert(unit.name.clone(), (unit, owner));
            }
        }
        assignment
    }

    /// Whether this shard runs a test. Also false if the test's name does not reveal which file or
    /// class it belongs to, in which case the runner's filter decides.
    pub(super) fn is_own(&self, test: &Test) -> bool {
        let Some(unit) = self.unit(test) else { return false };
        let owner = match self.known.get(&unit.name) {
            Some(&(_, owner)) => owner,
            None if self.is_hashed => bucket(&unit.name, self.shard.count),
            None => 0,
        };
        owner == self.shard.index
    }

    /// Returns the tests, files or classes that every shard knows of, as two lists: this shard's,
    /// and the other shards'.
    pub(super) fn into_known(self) -> (Vec<Test>, Vec<Test>) {
        let (own, others): (Vec<_>, Vec<_>) =
            self.known.into_values().partition(|&(_, owner)| owner == self.shard.index);
        let units = |known: Vec<(Test, usize)>| known.into_iter().map(|(unit, _)| unit).collect();
        (units(own), units(others))
    }

    /// Returns the group, such as a file or a class, that a test goes to a shard with, or the test
    /// itself if it is assigned alone. Returns `None` if its name does not reveal the group.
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

    /// Divides the listed tests among the shards, balancing their durations in `plan`. A test that
    /// the plan lacks is assumed to take the mean time of the others.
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

    /// Assigns these tests to shards, keeping each file or class whole. The longest goes first,
    /// each to the shard that has the least time from these tests so far. The slowest shard then
    /// takes at most a third longer than in the best division (Graham, 1969). `totals` has each
    /// shard's load including earlier calls, and breaks ties.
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
