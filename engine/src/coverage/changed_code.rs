//! Maps a change onto a coverage matrix, to find the lines that it touches.

use std::ops::Range;

use foldhash::HashMap;

use super::match_paths;
use crate::coverage_matrix::{BitMask, Coverage, CoverageMatrix};
use crate::history::{Change, ChangedFile, FileStatus, Hunk};

/// The number of lines on each side of a changed line that count as near it. The value is from a
/// study of test prioritization at SAP HANA.
const PADDING: u32 = 10;

/// The files and lines of a coverage matrix that a change touches. Get one from
/// [`MatchedCoverage::changed_code`](super::MatchedCoverage::changed_code).
pub struct ChangedCode<'a> {
    lines: &'a CoverageMatrix,
    /// The lines that ran outside any test, as a module's top level does when it is imported.
    outside: BitMask,
    /// The changed files that the coverage has, sorted by path, each with its index in the
    /// coverage.
    files: Vec<(&'a ChangedFile, usize)>,
}

impl<'a> ChangedCode<'a> {
    pub(super) fn new(coverage: &'a Coverage, change: &'a Change) -> Self {
        let known = coverage.files();
        let lines = coverage.lines();
        let paths: Vec<_> = change.files.iter().map(|file| file.base_path().to_owned()).collect();
        // If the coverage's paths are not the repository's, match them against the changed paths,
        // which are all that is known of the repository.
        let located: Option<HashMap<_, _>> = (!coverage.is_rooted).then(|| {
            let found = match_paths(known, &paths).into_iter().zip(0..);
            found.filter_map(|(path, index)| Some((path?, index))).collect()
        });
        let index_of = |path: &str| match &located {
            Some(indexes) => indexes.get(path).copied(),
            None => known.binary_search_by(|own| own.as_str().cmp(path)).ok(),
        };
        let old = change.files.iter().filter(|file| file.status != Some(FileStatus::Added));
        let files = old.filter_map(|file| Some((file, index_of(file.base_path())?))).collect();
        Self { lines, outside: BitMask::of(lines.width(), lines.outside.iter()), files }
    }

    /// Returns the changed files' indexes in the coverage.
    pub(crate) fn files(&self) -> impl Iterator<Item = usize> {
        self.files.iter().map(|&(_, index)| index)
    }

    /// Returns the coverage matrix's columns for all the executable lines of a changed file, or
    /// `None` if the coverage lacks the file.
    pub(crate) fn file_columns(&self, path: &str) -> Option<Range<usize>> {
        Some(self.lines.columns_of(self.find(path)?.1))
    }

    /// Returns whether the source line at this column of the coverage matrix ran outside any test,
    /// for example at import.
    pub(crate) fn ran_outside_tests(&self, column: usize) -> bool {
        self.outside.contains(column)
    }

    /// Returns whether the change replaces or removes a line that ran outside any test.
    pub(crate) fn edits_code_outside_tests(&self) -> bool {
        let mut replaced =
            self.files.iter().flat_map(|&(file, index)| self.replaced_columns(file, index));
        replaced.any(|line| self.ran_outside_tests(line))
    }

    /// Returns whether a file's change may be to a constant, which a test can read without running
    /// any line of the file. That is a line that ran outside any test and does not open a function.
    pub(crate) fn edits_constant(&self, path: &str) -> bool {
        let Some((file, index)) = self.find(path) else { return false };
        let end = self.lines.columns_of(index).end;
        self.replaced_columns(file, index)
            .any(|line| (line..end.min(line + 2)).all(|line| self.ran_outside_tests(line)))
    }

    fn find(&self, path: &str) -> Option<(&'a ChangedFile, usize)> {
        let found = self.files.binary_search_by(|(file, _)| file.path.as_str().cmp(path));
        Some(self.files[found.ok()?])
    }

    /// Returns the coverage matrix's columns for the lines that a file's diff replaces or removes.
    /// A hunk with no executable line may continue a statement, so it uses the last executable line
    /// before it.
    fn replaced_columns(&self, file: &ChangedFile, index: usize) -> impl Iterator<Item = usize> {
        let first = self.lines.columns_of(index).start;
        let ranges = file.hunks.iter().flatten().map(|hunk| hunk.old_range());
        ranges.filter(|lines| !lines.is_empty()).flat_map(move |lines| {
            let own = self.lines.columns_in(index, lines);
            if own.is_empty() { first.max(own.start.saturating_sub(1))..own.end } else { own }
        })
    }

    /// Returns every line of the changed files.
    pub(crate) fn changed_file_lines(&self) -> BitMask {
        BitMask::of(self.lines.width(), self.files().flat_map(|file| self.lines.columns_of(file)))
    }

    /// Returns the changed lines. For a hunk with no executable line, such as an insertion, the
    /// nearest executable line on each side is used.
    pub(crate) fn changed_lines(&self) -> BitMask {
        self.mask(|file, lines| self.columns_or_neighbours(file, lines))
    }

    /// Returns the changed lines, and those within [`PADDING`] lines of one.
    pub(crate) fn nearby_lines(&self) -> BitMask {
        self.mask(|file, Range { start, end }| {
            self.lines.columns_in(file, start.saturating_sub(PADDING)..end.saturating_add(PADDING))
        })
    }

    /// Returns the lines whose behaviour the change may affect. These are the changed lines, or the
    /// whole file if the change may be to code that ran outside the tests: a constant, a signature
    /// or a decorator runs at import, and is used later.
    pub(crate) fn affected_lines(&self) -> BitMask {
        self.mask(|file, lines| {
            let own = self.lines.columns_in(file, lines.clone());
            let all = self.lines.columns_of(file);
            // An insertion may be part of the statement after it or, at the end of the file, of
            // anything.
            let mut context = match own.is_empty() {
                true if own.start == all.end => all.clone(),
                true => own.start..own.start + 1,
                false => own,
            };
            let ran_outside = context.any(|line| self.ran_outside_tests(line));
            if ran_outside { all } else { self.columns_or_neighbours(file, lines) }
        })
    }

    fn columns_or_neighbours(&self, file: usize, lines: Range<u32>) -> Range<usize> {
        let own = self.lines.columns_in(file, lines);
        let all = self.lines.columns_of(file);
        match own.is_empty() {
            true => all.start.max(own.start.saturating_sub(1))..all.end.min(own.end + 1),
            false => own,
        }
    }

    /// Returns the set of coverage matrix columns that the diff's hunks touch. `columns` maps a
    /// file's index and a hunk's old lines to columns. A file whose hunks are unknown is included
    /// whole.
    fn mask(&self, columns: impl Fn(usize, Range<u32>) -> Range<usize>) -> BitMask {
        let mut ranges = Vec::new();
        for &(file, index) in &self.files {
            let hunk_columns = |hunk: &Hunk| columns(index, hunk.old_range());
            match &file.hunks {
                Some(hunks) => ranges.extend(hunks.iter().map(hunk_columns)),
                None => ranges.push(self.lines.columns_of(index)),
            }
        }
        ranges.dedup();
        BitMask::of(self.lines.width(), ranges.into_iter().flatten())
    }
}
