//! Turns a policy's order into one that the job's runner could follow.
//!
//! Units stay whole, a Go package goes where its first unit does, and modules keep their order. Of the
//! job itself, only its tests and the order in which they ran are used: no verdict or duration.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Assessment, Cycle};
use crate::history::{History, Unit};

/// A job's tests, grouped into [`Unit`]s. Units are numbered in the order of their tests' names.
pub(super) struct JobUnits {
    /// Each unit's places in the cycle's tests, by name, as a policy may see them.
    groups: Vec<Vec<usize>>,
    constraints: Vec<Constraints>,
    /// Each test's unit.
    unit_of: Vec<u32>,
    /// The places of the tests, by unit and then in the order that they ran.
    as_run: Vec<u32>,
}

/// What limits the moves of one unit.
struct Constraints {
    /// The position at which its module began. Units with no module count as one more module.
    module: u32,
    /// The first unit of its Go package, or else the unit itself.
    package: usize,
    /// Where its tests start in `as_run`.
    start: usize,
}

impl JobUnits {
    /// None if the runner can follow any order of the job's tests.
    pub(super) fn of(cycle: &Cycle, history: &History) -> Option<Self> {
        let mut units: IndexMap<Unit<'_>, Vec<usize>> = IndexMap::new();
        let mut unit_of = Vec::with_capacity(cycle.tests.len());
        let mut module_starts = HashMap::default();
        for (place, &test) in cycle.tests.iter().enumerate() {
            let unit = Unit::of(history.test(test));
            let entry = units.entry(unit);
            unit_of.push(entry.index() as u32);
            entry.or_default().push(place);
            let start = module_starts.entry(unit.module()).or_insert(u32::MAX);
            *start = cycle.answer(place).position.min(*start);
        }

        let mut packages = HashMap::default();
        let mut constraints = Vec::with_capacity(units.len());
        let mut as_run = Vec::with_capacity(unit_of.len());
        for (index, (unit, places)) in units.iter().enumerate() {
            let start = as_run.len();
            let package = unit.package().map(|name| *packages.entry(name).or_insert(index));
            let module = module_starts[&unit.module()];
            constraints.push(Constraints { module, package: package.unwrap_or(index), start });
            as_run.extend(places.iter().map(|&place| place as u32));
            as_run[start..].sort_by_key(|&place| cycle.answer(place as usize).position);
        }
        let is_free =
            units.len() == unit_of.len() && module_starts.len() == 1 && packages.is_empty();
        let groups = units.into_values().collect();
        (!is_free).then_some(Self { groups, constraints, unit_of, as_run })
    }

    /// The places of the tests in the order that the runner would run them.
    ///
    /// As in a live order, `assess` ranks the units if the policy can rank groups. Otherwise a unit
    /// goes where `order` has its first test.
    pub(super) fn arrange(
        &self,
        order: &[usize],
        assess: impl FnOnce(&[Vec<usize>]) -> Option<Vec<Assessment>>,
    ) -> Vec<usize> {
        // Groups of one test would be ranked just as `order` is.
        let has_groups = self.groups.len() < order.len();
        let mut ranked = match has_groups.then(|| assess(&self.groups)).flatten() {
            Some(assessed) => assessed.iter().map(|step| step.group).collect(),
            None => self.by_first_test(order),
        };
        let mut package_steps = vec![0; self.groups.len()];
        for (step, &unit) in ranked.iter().enumerate().rev() {
            package_steps[self.constraints[unit].package] = step;
        }
        ranked.sort_by_key(|&unit| {
            let Constraints { module, package, .. } = self.constraints[unit];
            (module, package_steps[package])
        });
        let tests_of =
            |unit: usize| &self.as_run[self.constraints[unit].start..][..self.groups[unit].len()];
        ranked.into_iter().flat_map(tests_of).map(|&place| place as usize).collect()
    }

    fn by_first_test(&self, order: &[usize]) -> Vec<usize> {
        let mut is_seen = vec![false; self.groups.len()];
        let units = order.iter().map(|&place| self.unit_of[place] as usize);
        units.filter(|&unit| !std::mem::replace(&mut is_seen[unit], true)).collect()
    }
}
