//! Coverage whose tests have been matched to a history's, so that it can be queried by test id.

use std::sync::{Arc, OnceLock};

use super::{ChangedCode, match_tests};
use crate::coverage_matrix::{BitSet, Coverage, CoverageMatrix};
use crate::history::{Change, Names, TestId};

/// Coverage whose tests have been matched to a history's, so that it can be queried by [`TestId`].
pub struct MatchedCoverage {
    coverage: Arc<Coverage>,
    tests: Vec<TestRows>,
}

/// The coverage rows that belong to one of the history's tests.
struct TestRows {
    rows: Vec<usize>,
    is_case: bool,
    /// The lines and the methods that any of the test's coverage rows cover, computed on first use.
    /// A test with exactly one row needs neither.
    unions: [OnceLock<BitSet>; 2],
}

impl MatchedCoverage {
    /// Matches the coverage's tests to those of `names`, using [`match_tests`].
    pub fn new(coverage: Arc<Coverage>, names: &Names) -> Self {
        let tests: Vec<_> = names.tests().map(|(_, test)| test).collect();
        let matched = match_tests(coverage.tests(), &tests).into_iter().zip(tests);
        let tests = matched.map(|(rows, test)| TestRows {
            rows,
            is_case: test.case.is_some(),
            unions: Default::default(),
        });
        Self { tests: tests.collect(), coverage }
    }

    /// Returns the underlying coverage, with its own names for tests.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// Returns whether the coverage has data for this test.
    pub fn has_test(&self, test: TestId) -> bool {
        !self.tests[test.index()].rows.is_empty()
    }

    /// Returns whether the test is a single case for which the coverage has data. A suite does not
    /// count, since it may have gained cases since it was measured.
    pub(crate) fn has_case(&self, test: TestId) -> bool {
        self.has_test(test) && self.tests[test.index()].is_case
    }

    /// Returns whether the test failed while it was measured, so that its coverage may be
    /// incomplete.
    pub(crate) fn failed_when_measured(&self, test: TestId) -> bool {
        self.tests[test.index()].rows.iter().any(|&row| self.coverage.failed.contains(&row))
    }

    /// Returns the lines that a test covers, as columns of the line coverage matrix. The set is
    /// empty if the coverage lacks the test.
    pub fn lines(&self, test: TestId) -> &BitSet {
        self.row(test, self.coverage.lines(), 0)
    }

    /// Returns the methods that a test covers, as columns of the method coverage matrix.
    pub(crate) fn methods(&self, test: TestId) -> &BitSet {
        self.row(test, self.coverage.methods(), 1)
    }

    fn row<'a>(&'a self, test: TestId, matrix: &'a CoverageMatrix, kind: usize) -> &'a BitSet {
        let TestRows { rows, unions, .. } = &self.tests[test.index()];
        let row = |&row: &usize| &matrix.rows()[row];
        match &rows[..] {
            [only] => row(only),
            _ => unions[kind].get_or_init(|| BitSet::union(rows.iter().map(row))),
        }
    }

    /// Finds the files and lines of this coverage that a change touches. The paths and line numbers
    /// before `change` must be those of the code whose coverage was measured.
    pub fn changed_code<'a>(&'a self, change: &'a Change) -> ChangedCode<'a> {
        ChangedCode::new(&self.coverage, change)
    }
}
