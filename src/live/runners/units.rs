//! A selection, in the units that a runner can name: classes, files, functions.

use std::hash::Hash;

use failfirst_engine::history::Test;
use foldhash::HashSet;
use serde::Serialize;

use super::{Instructions, Purpose, Selection};

/// No unit appears twice. One that holds a selected test runs, where the first of them would. The
/// fields are those of a [`Selection`].
#[derive(Serialize)]
pub(super) struct Units<U> {
    pub(super) order: Vec<U>,
    pub(super) failing: usize,
    pub(super) leading: usize,
    pub(super) unranked: Vec<U>,
    pub(super) left_out: Vec<U>,
    /// Never where a selected test has no unit, since only a run of the unlisted reaches it.
    pub(super) only_listed: bool,
    is_listed: bool,
    shard: Option<(usize, usize)>,
    pub(super) moves: bool,
    moves_cases: bool,
    stops_early: bool,
    is_preview: bool,
    #[serde(skip)]
    was_only_listed: bool,
    /// How many tests run although they are left out.
    #[serde(skip)]
    pub(super) surplus: usize,
}

impl<U: Clone + Eq + Hash> Units<U> {
    /// `spell` gives the units that make up a test, or none if the runner cannot name it.
    pub(super) fn of<'a, I: IntoIterator<Item = U>>(
        selection: &Selection<'a>,
        spell: impl Fn(&'a Test) -> I,
    ) -> Self {
        let purpose = selection.purpose;
        let mut units = Self {
            order: Vec::new(),
            failing: 0,
            leading: 0,
            unranked: Vec::new(),
            left_out: Vec::new(),
            only_listed: selection.only_listed,
            is_listed: selection.is_listed,
            shard: selection.shard,
            moves: purpose.moves_tests(),
            moves_cases: selection.moves_cases,
            stops_early: purpose == Purpose::OrderedUntilFailure,
            is_preview: purpose == Purpose::Preview,
            was_only_listed: selection.only_listed,
            surplus: 0,
        };
        let mut selected = HashSet::default();
        for (place, test) in selection.tests.iter().chain(&selection.unranked).enumerate() {
            let mut own = spell(test).into_iter().peekable();
            units.only_listed &= own.peek().is_some() || units.is_preview;
            let list = match place < selection.tests.len() {
                true => &mut units.order,
                false => &mut units.unranked,
            };
            list.extend(own.filter(|unit| selected.insert(unit.clone())));
            if place < selection.failing {
                units.failing = units.order.len();
            }
            if place < selection.leading {
                units.leading = units.order.len();
            }
        }
        units.only_listed &= !selected.is_empty();

        // A history can hold both a suite and its cases, from a log and from a report.
        let suites: HashSet<_> = selection.tests.iter().flat_map(|test| &test.suite).collect();
        let holds_selected = |test: &Test| {
            test.case.is_none() && test.suite.as_ref().is_some_and(|suite| suites.contains(suite))
        };
        let mut seen = HashSet::default();
        for &test in &selection.left_out {
            let all = (!holds_selected(test)).then(|| spell(test)).into_iter().flatten();
            let (shared, own): (Vec<_>, Vec<_>) = all.partition(|unit| selected.contains(unit));
            units.surplus +=
                usize::from(!shared.is_empty() || own.is_empty() && !units.only_listed);
            units.left_out.extend(own.into_iter().filter(|unit| seen.insert(unit.clone())));
        }
        units
    }
}

impl<U> Units<U> {
    /// All that are named and run.
    pub(super) fn selected(&self) -> impl Iterator<Item = &U> {
        self.order.iter().chain(&self.unranked)
    }

    pub(super) fn leaves_any_out(&self) -> bool {
        self.only_listed || !self.left_out.is_empty() || self.shard.is_some()
    }

    /// Instructions with no argument as yet.
    pub(super) fn instructions(&self) -> Instructions {
        let unlisted = (self.was_only_listed && !self.only_listed).then(|| {
            "the runner's filter cannot name all of this job's tests, so others run too".to_owned()
        });
        let surplus = (self.surplus > 0).then(|| {
            format!(
                "the runner's filter cannot leave out {} of the tests, which run too",
                self.surplus
            )
        });
        let warnings = unlisted.into_iter().chain(surplus).collect();
        Instructions { warnings, only_listed: self.only_listed, ..Instructions::default() }
    }

    /// The data that a plugin reads: these fields, and those of the object `more`.
    pub(super) fn json(&self, more: serde_json::Value) -> String
    where
        U: Serialize,
    {
        #[derive(Serialize)]
        struct Both<'a, U> {
            #[serde(flatten)]
            units: &'a Units<U>,
            #[serde(flatten)]
            more: serde_json::Value,
        }
        // Lists of text always serialize.
        serde_json::to_string(&Both { units: self, more }).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::testing::{case, listed, selection, suite};

    #[test]
    fn a_unit_runs_where_its_first_selected_test_would() {
        let tests = [case("B", "x"), case("B", "y"), case("A", "x"), case("B", "z")];
        let left_out = [case("A", "y"), case("C", "x"), case("C", "y")];
        let selection = Selection { leading: 2, ..selection(&tests, &left_out) };
        let units = Units::of(&selection, |test| test.suite.as_deref());
        assert_eq!((&units.order[..], units.leading), (&["B", "A"][..], 1));
        assert_eq!((&units.left_out[..], units.surplus), (&["C"][..], 1));
        assert_eq!(units.instructions().warnings.len(), 1);
    }

    #[test]
    fn a_test_with_no_unit_runs_among_the_unlisted() {
        let tests = [suite("A"), listed("?")];
        for (count, stays_closed) in [(1, true), (2, false)] {
            let closed = Selection { only_listed: true, ..selection(&tests[..count], &[]) };
            assert_eq!(Units::of(&closed, |test| test.suite.as_ref()).only_listed, stays_closed);
        }
    }

    #[test]
    fn a_suite_is_not_left_out_over_its_selected_case() {
        let tests = [case("A", "x")];
        let left_out = [suite("A"), suite("B")];
        let units = Units::of(&selection(&tests, &left_out), |test| Some(&test.name));
        assert_eq!(units.left_out, ["B"]);
    }
}
