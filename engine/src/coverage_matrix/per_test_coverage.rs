//! The coverage of one test run, as matrices of tests against lines and against methods.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{BitMask, BitSet};

/// The lines and methods that each test covered in one test run.
///
/// ```
/// use failfirst_engine::coverage_matrix::{CoverageBuilder, Hit};
///
/// let mut builder = CoverageBuilder::default();
/// let file = builder.file("src/cart.rs");
/// let test = builder.test("cart_test");
/// builder.line(file, 10, Hit::Test(test));
/// builder.line(file, 11, Hit::Never);
/// let coverage = builder.finish();
///
/// assert_eq!(coverage.lines().width(), 2);
/// assert_eq!(coverage.lines().rows()[test].len(), 1);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage {
    /// The tests' names, in the order in which they were first added.
    pub(super) tests: Vec<String>,
    /// The indexes of the tests that failed in the measured run.
    pub(crate) failed: BTreeSet<usize>,
    /// The files' paths, sorted.
    pub(super) files: Vec<String>,
    /// Whether the paths are relative to the repository's root.
    pub(crate) is_rooted: bool,
    pub(super) lines: CoverageMatrix,
    /// The coverage of methods. A file has no columns here if its report does not list methods.
    pub(super) methods: CoverageMatrix,
}

/// A coverage matrix, with a row for each test and a column for each executable line or method.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoverageMatrix {
    /// For each file, the index just past its last column.
    pub(super) ends: Vec<u32>,
    /// For each column, the line's number or the CRC-32 of the method's name. Sorted within a file.
    pub(super) keys: Vec<u32>,
    pub(super) rows: Vec<BitSet>,
    /// The columns that ran outside any test, as a module's top level does when it is imported.
    pub(crate) outside: BitSet,
}

impl Coverage {
    /// Returns the tests' names, in the order of the matrices' rows.
    pub fn tests(&self) -> &[String] {
        &self.tests
    }

    /// Records that the tests at these indexes failed in the measured run, so that their coverage
    /// may be incomplete.
    pub fn mark_failed(&mut self, tests: impl IntoIterator<Item = usize>) {
        self.failed.extend(tests);
    }

    /// Returns the files' paths, sorted.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// Returns the matrix of tests against lines.
    pub fn lines(&self) -> &CoverageMatrix {
        &self.lines
    }

    /// Returns the matrix of tests against methods. It has no columns if no methods were reported.
    pub fn methods(&self) -> &CoverageMatrix {
        &self.methods
    }

    /// Changes the line numbers of the file at index `file`. `renumber` must keep the lines in
    /// order.
    pub fn renumber_lines(&mut self, file: usize, renumber: impl Fn(u32) -> u32) {
        let columns = self.lines.columns_of(file);
        self.lines.keys[columns].iter_mut().for_each(|line| *line = renumber(*line));
    }
}

impl CoverageMatrix {
    /// Returns the number of columns: all executable lines or methods, covered or not.
    pub fn width(&self) -> usize {
        self.keys.len()
    }

    /// Returns the set of columns that each test covers, in the order of [`Coverage::tests`].
    pub fn rows(&self) -> &[BitSet] {
        &self.rows
    }

    /// Counts the columns that ran, whether in a test or outside any.
    pub fn count_covered(&self) -> usize {
        let mut all = BitMask::new(self.width());
        self.rows.iter().chain([&self.outside]).map(|row| all.add(row)).sum()
    }

    /// Returns the columns of the file at index `file`.
    pub(crate) fn columns_of(&self, file: usize) -> Range<usize> {
        let start = file.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[file] as usize
    }

    /// Returns the index of the file that a column belongs to.
    pub(crate) fn file_of(&self, column: usize) -> usize {
        self.ends.partition_point(|&end| end as usize <= column)
    }

    /// Returns the columns of a file's executable lines whose numbers are in `lines`.
    pub(crate) fn columns_in(&self, file: usize, lines: Range<u32>) -> Range<usize> {
        let all = self.columns_of(file);
        let column = |line| all.start + self.keys[all.clone()].partition_point(|&key| key < line);
        column(lines.start)..column(lines.end)
    }
}
