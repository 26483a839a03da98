//! Marks the tests that a selector leaves out of an order.

use schemars::JsonSchema;
use serde::Serialize;

use super::list::Placed;
use crate::coverage::Tradeoff;
use crate::history::{Names, TestId};
use crate::prioritize::{Fallback, Pick, Selection, Selector};
use crate::report::counted;

/// What `select --json` prints.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Selected {
    /// Those to run, in order: the first subset of the front, and the tests that are changed, still
    /// failing or unknown to the coverage.
    pub tests: Vec<String>,
    /// In order of preference.
    pub objectives: String,
    /// Why nothing could be selected, so that every test is listed. Null if something was.
    pub fallback: Option<Fallback>,
    /// The Pareto front, in order of preference.
    pub front: Vec<Tradeoff<String>>,
    /// The changed paths that no test is known to cover.
    pub uncovered: Vec<String>,
}

impl Selected {
    pub(super) fn nothing(selector: &Selector, fallback: Fallback) -> Self {
        Self {
            objectives: selector.objectives.to_string(),
            fallback: Some(fallback),
            ..Self::default()
        }
    }

    /// The selection's places are among `tests`. A suite runs if any of its cases is picked.
    pub(super) fn apply(
        selector: &Selector,
        (tests, selection): (Vec<TestId>, Result<Selection, Fallback>),
        names: &Names,
        placed: &mut [Placed],
    ) -> Self {
        let Selection { picks, front, uncovered } = match selection {
            Ok(selection) => selection,
            Err(fallback) => return Self::nothing(selector, fallback),
        };
        for Placed { step, tests: own, .. } in placed {
            let pick = own.iter().filter_map(|test| picks[tests.binary_search(test).ok()?]).min();
            step.runs = pick.is_some();
            step.reason = Some(pick.map_or("not selected", Pick::explanation).to_owned());
        }
        let named =
            |Tradeoff { change, ddu, coverage, failures, duration, tests: places }: Tradeoff<
                usize,
            >| {
                let tests =
                    places.iter().map(|&place| names.test(tests[place]).name.clone()).collect();
                Tradeoff { change, ddu, coverage, failures, duration, tests }
            };
        let (objectives, front) =
            (selector.objectives.to_string(), front.into_iter().map(named).collect());
        Self { objectives, front, uncovered, ..Self::default() }
    }

    /// What was done, for the user.
    pub(super) fn notes(&self, placed: &[Placed]) -> Vec<String> {
        if let Some(fallback) = self.fallback {
            let cause = fallback.explanation();
            return vec![format!(
                "{cause}, so nothing is selected: every test is listed, in the history's order"
            )];
        }
        let picked = placed.iter().filter(|placed| placed.step.runs).count();
        let uncovered = self.uncovered.first().map(|first| {
            let files = counted(self.uncovered.len(), "changed file");
            format!(
                "the selection takes no account of {files} that no test covers, such as {first}"
            )
        });
        [format!("selected {picked} of {}", counted(placed.len(), "test"))]
            .into_iter()
            .chain(uncovered)
            .collect()
    }
}
