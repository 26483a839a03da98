//! Applies the choice of the `select` command to a ranked list, by marking the tests that it leaves
//! out.

use failfirst_engine::coverage::Tradeoff;
use failfirst_engine::history::TestId;
use failfirst_engine::prioritize::{
    Fallback, NextJob, Orderer, Selection, SelectionReason, Selector,
};
use serde::Serialize;

use super::test_list::RankedLine;
use crate::common::format_numbers::counted;

/// The reason shown for a test that `select` keeps because an earlier job on the branch stopped
/// before reaching it.
const OWED: &str = "an earlier job stopped before running it";

/// The tests that were selected for a change, which `select --json` prints.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SelectOutcome {
    /// The tests to run, in order: the most preferred subset in `front`, and the tests that always
    /// run.
    pub tests: Vec<String>,
    /// The objectives by which the tests were picked, such as coverage and duration, in order of
    /// preference.
    pub objectives: String,
    /// Why no subset of the tests could be picked, in which case `tests` lists them all. Null if
    /// one was picked.
    pub fallback: Option<Fallback>,
    /// The path of the changed file that made it necessary to run every test, if one did.
    pub fallback_path: Option<String>,
    /// The candidate subsets of tests that no other beats on every objective (the Pareto front), in
    /// order of preference.
    pub front: Vec<Tradeoff<String>>,
}

impl SelectOutcome {
    /// Picks the tests for the job's code change, and marks which entries of `ranked` run. A suite,
    /// file or class runs whole if any of its tests is picked or is in `owed`, the tests that an
    /// earlier job stopped before reaching.
    pub(super) fn apply(
        selector: &Selector,
        orderer: &Orderer,
        job: &NextJob<'_>,
        owed: &[TestId],
        ranked: &mut [RankedLine],
    ) -> Self {
        let outcome = Self { objectives: selector.objectives.to_string(), ..Self::default() };
        let (tests, selection) = orderer.select(job, selector);
        let Selection { reasons: picks, front } = match selection {
            Ok(selection) => selection,
            Err((cause, fallback_path)) => {
                return Self { fallback: Some(cause), fallback_path, ..outcome };
            }
        };
        let names = orderer.names();
        for RankedLine { step, tests: own, .. } in ranked.iter_mut() {
            let pick = own.iter().filter_map(|test| picks[tests.binary_search(test).ok()?]).min();
            let is_owed = own.iter().any(|test| owed.binary_search(test).is_ok());
            let reason = pick.map(SelectionReason::explanation).or(is_owed.then_some(OWED));
            step.runs = reason.is_some();
            step.reason = reason.map(str::to_owned);
        }
        let units = ranked.chunk_by_mut(RankedLine::is_in_same_unit);
        for line in units.filter(|unit| unit.iter().any(|line| line.step.runs)).flatten() {
            line.step.runs = true;
            line.step
                .reason
                .get_or_insert_with(|| "another test in its file or class is selected".to_owned());
        }
        let named = |subset: Tradeoff<usize>| {
            let Tradeoff { change, ddu, coverage, failures, duration, tests: indexes } = subset;
            let tests = indexes.iter().map(|&i| names.test(tests[i]).name.clone()).collect();
            Tradeoff { change, ddu, coverage, failures, duration, tests }
        };
        Self { front: front.into_iter().map(named).collect(), ..outcome }
    }

    /// Describes for the user how many tests were selected, or why all are listed.
    pub(super) fn note(&self, ranked: &[RankedLine]) -> String {
        let Some(fallback) = self.fallback else {
            let picked = ranked.iter().filter(|ranked| ranked.step.runs).count();
            return format!("selected {picked} of {}", counted(ranked.len(), "test"));
        };
        let path = self.fallback_path.as_ref().map(|path| format!(" ({path})")).unwrap_or_default();
        let advice = match fallback {
            Fallback::NotCovered => "; if none does, add it to `select.ignore` in failfirst.toml",
            _ => "",
        };
        let cause = fallback.explanation();
        format!("every test is listed, in the history's order, since {cause}{path}{advice}")
    }
}
