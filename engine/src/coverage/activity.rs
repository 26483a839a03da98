//! A matrix of tests against the methods that they run, and the measures of any subset of its tests.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::{Reach, Touched};
use crate::history::TestId;
use crate::matrix::{Bits, Mask};

pub struct Activity {
    rows: Vec<Bits>,
    sizes: Vec<usize>,
    /// Of the rows. Only the columns that some test covers count.
    width: usize,
    /// For each row, the first that equals it.
    twins: Vec<usize>,
    /// Each distinct column as its tests, and how many there are like it.
    columns: Vec<(Mask, usize)>,
    column_count: usize,
}

impl Activity {
    /// Of the changed files' methods and, in a file whose methods are unknown, its lines.
    pub fn of_files(
        reach: &Reach,
        touched: &Touched<'_>,
        tests: impl Iterator<Item = TestId>,
    ) -> Self {
        let methods = reach.coverage().methods();
        let lines = reach.coverage().lines();
        let bare = touched.files().filter(|&file| methods.columns_of(file).is_empty());
        let own_lines = Mask::of(lines.width(), bare.flat_map(|file| lines.columns_of(file)));
        let own_methods =
            Mask::of(methods.width(), touched.files().flat_map(|file| methods.columns_of(file)));
        let row = |test: TestId| {
            let first = reach.methods(test).within(&own_methods);
            let then = reach.lines(test).within(&own_lines);
            first.iter().chain(then.iter().map(|line| methods.width() + line)).collect()
        };
        Self::new(tests.map(row).collect(), methods.width() + lines.width())
    }

    pub fn new(rows: Vec<Bits>, width: usize) -> Self {
        let mut firsts = HashMap::default();
        let mut by_column = HashMap::<usize, Mask>::default();
        let mut twins = Vec::new();
        for (test, row) in rows.iter().enumerate() {
            twins.push(*firsts.entry(row).or_insert(test));
            for column in row.iter() {
                by_column.entry(column).or_insert_with(|| Mask::new(rows.len())).insert(test);
            }
        }
        let column_count = by_column.len();
        let mut alike = HashMap::default();
        by_column.into_values().for_each(|tests| *alike.entry(tests).or_default() += 1);
        let sizes = rows.iter().map(Bits::len).collect();
        let columns = alike.into_iter().collect();
        Self { rows, sizes, width, twins, columns, column_count }
    }

    /// The share of the columns that these tests cover.
    pub fn coverage(&self, tests: &Mask) -> f64 {
        let covered = self.columns.iter().filter(|(column, _)| column.meets(tests));
        covered.map(|(_, count)| count).sum::<usize>() as f64 / self.column_count.max(1) as f64
    }

    /// Density × diversity × uniqueness (Perez, Abreu and van Deursen, 2017).
    pub fn ddu(&self, tests: &Mask) -> f64 {
        let mut count = 0;
        let mut ones = 0;
        let mut equal_pairs = 0;
        let mut group_sizes = vec![0; self.rows.len()];
        tests.iter().for_each(|test| {
            let group = &mut group_sizes[self.twins[test]];
            (count, ones, equal_pairs) = (count + 1, ones + self.sizes[test], equal_pairs + *group);
            *group += 1;
        });
        if count < 2 || ones == 0 {
            return 0.0;
        }
        let density = 1.0 - (1.0 - 2.0 * ones as f64 / (count * self.column_count) as f64).abs();
        let diversity = 1.0 - (2 * equal_pairs) as f64 / (count * (count - 1)) as f64;
        // Columns are told apart by a 64-bit hash of what is left of them.
        let mut left = Vec::new();
        let hash = |(column, _): &(Mask, usize)| {
            left.clear();
            left.extend(column.words().iter().zip(tests.words()).map(|(own, chosen)| own & chosen));
            FixedState::default().hash_one(&left)
        };
        let distinct = self.columns.iter().map(hash).collect::<foldhash::HashSet<_>>().len();
        density * diversity * distinct as f64 / self.column_count as f64
    }

    /// About how many steps one DDU takes.
    pub(super) fn ddu_cost(&self) -> usize {
        self.columns.len() * (8 + self.rows.len() / 64)
    }

    /// Whether no earlier test covers just the same.
    pub(super) fn is_first_of_its_kind(&self, test: usize) -> bool {
        self.twins[test] == test
    }

    /// Adds tests to `members` until every column is covered: the most new ones for its cost first,
    /// and then none that the later ones have made needless.
    pub(super) fn complete(&self, members: &mut Mask, cost: impl Fn(usize) -> f64) {
        let rows = &self.rows;
        let mut covered = Mask::new(self.width);
        let (chosen, left): (Vec<usize>, Vec<usize>) =
            (0..rows.len()).partition(|&at| members.contains(at));
        chosen.iter().for_each(|&test| _ = covered.add(&rows[test]));
        // Positive numbers sort as their bits do.
        let worth = |test: usize, gain: usize| (gain as f64 / cost(test)).to_bits();
        let left = left.into_iter().map(|test| (test, self.sizes[test]));
        let (added, _) =
            crate::coverage::techniques::cover(|test| &rows[test], left, worth, &mut covered);
        added.iter().for_each(|&test| members.insert(test));
        let mut coverers = vec![0_u32; self.width];
        let all = chosen.iter().chain(&added).flat_map(|&test| rows[test].iter());
        all.for_each(|column| coverers[column] += 1);
        for test in added {
            if rows[test].iter().all(|column| coverers[column] > 1) {
                rows[test].iter().for_each(|column| coverers[column] -= 1);
                members.toggle(test);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Activity, Bits, Mask};

    /// DDU and coverage of the rows before the `|`.
    fn measures(matrix: &str) -> (f64, f64) {
        let row = |text: &str| Bits::from_iter(text.match_indices('1').map(|(at, _)| at));
        let rows: Vec<_> = matrix.split([' ', '|']).map(row).collect();
        let tests = Mask::of(rows.len(), 0..matrix.split('|').next().unwrap().split(' ').count());
        let activity = Activity::new(rows, 8);
        (activity.ddu(&tests), activity.coverage(&tests))
    }

    #[test]
    fn ddu_matches_worked_examples() {
        for (matrix, density, diversity, uniqueness, coverage) in [
            // Half ones, no row twice and no column twice: the best that there is.
            ("1100 0110 0011 1001", 1.0, 1.0, 1.0, 1.0),
            // Two ones in each row of four, of which three are equal: 3 × 2 of 4 × 3 ordered pairs.
            ("1100 1100 1100 0011", 1.0, 0.5, 0.5, 1.0),
            ("100 010 001", 2.0 / 3.0, 1.0, 1.0, 1.0),
            ("111 110 110 101 101", 8.0 / 15.0, 0.8, 1.0, 1.0),
            ("11 11", 0.0, 0.0, 0.5, 1.0),
            ("10|01", 1.0, 0.0, 1.0, 0.5),
            // The two columns that only the row left out covers are alike in the subset.
            ("1000 1100|0011", 0.75, 1.0, 0.75, 0.5),
        ] {
            let (ddu, covered) = measures(matrix);
            assert!((ddu - density * diversity * uniqueness).abs() < 1e-12, "{matrix}: {ddu}");
            assert_eq!(covered, coverage, "{matrix}");
        }
    }
}
