//! Marks the tests that a selector leaves out of an order.

use schemars::JsonSchema;
use serde::Serialize;

use super::list::Placed;
use crate::coverage::Tradeoff;
use crate::history::{Names, TestId};
use crate::prioritize::{Fallback, Picked, Selection, Selector};
use crate::report::counted;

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
        (tests, selection): (Vec<TestId>, Picked),
        names: &Names,
        placed: &mut [Placed],
    ) -> Self {
        let Selection { picks, front } = match selection {
            Ok(selection) => selection,
            Err((fallback, fallback_path)) => {
                return Self { fallback_path, ..Self::nothing(selector, fallback) };
            }
        };
        for Placed { step, tests: own, .. } in placed {
            let pick = own.iter().filter_map(|test| picks[tests.binary_search(test).ok()?]).min();
            step.runs = pick.is_some();
            step.reason = pick.map(|pick| pick.explanation().to_owned());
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
        Self { objectives, front, ..Self::default() }
    }

    /// What was done, for the user.
    pub(super) fn note(&self, placed: &[Placed]) -> String {
        let Some(fallback) = self.fallback else {
            let picked = placed.iter().filter(|placed| placed.step.runs).count();
            return format!("selected {picked} of {}", counted(placed.len(), "test"));
        };
        let path = self.fallback_path.as_ref().map(|path| format!(" ({path})")).unwrap_or_default();
        format!(
            "every test is listed, in the history's order, since {}{path}",
            fallback.explanation()
        )
    }
}
