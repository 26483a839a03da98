//! A selection, in the units that a runner can name: classes, files, functions.

use std::hash::Hash;

use foldhash::HashSet;
use serde::Serialize;

use super::{Instructions, Selection};
use crate::history::Test;

/// No unit appears twice. One that holds a selected test runs, where the first of them would.
#[derive(Serialize)]
pub(super) struct Units<U> {
    pub(super) order: Vec<U>,
    #[serde(skip)]
    pub(super) likeliest: usize,
    pub(super) left_out: Vec<U>,
    /// Never where a selected test has no unit, since only a run of the unlisted reaches it.
    pub(super) only_listed: bool,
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
        let (mut order, mut likeliest, mut only_listed) = (Vec::new(), 0, selection.only_listed);
        let mut selected = HashSet::default();
        for (place, test) in selection.tests.iter().enumerate() {
            let mut units = spell(test).into_iter().peekable();
            only_listed &= units.peek().is_some();
            order.extend(units.filter(|unit| selected.insert(unit.clone())));
            if place < selection.likeliest {
                likeliest = order.len();
            }
        }

        // A history can hold both a suite and its cases, from a log and from a report.
        let suites: HashSet<_> = selection.tests.iter().flat_map(|test| &test.suite).collect();
        let holds_selected = |test: &Test| {
            test.case.is_none() && test.suite.as_ref().is_some_and(|suite| suites.contains(suite))
        };
        let (mut left_out, mut seen, mut surplus) = (Vec::new(), HashSet::default(), 0);
        for &test in &selection.left_out {
            let units = (!holds_selected(test)).then(|| spell(test)).into_iter().flatten();
            let (shared, own): (Vec<_>, Vec<_>) = units.partition(|unit| selected.contains(unit));
            surplus += usize::from(!shared.is_empty() || own.is_empty() && !only_listed);
            left_out.extend(own.into_iter().filter(|unit| seen.insert(unit.clone())));
        }
        Self { order, likeliest, left_out, only_listed, surplus }
    }
}

impl<U> Units<U> {
    pub(super) fn leaves_any_out(&self) -> bool {
        self.only_listed || !self.left_out.is_empty()
    }

    /// Instructions with no run as yet.
    pub(super) fn instructions(&self) -> Instructions {
        let warning = (self.surplus > 0).then(|| {
            format!(
                "the runner's filter cannot leave out {} of the tests, which run too",
                self.surplus
            )
        });
        Instructions { warnings: warning.into_iter().collect(), ..Instructions::default() }
    }

    /// The data that a plugin reads.
    pub(super) fn json(&self) -> String
    where
        U: Serialize,
    {
        // Lists of text always serialize.
        serde_json::to_string(self).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{case, listed, selection, suite};
    use super::*;

    #[test]
    fn a_unit_runs_where_its_first_selected_test_would() {
        let tests = [case("B", "x"), case("B", "y"), case("A", "x"), case("B", "z")];
        let left_out = [case("A", "y"), case("C", "x"), case("C", "y")];
        let units = Units::of(&selection(&tests, 2, &left_out), |test| test.suite.as_deref());
        assert_eq!((&units.order[..], units.likeliest), (&["B", "A"][..], 1));
        assert_eq!((&units.left_out[..], units.surplus), (&["C"][..], 1));
        assert_eq!(units.instructions().warnings.len(), 1);
    }

    #[test]
    fn a_test_with_no_unit_runs_among_the_unlisted() {
        let tests = [suite("A"), listed("?")];
        for (count, stays_closed) in [(1, true), (2, false)] {
            let closed = Selection { only_listed: true, ..selection(&tests[..count], 1, &[]) };
            assert_eq!(Units::of(&closed, |test| test.suite.as_ref()).only_listed, stays_closed);
        }
    }

    #[test]
    fn a_suite_is_not_left_out_over_its_selected_case() {
        let (tests, left_out) = ([case("A", "x")], [suite("A"), suite("B")]);
        let units = Units::of(&selection(&tests, 1, &left_out), |test| Some(&test.name));
        assert_eq!(units.left_out, ["B"]);
    }
}
