//! Scores how likely a change is to have caused a test's failure, from what the test covers.

use foldhash::HashMap;
use serde::Serialize;

use super::{ChangedCode, MatchedCoverage};
use crate::coverage_matrix::{BitMask, BitSet};
use crate::history::TestId;

/// One job's tests and which of them failed, for scoring the changes that may be to blame.
pub struct JobVerdicts<'a> {
    /// The coverage of the job's tests.
    pub coverage: &'a MatchedCoverage,
    /// The tests that ran in the job.
    pub tests: &'a [TestId],
    /// The indexes in `tests` of those that failed.
    pub failing: &'a [usize],
}

/// What links a change to a failing test, from the weakest link to the strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// Nothing links the change to the test.
    #[default]
    None,
    /// The test runs other lines of a changed file.
    File,
    /// The change is to code that ran outside the tests, such as a constant or an import.
    Outside,
    /// The test's own file was changed.
    OwnFile,
    /// The test runs a changed line.
    Lines,
}

/// How strongly a change is suspected of causing one test's failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Suspicion {
    /// The strongest link between the change and the test.
    pub evidence: Evidence,
    /// How well the evidence singles out the failing tests, from 0 to 1: the Ochiai coefficient
    /// between the failing tests and the tests that have the same link to the change.
    pub score: f64,
}

impl Suspicion {
    /// Returns a sort key that is greater for a likelier culprit. Direct evidence (a changed line
    /// or the test's own file) ranks above indirect evidence, whatever the scores.
    pub fn strength(&self) -> (Evidence, u64, Evidence) {
        (self.evidence.min(Evidence::OwnFile), self.score.to_bits(), self.evidence)
    }
}

impl JobVerdicts<'_> {
    /// Scores one change against each failing test, in the order of `failing`.
    /// `is_own_file_changed` takes an index in `tests`, and returns whether the change edits that
    /// test's source file.
    pub fn score_change(
        &self,
        changed_code: &ChangedCode<'_>,
        is_own_file_changed: impl Fn(usize) -> bool,
    ) -> Vec<Suspicion> {
        let lines = self.coverage.coverage().lines();
        let changed = changed_code.changed_lines();
        let row = |index: usize| self.coverage.lines(self.tests[index]);
        let whole = changed_code.changed_file_lines();
        let affected = changed_code.affected_lines();
        let files_in = |index: usize, mask: &BitMask| {
            let columns = row(index).intersection(mask);
            columns.iter().map(|column| lines.file_of(column)).collect::<BitSet>()
        };
        let own_file = |index: usize| is_own_file_changed(index).then_some(0).into_iter().collect();
        // Any test may use code that ran outside the tests, so all share one extra item. Tests that
        // run the code's file are likelier to, and so have that file as an item too.
        let files = self.coverage.coverage().files().len();
        let anywhere = changed_code.edits_code_outside_tests().then_some(files);
        let outside = |index: usize| match anywhere {
            Some(anywhere) => files_in(index, &affected).iter().chain([anywhere]).collect(),
            None => BitSet::default(),
        };
        let kinds = [
            (Evidence::Lines, self.best_scores(|index| row(index).intersection(&changed))),
            (Evidence::Outside, self.best_scores(outside)),
            (Evidence::OwnFile, self.best_scores(own_file)),
            (Evidence::File, self.best_scores(|index| files_in(index, &whole))),
        ];
        let strongest = |failure: usize| {
            let found = kinds.iter().filter_map(|(evidence, scores)| {
                Some(Suspicion { evidence: *evidence, score: scores[failure]? })
            });
            found.max_by_key(Suspicion::strength).unwrap_or_default()
        };
        (0..self.failing.len()).map(strongest).collect()
    }

    /// Returns, for each failing test, the greatest Ochiai suspiciousness among the lines or files
    /// that `items_of` gives for it, or `None` if it gives none. A line or file that only failing
    /// tests run scores higher than one that every test runs.
    fn best_scores(&self, items_of: impl Fn(usize) -> BitSet) -> Vec<Option<f64>> {
        let items: Vec<_> = (0..self.tests.len()).map(items_of).collect();
        let mut counts: HashMap<usize, (f64, f64)> = HashMap::default();
        for item in items.iter().flat_map(BitSet::iter) {
            counts.entry(item).or_default().0 += 1.0;
        }
        let failing = self.failing.iter().map(|&index| &items[index]);
        let failing_items = failing.clone().flat_map(BitSet::iter);
        failing_items.for_each(|item| counts.entry(item).or_default().1 += 1.0);
        let ochiai = |item: usize| {
            let (all, failed) = counts[&item];
            failed / (all * self.failing.len() as f64).sqrt()
        };
        failing.map(|items| items.iter().map(ochiai).reduce(f64::max)).collect()
    }
}
