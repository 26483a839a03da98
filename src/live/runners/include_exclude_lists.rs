//! Converts a selection of tests to the units that a runner can name: classes, files or functions.
//! Those become the include list or the exclude list of the runner's filter.

use std::hash::Hash;

use failfirst_engine::history::Test;
use foldhash::HashSet;
use serde::Serialize;
use serde_json::Value;

use super::{RunMode, RunSetup, Selection};

/// How many bytes a filter may take on a command line. Linux allows 128 KiB for one argument, and
/// Windows 32 K for the whole line.
pub(super) const MAX_FILTER_BYTES: usize = if cfg!(windows) { 24_000 } else { 100_000 };

/// The files, classes or functions that a test runner must include or exclude. The list is never
/// empty, since most runners treat an empty filter as no filter.
#[derive(Debug, PartialEq)]
pub(super) enum Filter<U> {
    Only(Vec<U>),
    AllBut(Vec<U>),
}

/// The tests of a [`Selection`], converted to the units of type `U` that a runner can name, such as
/// files, classes or functions. A unit that contains a selected test runs, at the rank of the first
/// such test, and no unit appears twice.
///
/// Fields mean the same as in `Selection`, but count units. The plugins read them by name.
#[derive(Serialize)]
pub(super) struct UnitSelection<U> {
    /// The files, classes or functions to run, in order.
    pub(super) order: Vec<U>,
    pub(super) failing: usize,
    pub(super) leading: usize,
    pub(super) unranked: Vec<U>,
    pub(super) left_out: Vec<U>,
    /// Whether only `order` and `unranked` run. It is false if the runner's filter cannot name a
    /// selected test, since the only way to reach that test is to run everything not excluded. The
    /// exception is a preview, an early run that may miss tests.
    pub(super) only_listed: bool,
    is_listed: bool,
    shard: Option<(usize, usize)>,
    /// Whether the runner is to reorder the tests, and not just filter them.
    pub(super) moves: bool,
    moves_cases: bool,
    /// Whether the run may stop at its first failure.
    pub(super) stops_early: bool,
    pub(super) is_preview: bool,
    /// Whether the original [`Selection`] asked for only its named tests to run, which the runner's
    /// filter may be unable to do.
    #[serde(skip)]
    asked_only_listed: bool,
    /// How many tests should be left out, but will run because the filter cannot exclude them.
    #[serde(skip)]
    pub(super) extra_tests: usize,
    /// Further fields for one runner's plugin, as a JSON object.
    #[serde(flatten)]
    settings: Value,
}

impl<U: Clone + Eq + Hash> UnitSelection<U> {
    /// Converts the tests of a [`Selection`] to what a runner can name, such as files, classes or
    /// functions. `units_of` returns those that make up a test, or none if the runner has no way to
    /// name it.
    pub(super) fn of<'a, I: IntoIterator<Item = U>>(
        selection: &Selection<'a>,
        units_of: impl Fn(&'a Test) -> I,
    ) -> Self {
        let mode = selection.mode;
        let mut units = Self {
            order: Vec::new(),
            failing: 0,
            leading: 0,
            unranked: Vec::new(),
            left_out: Vec::new(),
            only_listed: selection.only_listed,
            is_listed: selection.is_listed,
            shard: selection.shard,
            moves: !matches!(mode, RunMode::Usual | RunMode::UsualWithResults),
            moves_cases: selection.moves_cases,
            stops_early: mode == RunMode::OrderedUntilFailure,
            is_preview: mode == RunMode::Preview,
            asked_only_listed: selection.only_listed,
            extra_tests: 0,
            settings: Value::Null,
        };
        let mut selected = HashSet::default();
        for (index, test) in selection.tests.iter().chain(&selection.unranked).enumerate() {
            let mut own = units_of(test).into_iter().peekable();
            units.only_listed &= own.peek().is_some() || units.is_preview;
            let is_ranked = index < selection.tests.len();
            let list = if is_ranked { &mut units.order } else { &mut units.unranked };
            list.extend(own.filter(|unit| selected.insert(unit.clone())));
            if index < selection.failing_count {
                units.failing = units.order.len();
            }
            if index < selection.leading_count {
                units.leading = units.order.len();
            }
        }
        units.only_listed &= !selected.is_empty();

        // A history can hold both a suite (from a log) and its cases (from a report). Excluding the
        // suite would also exclude its selected cases.
        let suites: HashSet<_> = selection.tests.iter().flat_map(|test| &test.suite).collect();
        let is_suite_of_selected = |test: &Test| {
            test.case.is_none() && test.suite.as_ref().is_some_and(|suite| suites.contains(suite))
        };
        let mut seen = HashSet::default();
        for &test in &selection.left_out {
            let all = (!is_suite_of_selected(test)).then(|| units_of(test)).into_iter().flatten();
            let (shared, own): (Vec<_>, Vec<_>) = all.partition(|unit| selected.contains(unit));
            units.extra_tests +=
                usize::from(!shared.is_empty() || own.is_empty() && !units.only_listed);
            units.left_out.extend(own.into_iter().filter(|unit| seen.insert(unit.clone())));
        }
        units
    }

