//! A matrix of which code each test runs. It measures the coverage of any subset of the tests, and
//! its DDU (density × diversity × uniqueness), which is how well the subset can locate a fault.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::orderings::greedy_cover;
use super::{ChangedCode, MatchedCoverage};
use crate::coverage_matrix::{BitMask, BitSet};
use crate::history::TestId;

/// A matrix with a row for each test, and a column for each method or line that a test may run.
pub(crate) struct ActivityMatrix {
    rows: Vec<BitSet>,
    /// For each test, the number of methods or lines (columns) that it covers.
    sizes: Vec<usize>,
    /// The width of the rows, including columns that no test covers.
    width: usize,
    /// For each row, the index of the first row that equals it.
    first_equal: Vec<usize>,
    /// Each distinct column, as the set of tests that cover it, with the number of columns like it.
    columns: Vec<(BitMask, usize)>,
    /// The number of methods or lines that at least one test covers. Only these count toward
    /// coverage and diagnosability.
    column_count: usize,
}

impl ActivityMatrix {
    /// Builds the matrix of `tests` against the changed files' methods. For a file whose methods
    /// are unknown, its lines are used.
    pub fn of_changed_files(
        matched: &MatchedCoverage,
        changed: &ChangedCode<'_>,
        tests: impl Iterator<Item = TestId>,
    ) -> Self {
        let methods = matched.coverage().methods();
        let lines = matched.coverage().lines();
        let without_methods = changed.files().filter(|&file| methods.columns_of(file).is_empty());
        let line_columns =
            BitMask::of(lines.width(), without_methods.flat_map(|file| lines.columns_of(file)));
        let method_columns =
            BitMask::of(methods.width(), changed.files().flat_map(|file| methods.columns_of(file)));
        let row = |test: TestId| {
            let covered_methods = matched.methods(test).intersection(&method_columns);
            let covered_lines = matched.lines(test).intersection(&line_columns);
            // The lines' columns come after the methods'.
            let shifted_lines = covered_lines.iter().map(|line| methods.width() + line);
            covered_methods.iter().chain(shifted_lines).collect()
        };
        Self::new(tests.map(row).collect(), methods.width() + lines.width())
    }

    pub(super) fn new(rows: Vec<BitSet>, width: usize) -> Self {
        let mut first_with_row = HashMap::default();
        let mut by_column = HashMap::<usize, BitMask>::default();
        let mut first_equal = Vec::new();
        for (test, row) in rows.iter().enumerate() {
            first_equal.push(*first_with_row.entry(row).or_insert(test));
            for column in row.iter() {
                by_column.entry(column).or_insert_with(|| BitMask::new(rows.len())).insert(test);
            }
        }
        let column_count = by_column.len();
        let mut column_counts = HashMap::default();
        by_column.into_values().for_each(|tests| *column_counts.entry(tests).or_default() += 1);
        let sizes = rows.iter().map(BitSet::len).collect();
        let columns = column_counts.into_iter().collect();
        Self { rows, sizes, width, first_equal, columns, column_count }
    }

    /// Returns the share of the code that `tests` cover, out of the methods or lines that any test
    /// in the matrix covers.
    pub fn coverage(&self, tests: &BitMask) -> f64 {
        let covered = self.columns.iter().filter(|(column, _)| column.intersects(tests));
        covered.map(|(_, count)| count).sum::<usize>() as f64 / self.column_count.max(1) as f64
    }

    /// Returns the DDU of these tests, a measure of how well they can locate a fault: density ×
    /// diversity × uniqueness (Perez, Abreu and van Deursen, 2017).
    pub fn ddu(&self, tests: &BitMask) -> f64 {
        let count = tests.count();
        let mut ones = 0;
        let mut equal_pairs = 0;
        let mut group_sizes = vec![0; self.rows.len()];
        tests.iter().for_each(|test| {
            let group = &mut group_sizes[self.first_equal[test]];
            ones += self.sizes[test];
            equal_pairs += *group;
            *group += 1;
        });
        if count < 2 || ones == 0 {
            return 0.0;
        }
        let density = 1.0 - (1.0 - 2.0 * ones as f64 / (count * self.column_count) as f64).abs();
        let diversity = 1.0 - (2 * equal_pairs) as f64 / (count * (count - 1)) as f64;
        // Columns are compared by a 64-bit hash of their part within the subset.
        let mut left = Vec::new();
        let hash = |(column, _): &(BitMask, usize)| {
            left.clear();
            left.extend(column.words().iter().zip(tests.words()).map(|(own, chosen)| own & chosen));
            FixedState::default().hash_one(&left)
        };
        let distinct = self.columns.iter().map(hash).collect::<foldhash::HashSet<_>>().len();
        density * diversity * distinct as f64 / self.column_count as f64
    }

