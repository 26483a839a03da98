//! How strongly a build's change points at each test, by the source code and by coverage.

use crate::features::{BuildContext, Proximity};
use crate::history::{Signal, SourceEvidence, TestId};

/// What running a changed line adds to a test's source score.
const COVERAGE_WEIGHT: f64 = 8.0;
/// How far a test counts as running the change if its coverage cannot tell: it has none, or it runs
/// a file in which a constant or a signature changed.
const MAY_RUN_CHANGE: f64 = 0.5;
/// The share of failures that are taken to have nothing to do with the change, such as flakes.
const UNRELATED_SHARE: f64 = 0.2;

/// What a build's change says about one test. The default is for an unknown change.
#[derive(Clone, Copy, Default)]
pub(super) struct ChangeRelevance {
    /// The logarithm of the factor by which the change makes this test likelier to fail than the
    /// job's average test.
    pub(super) lift: f64,
    /// Whether the change adds or edits the test's own lines.
    pub(super) is_edited: bool,
    /// 1 if the test's coverage has a changed line, and 0 if it cannot be affected or no coverage is
    /// known.
    pub(super) runs_change: f64,
    /// How close the test's name is to the changed paths, if its source code was not found.
    pub(super) proximity: Option<Proximity>,
}

impl ChangeRelevance {
    /// Returns the relevance of each of a job's tests, or `None` if nothing is known of the change.
    pub(super) fn of_each(tests: &[TestId], context: BuildContext<'_>) -> Option<Vec<Self>> {
        let runs_change = runs_change(tests, context);
        if context.change.is_none() && context.source_evidence.is_none() && runs_change.is_none() {
            return None;
        }
        let evidence: Vec<_> = tests.iter().map(|&test| context.evidence_for(test)).collect();
        let by_name = context.change.filter(|_| evidence.contains(&None));
        let by_name = by_name.map(|change| Proximity::of_each(tests, change, context.tokens));
        let runs_change = |index: usize| runs_change.as_ref().map_or(0.0, |each| each[index]);

        let mut odds = source_odds(&evidence);
        for (index, odds) in odds.iter_mut().enumerate() {
            *odds *= (COVERAGE_WEIGHT * runs_change(index)).exp();
        }
        let mean = odds.iter().sum::<f64>() / odds.len() as f64;
        let relevance = |index: usize| Self {
            // Tests that all have the same odds get exactly 0.
            lift: ((1.0 - UNRELATED_SHARE) * (odds[index] / mean - 1.0)).ln_1p(),
            is_edited: evidence[index].is_some_and(|own| own.get(Signal::Edited) > 0.0),
            runs_change: runs_change(index),
            proximity: by_name
                .as_ref()
                .and_then(|each| each[index].filter(|_| evidence[index].is_none())),
        };
        Some((0..tests.len()).map(relevance).collect())
    }

    /// Whether coverage shows that the test runs a changed line.
    pub(super) fn runs_changed_line(self) -> bool {
        self.runs_change > MAY_RUN_CHANGE
    }
}

/// Returns each test's relative odds of being the one that the change breaks. A test that was not
/// found in the source code gets the mean.
fn source_odds(evidence: &[Option<&SourceEvidence>]) -> Vec<f64> {
    let odds: Vec<_> = evidence.iter().map(|own| own.map(|own| own.score().exp())).collect();
    let found = odds.iter().flatten().count();
    let mean = if found > 0 { odds.iter().flatten().sum::<f64>() / found as f64 } else { 1.0 };
    odds.into_iter().map(|own| own.unwrap_or(mean)).collect()
}

/// Returns how far each test runs the change, or `None` if coverage shows no test that may.
fn runs_change(tests: &[TestId], context: BuildContext<'_>) -> Option<Vec<f64>> {
    let handle = context.coverage?;
    let change = handle.change?;
    let matched = handle.fetch()?;
    let code = matched.changed_code(change);
    let changed = code.changed_lines();
    let affected = code.affected_lines();
    let share = |&test: &TestId| match matched.lines(test) {
        lines if lines.intersects(&changed) => 1.0,
        lines if lines.intersects(&affected) || !matched.has_test(test) => MAY_RUN_CHANGE,
        _ => 0.0,
    };
    let is_covered = tests.iter().any(|&test| matched.lines(test).intersects(&affected));
    is_covered.then(|| tests.iter().map(share).collect())
}