    /// Returns the filter for this selection, or `None` if every test runs.
    pub(super) fn filter(&self) -> Option<Filter<U>> {
        match self.only_listed {
            true => Some(Filter::Only(self.selected().cloned().collect())),
            false => (!self.left_out.is_empty()).then(|| Filter::AllBut(self.left_out.clone())),
        }
    }

    /// Returns a test filter that fits in [`MAX_FILTER_BYTES`], where `size` gives the bytes that
    /// each name takes. An include list that is too long becomes an exclude list, and an exclude
    /// list is truncated. So extra tests may run, but none is lost.
    pub(super) fn bounded_filter(&mut self, size: impl Fn(&U) -> usize) -> Option<Filter<U>> {
        self.only_listed &= self.selected().map(&size).sum::<usize>() <= MAX_FILTER_BYTES;
        if !self.only_listed {
            let mut taken = 0;
            let fits = |unit: &&U| {
                taken += size(unit);
                taken <= MAX_FILTER_BYTES
            };
            let kept = self.left_out.iter().take_while(fits).count();
            self.extra_tests += self.left_out.len() - kept;
            self.left_out.truncate(kept);
        }
        self.filter()
    }

    /// Returns the files, classes or functions that must run: those in `order`, and then those in
    /// `unranked`.
    pub(super) fn selected(&self) -> impl Iterator<Item = &U> {
        self.order.iter().chain(&self.unranked)
    }

    /// Whether the runner has to filter its tests.
    pub(super) fn leaves_any_out(&self) -> bool {
        self.only_listed || !self.left_out.is_empty() || self.shard.is_some()
    }

    /// Returns a [`RunSetup`] for the runner to add its arguments and files to. It has warnings if
    /// the filter will let extra tests run.
    pub(super) fn setup(&self) -> RunSetup {
        let mut warnings = Vec::new();
        if self.asked_only_listed && !self.only_listed {
            let text = "the runner's filter cannot name all of this job's tests, so others run too";
            warnings.push(text.to_owned());
        }
        if self.extra_tests > 0 {
            warnings.push(format!(
                "the runner's filter cannot leave out {} of the tests, which run too",
                self.extra_tests
            ));
        }
        RunSetup { warnings, only_listed: self.only_listed, ..RunSetup::default() }
    }

    /// Returns the JSON that a runner's plugin reads: this selection's fields, followed by those of
    /// the object `settings`.
    pub(super) fn into_json(self, settings: Value) -> String
    where
        U: Serialize,
    {
        // Lists of text always serialize.
        serde_json::to_string(&Self { settings, ..self }).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::Filter::{AllBut, Only};
    use super::*;
    use crate::live::runners::test_helpers::{case, listed, selection, suite};

    #[test]
    fn a_unit_runs_where_its_first_selected_test_would() {
        let tests = [case("B", "x"), case("B", "y"), case("A", "x"), case("B", "z")];
        let left_out = [case("A", "y"), case("C", "x"), case("C", "y")];
        let selection = Selection { leading_count: 2, ..selection(&tests, &left_out) };
        let units = UnitSelection::of(&selection, |test| test.suite.as_deref());
        assert_eq!((&units.order[..], units.leading), (&["B", "A"][..], 1));
        assert_eq!((&units.left_out[..], units.extra_tests), (&["C"][..], 1));
        assert_eq!(units.setup().warnings.len(), 1);
    }

    #[test]
    fn a_test_with_no_unit_runs_among_the_unlisted() {
        let tests = [suite("A"), listed("?")];
        for (count, stays_closed) in [(1, true), (2, false)] {
            let closed = Selection { only_listed: true, ..selection(&tests[..count], &[]) };
            let units = UnitSelection::of(&closed, |test| test.suite.as_ref());
            assert_eq!(units.only_listed, stays_closed);
        }
    }

    #[test]
    fn a_suite_is_not_left_out_over_its_selected_case() {
        let tests = [case("A", "x")];
        let left_out = [suite("A"), suite("B")];
        let units = UnitSelection::of(&selection(&tests, &left_out), |test| Some(&test.name));
        assert_eq!(units.left_out, ["B"]);
    }

    #[test]
    fn a_filter_that_is_too_long_loses_no_test() {
        let tests = ["a", "b", "c"].map(listed);
        let left_out = ["x", "y", "z"].map(listed);
        let closed = Selection { only_listed: true, ..selection(&tests, &left_out) };
        let units = || UnitSelection::of(&closed, |test| Some(&*test.name));
        let short = units().bounded_filter(|_| MAX_FILTER_BYTES / 3);
        assert_eq!(short, Some(Only(vec!["a", "b", "c"])));
        let mut long = units();
        assert_eq!(long.bounded_filter(|_| MAX_FILTER_BYTES / 2), Some(AllBut(vec!["x", "y"])));
        assert!(!long.setup().only_listed && long.setup().warnings.len() == 2);
    }
}
