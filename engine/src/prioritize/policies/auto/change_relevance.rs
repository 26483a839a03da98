//! How strongly a build's change points at each test, by the source code and by coverage.

use crate::features::{BuildContext, Proximity};
use crate::history::{Signal, SourceEvidence, TestId};
use crate::stats::Summary;

/// What running a changed line adds to a test's source score.
const COVERAGE_WEIGHT: f64 = 8.0;
/// How much the source score still counts where there is coverage. Much of it only guesses at what
/// a test runs.
const SOURCE_WEIGHT_WITH_COVERAGE: f64 = 0.5;
/// How far a test counts as running the change if its coverage cannot tell: it has none, or it runs
/// a file in which a constant or a signature changed.
const MAY_RUN_CHANGE: f64 = 0.5;
/// The share of failures that are taken to have nothing to do with the change, such as flakes.
const UNRELATED_SHARE: f64 = 0.1;

/// What a build's change says about one test. The default is for an unknown change.
#[derive(Clone, Copy, Default)]
pub(super) struct ChangeRelevance {
    /// The logarithm of the factor by which the change makes this test likelier to fail than the
    /// job's average test.
    pub(super) lift: f64,
    /// Whether the change adds or edits the test's own lines.
    pub(super) is_edited: bool,
    pub(super) coverage: ChangeCoverage,
    /// How close the test's name is to the changed paths, if its source code was not found.
    pub(super) proximity: Option<Proximity>,
}

/// What coverage says about one test and the change. The default is for no coverage.
#[derive(Clone, Copy, Default)]
pub(super) struct ChangeCoverage {
    /// The number of changed lines that the test runs.
    pub(super) lines: usize,
    /// 1 if the test runs a changed line, and 0 if the change cannot affect it.
    pub(super) runs_change: f64,
}

impl ChangeRelevance {
    /// Returns the relevance of each of a job's tests, or `None` if nothing is known of the change.
    pub(super) fn of_each(tests: &[TestId], context: BuildContext<'_>) -> Option<Vec<Self>> {
        let coverage = ChangeCoverage::of_each(tests, context);
        if context.change.is_none() && context.source_evidence.is_none() && coverage.is_none() {
            return None;
        }
        let evidence: Vec<_> = tests.iter().map(|&test| context.evidence_for(test)).collect();
        let by_name = context.change.filter(|_| evidence.contains(&None));
        let by_name = by_name.map(|change| Proximity::of_each(tests, change, context.tokens));

        let mut odds = source_odds(&evidence);
        for (odds, own) in odds.iter_mut().zip(coverage.iter().flatten()) {
            let by_coverage = (COVERAGE_WEIGHT * own.runs_change).exp() * own.lines.max(1) as f64;
            *odds = odds.powf(SOURCE_WEIGHT_WITH_COVERAGE) * by_coverage;
        }
        let mean = odds.iter().sum::<f64>() / odds.len() as f64;
        let relevance = |index: usize| Self {
            lift: ((1.0 - UNRELATED_SHARE) * (odds[index] / mean - 1.0)).ln_1p(),
            is_edited: evidence[index].is_some_and(|own| own.get(Signal::Edited) > 0.0),
            coverage: coverage.as_ref().map(|each| each[index]).unwrap_or_default(),
            proximity: by_name
                .as_ref()
                .and_then(|each| each[index].filter(|_| evidence[index].is_none())),
        };
        Some((0..tests.len()).map(relevance).collect())
    }
}

/// Returns each test's relative odds of being the one that the change breaks. A test that was not
/// found in the source code gets the mean of those whose files did not change.
fn source_odds(evidence: &[Option<&SourceEvidence>]) -> Vec<f64> {
    let odds: Vec<_> = evidence.iter().map(|own| own.map(|own| own.score().exp())).collect();
    let is_unedited =
        |own: &Option<&SourceEvidence>| own.is_some_and(|own| own.get(Signal::FileEdited) == 0.0);
    let unedited =
        evidence.iter().zip(&odds).filter_map(|(own, odds)| odds.filter(|_| is_unedited(own)));
    let mean = Summary::of(unedited).map_or(1.0, |all| all.mean);
    odds.into_iter().map(|own| own.unwrap_or(mean)).collect()
}

impl ChangeCoverage {
    /// Returns each test's coverage of the change, or `None` if coverage shows no test that the
    /// change may affect.
    fn of_each(tests: &[TestId], context: BuildContext<'_>) -> Option<Vec<Self>> {
        let handle = context.coverage?;
        let change = handle.change?;
        let matched = handle.fetch()?;
        let code = matched.changed_code(change);
        let changed = code.changed_lines();
        let affected = code.affected_lines();
        let is_affected = |test: TestId| matched.lines(test).intersects(&affected);
        let of_test = |&test: &TestId| {
            let lines = matched.lines(test).count_within(&changed);
            let may_run = || is_affected(test) || !matched.has_test(test);
            let runs_change = if lines > 0 { 1.0 } else { MAY_RUN_CHANGE * f64::from(may_run()) };
            Self { lines, runs_change }
        };
        tests.iter().copied().any(is_affected).then(|| tests.iter().map(of_test).collect())
    }
}
