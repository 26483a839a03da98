//! Marks the tests that a selector leaves out of an order.

use failfirst_engine::coverage::Tradeoff;
use failfirst_engine::history::{Names, TestId};
use failfirst_engine::prioritize::{Fallback, Pick, Picked, Selection, Selector};
use schemars::JsonSchema;
use serde::Serialize;

use super::test_list::RankedLine;
use crate::common::format::counted;

const OWED: &str = "an earlier job stopped before it ran";

/// What `select --json` prints.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Selected {
    /// Those to run, in order: the first subset of the front, and the tests that always run.
    pub tests: Vec<String>,
    /// In order of preference.
    pub objectives: String,
    /// Why nothing could be selected, so that every test is listed. Null if something was.
    pub fallback: Option<Fallback>,
    /// The changed path that is the cause of it, if one is.
    pub fallback_path: Option<String>,
    /// The Pareto front, in order of preference.
    pub front: Vec<Tradeoff<String>>,
}

impl Selected {
    /// The selection's places are among `tests`. A suite or a unit runs if any of its tests is picked
    /// or `owed`.
    pub(super) fn apply(
        selector: &Selector,
        tests: &[TestId],
        selection: Picked,
        owed: &[TestId],
        names: &Names,
        ranked: &mut [RankedLine],
    ) -> Self {
        let objectives = selector.objectives.to_string();
        let Selection { picks, front } = match selection {
            Ok(selection) => selection,
            Err((fallback, fallback_path)) => {
                return Self {
                    objectives,
                    fallback: Some(fallback),
                    fallback_path,
                    ..Self::default()
                };
            }
        };
        for RankedLine { step, tests: own, .. } in ranked.iter_mut() {
            let pick = own.iter().filter_map(|test| picks[tests.binary_search(test).ok()?]).min();
            let is_owed = own.iter().any(|test| owed.binary_search(test).is_ok());
            let reason = pick.map(Pick::explanation).or(is_owed.then_some(OWED));
            step.runs = reason.is_some();
            step.reason = reason.map(str::to_owned);
        }
        let units = ranked.chunk_by_mut(RankedLine::is_in_same_unit);
        for line in units.filter(|unit| unit.iter().any(|line| line.step.runs)).flatten() {
            line.step.runs = true;
            line.step.reason.get_or_insert_with(|| "another test of its unit runs".to_owned());
        }
        let named = |subset: Tradeoff<usize>| {
            let Tradeoff { change, ddu, coverage, failures, duration, tests: indexes } = subset;
            let tests = indexes.iter().map(|&i| names.test(tests[i]).name.clone()).collect();
            Tradeoff { change, ddu, coverage, failures, duration, tests }
        };
        let front = front.into_iter().map(named).collect();
        Self { objectives, front, ..Self::default() }
    }

    /// What was done, for the user.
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
