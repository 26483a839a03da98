//! Turns a policy's order into one that the job's test runner could follow.
//!
//! Units such as classes and files stay whole, a Go package goes where its first unit does, and
//! modules keep their order. This uses only the job's tests and the order in which they ran, and
//! never a verdict or duration.

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::history::{History, TestId, Unit};

/// A job's tests, grouped into [`Unit`]s. Units are numbered in the order of their tests' names.
pub(super) struct JobUnits {
    /// Each unit's indexes into the cycle's tests. They are sorted by name, so a policy may see
    /// them.
    groups: Vec<Vec<usize>>,
    constraints: Vec<Constraints>,
    /// Each test's unit.
    unit_of: Vec<u32>,
    /// The tests' indexes, sorted by unit and then by the order in which they ran.
    as_run: Vec<u32>,
}

/// The limits on where one unit can be moved.
struct Constraints {
    /// The position at which its module began. Units with no module count as one more module.
    module: u32,
    /// The first unit of its Go package, or else the unit itself.
    package: usize,
    /// Where its tests start in `as_run`.
    start: usize,
}

impl JobUnits {
    /// Groups a job's tests. `position` returns where the test at an index really ran. Returns
    /// `None` if the runner can follow any order.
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

    /// Returns the tests' indexes in the order that the runner would run them.
    ///
    /// As in a live order, `assess` ranks the units if the policy can rank groups. Otherwise a unit
    /// goes where `order` has its first test.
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
