//! Which tests cover which lines and methods, as bit sets. No I/O.

mod bits;
mod builder;
mod packed;

use std::collections::BTreeSet;
use std::ops::Range;

pub use bits::{Bits, Mask};
pub use builder::{Builder, FileId, Hit};

/// One run's coverage.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage {
    /// In the order in which the report first names them.
    tests: Vec<String>,
    /// The places of those that failed in that run.
    failed: BTreeSet<usize>,
    /// Sorted.
    files: Vec<String>,
    /// Whether those are paths from the repository's root.
    is_rooted: bool,
    lines: Matrix,
    /// A file has none if its report does not tell methods apart.
    methods: Matrix,
}

/// A row for each test, and a column for each line or method that could be run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    /// Where each file's columns end.
    ends: Vec<u32>,
    /// A line's number or the CRC-32 of a method's name. They do not descend within a file.
    keys: Vec<u32>,
    rows: Vec<Bits>,
    /// What ran in no test, as a module does when it is imported.
    outside: Bits,
}

impl Coverage {
    pub fn tests(&self) -> &[String] {
        &self.tests
    }

    pub fn has_failed(&self, test: usize) -> bool {
        self.failed.contains(&test)
    }

    pub fn mark_failed(&mut self, tests: impl IntoIterator<Item = usize>) {
        self.failed.extend(tests);
    }

    pub fn files(&self) -> &[String] {
        &self.files
    }

    pub fn is_rooted(&self) -> bool {
        self.is_rooted
    }

    pub fn lines(&self) -> &Matrix {
        &self.lines
    }

    pub fn methods(&self) -> &Matrix {
        &self.methods
    }

    /// Gives a file's lines new numbers, which must keep their order.
    pub fn renumber_lines(&mut self, file: usize, renumber: impl Fn(u32) -> u32) {
        let columns = self.lines.columns_of(file);
        self.lines.keys[columns].iter_mut().for_each(|line| *line = renumber(*line));
    }

    /// All that any of them covers, as the shards of one run do together.
    pub fn union(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let mut builder = Builder::default();
        let is_rooted = parts.iter().all(Self::is_rooted);
        let mut failed = BTreeSet::new();
        for part in parts {
            builder.absorb(&part);
            failed.extend(
                part.failed.iter().filter_map(|&test| Some(builder.test(part.tests.get(test)?))),
            );
        }
        Self { is_rooted, failed, ..builder.finish() }
    }
}

impl Matrix {
    pub fn width(&self) -> usize {
        self.keys.len()
    }

    pub fn rows(&self) -> &[Bits] {
        &self.rows
    }

    pub fn outside(&self) -> &Bits {
        &self.outside
    }

    /// The columns that ran, in a test or not.
    pub fn covered(&self) -> usize {
        let mut all = Mask::new(self.width());
        self.rows.iter().chain([&self.outside]).map(|row| all.add(row)).sum()
    }

    pub fn columns_of(&self, file: usize) -> Range<usize> {
        let start = file.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[file] as usize
    }

    pub fn file_of(&self, column: usize) -> usize {
        self.ends.partition_point(|&end| end as usize <= column)
    }

    /// Those of a file's lines with these numbers.
    pub fn columns_in(&self, file: usize, lines: Range<u32>) -> Range<usize> {
        let all = self.columns_of(file);
        let place = |line| all.start + self.keys[all.clone()].partition_point(|&key| key < line);
        place(lines.start)..place(lines.end)
    }
}