    /// Estimates the number of steps that one call to [`Self::ddu`] takes.
    pub(super) fn ddu_cost(&self) -> usize {
        self.columns.len() * (8 + self.rows.len() / 64)
    }

    /// Returns whether `test` is the first in the matrix to cover exactly its set of methods or
    /// lines.
    pub(super) fn is_first_with_its_row(&self, test: usize) -> bool {
        self.first_equal[test] == test
    }

    /// Adds tests to `members` until they cover all the methods or lines that any test covers. It
    /// greedily takes the test that covers the most new ones for its cost, and then removes added
    /// tests that later ones made redundant.
    pub(super) fn complete_cover(&self, members: &mut BitMask, cost: impl Fn(usize) -> f64) {
        let rows = &self.rows;
        let mut covered = BitMask::new(self.width);
        let chosen: Vec<_> = members.iter().collect();
        chosen.iter().for_each(|&test| _ = covered.add(&rows[test]));
        // Positive floats sort in the same order as their bits.
        let value = |test: usize, gain: usize| (gain as f64 / cost(test)).to_bits();
        let left =
            self.sizes.iter().copied().enumerate().filter(|&(test, _)| !members.contains(test));
        let (added, _) = greedy_cover(|test| &rows[test], left, value, &mut covered);
        added.iter().for_each(|&test| members.insert(test));
        let mut cover_counts = vec![0_u32; self.width];
        let all = chosen.iter().chain(&added).flat_map(|&test| rows[test].iter());
        all.for_each(|column| cover_counts[column] += 1);
        for test in added {
            if rows[test].iter().all(|column| cover_counts[column] > 1) {
                rows[test].iter().for_each(|column| cover_counts[column] -= 1);
                members.toggle(test);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{ActivityMatrix, BitMask, BitSet};

    /// Returns the diagnosability (DDU) and coverage of a subset of tests. `matrix` has a row of
    /// bits for each test, and the subset is the rows before the `|`.
    fn measures(matrix: &str) -> (f64, f64) {
        let row = |text: &str| BitSet::from_iter(text.match_indices('1').map(|(test, _)| test));
        let rows: Vec<_> = matrix.split([' ', '|']).map(row).collect();
        let tests =
            BitMask::of(rows.len(), 0..matrix.split('|').next().unwrap().split(' ').count());
        let activity = ActivityMatrix::new(rows, 8);
        (activity.ddu(&tests), activity.coverage(&tests))
    }

    #[test]
    fn ddu_matches_worked_examples() {
        for (matrix, density, diversity, uniqueness, coverage) in [
            // Half ones, with no repeated row or column: the best possible.
            ("1100 0110 0011 1001", 1.0, 1.0, 1.0, 1.0),
            // Two ones in each row of four, of which three are equal: 3 × 2 of 4 × 3 ordered pairs.
            ("1100 1100 1100 0011", 1.0, 0.5, 0.5, 1.0),
            ("100 010 001", 2.0 / 3.0, 1.0, 1.0, 1.0),
            ("111 110 110 101 101", 8.0 / 15.0, 0.8, 1.0, 1.0),
            ("11 11", 0.0, 0.0, 0.5, 1.0),
            ("10|01", 1.0, 0.0, 1.0, 0.5),
            // The two columns that only the omitted row covers are equal within the subset.
            ("1000 1100|0011", 0.75, 1.0, 0.75, 0.5),
        ] {
            let (ddu, covered) = measures(matrix);
            assert!((ddu - density * diversity * uniqueness).abs() < 1e-12, "{matrix}: {ddu}");
            assert_eq!(covered, coverage, "{matrix}");
        }
    }
}
