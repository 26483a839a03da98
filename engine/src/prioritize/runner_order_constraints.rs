//! Turns a policy's order into one that the job's test runner could follow.
//!
//! Groups such as classes and files stay whole, a Go package goes where its earliest test function
//! does, and Maven or Gradle modules keep their order. This uses only the job's tests and the order
//! in which they ran, and never a verdict or duration.

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::history::{History, TestId, Unit};

/// A job's tests, grouped into the [`Unit`]s that its runner can reorder, such as files or classes.
/// Units are numbered in the order of their tests' names.
pub(super) struct JobUnits {
    /// For each file, class or other group, the indexes of its tests among the job's. They are
    /// sorted by name, which reveals nothing of the results, so a policy may see them.
    groups: Vec<Vec<usize>>,
    constraints: Vec<Constraints>,
    /// For each test, the index in `groups` of its file, class or other group.
    unit_of: Vec<u32>,
    /// The tests' indexes, sorted by their group (such as a file or class) and then by the order in
    /// which CI ran them.
    as_run: Vec<u32>,
}

/// The limits on where a test runner can move one group of tests, such as a file or class.
struct Constraints {
    /// The position in the real job of the first test of this group's Maven or Gradle module.
    /// Groups with no module count as one more module.
    module: u32,
    /// The index of the first group of tests in this group's Go package, or else this group's own
    /// index.
    package: usize,
    /// The index in [`JobUnits::as_run`] at which this group's tests start.
    start: usize,
}

impl JobUnits {
    /// Groups a job's tests as its runner can reorder them, such as by file or class. `position`
    /// returns where the test at an index really ran. Returns `None` if the runner can follow any
    /// order.
    pub(super) fn of(
        tests: &[TestId],
        position: impl Fn(usize) -> u32,
        history: &History,
    ) -> Option<Self> {
        let mut units: IndexMap<Unit<'_>, Vec<usize>> = IndexMap::new();
        let mut unit_of = Vec::with_capacity(tests.len());
        let mut module_starts = HashMap::default();
        for (index, &test) in tests.iter().enumerate() {
            let unit = Unit::of(history.test(test));
            let entry = units.entry(unit);
            unit_of.push(entry.index() as u32);
            entry.or_default().push(index);
            let start = module_starts.entry(unit.module()).or_insert(u32::MAX);
            *start = position(index).min(*start);
        }

        let mut packages = HashMap::default();
        let mut constraints = Vec::with_capacity(units.len());
        let mut as_run = Vec::with_capacity(unit_of.len());
        for (number, (unit, indexes)) in units.iter().enumerate() {
            let start = as_run.len();
            let package = unit.package().map(|name| *packages.entry(name).or_insert(number));
            let module = module_starts[&unit.module()];
            constraints.push(Constraints { module, package: package.unwrap_or(number), start });
            as_run.extend(indexes.iter().map(|&index| index as u32));
            as_run[start..].sort_by_key(|&index| position(index as usize));
        }
        let is_free =
            units.len() == unit_of.len() && module_starts.len() == 1 && packages.is_empty();
        let groups = units.into_values().collect();
        (!is_free).then_some(Self { groups, constraints, unit_of, as_run })
    }

    /// Adjusts a policy's `order` so that the test runner could follow it, and returns the tests'
    /// indexes.
    ///
    /// As for a real job, `assess` ranks the files, classes or other groups if the policy can rank
    /// groups. Otherwise a group goes where `order` has its earliest test.
    pub(super) fn arrange(
        &self,
        order: &[usize],
        assess: impl FnOnce(&[Vec<usize>]) -> Option<Vec<usize>>,
    ) -> Vec<usize> {
        // Groups of one test would be ranked just as `order` is.
        let has_groups = self.groups.len() < order.len();
        let ranked = has_groups.then(|| assess(&self.groups)).flatten();
        let mut ranked = ranked.unwrap_or_else(|| self.by_first_test(order));
        let mut package_ranks = vec![0; self.groups.len()];
        for (rank, &unit) in ranked.iter().enumerate().rev() {
            package_ranks[self.constraints[unit].package] = rank;
        }
        ranked.sort_by_key(|&unit| {
            let Constraints { module, package, .. } = self.constraints[unit];
            (module, package_ranks[package])
        });
        let tests_of =
            |unit: usize| &self.as_run[self.constraints[unit].start..][..self.groups[unit].len()];
        ranked.into_iter().flat_map(tests_of).map(|&index| index as usize).collect()
    }

    fn by_first_test(&self, order: &[usize]) -> Vec<usize> {
        let mut is_seen = vec![false; self.groups.len()];
        let units = order.iter().map(|&index| self.unit_of[index] as usize);
        units.filter(|&unit| !std::mem::replace(&mut is_seen[unit], true)).collect()
    }
}
