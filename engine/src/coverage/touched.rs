//! The part of the coverage that a change touches.

use std::ops::Range;

use super::locate;
use crate::history::{Change, ChangedFile, FileStatus};
use crate::matrix::{Coverage, Mask, Matrix};

/// The SAP HANA study pads a change by so many lines each way.
const PADDING: u32 = 10;

pub struct Touched<'a> {
    lines: &'a Matrix,
    /// The lines that ran in no test, as a module's do when it is imported.
    outside: Mask,
    /// The changed files that the coverage has, by path, each with its place there.
    files: Vec<(&'a ChangedFile, usize)>,
}

impl<'a> Touched<'a> {
    pub(super) fn new(coverage: &'a Coverage, change: &'a Change) -> Self {
        let known = coverage.files();
        let lines = coverage.lines();
        let paths: Vec<_> = change.files.iter().map(|file| file.path_before().to_owned()).collect();
        // With no repository at hand, the changed paths are all that there is to match.
        let located = (!coverage.is_rooted()).then(|| {
            let found = locate(known, &paths).into_iter().zip(0..);
            found
                .filter_map(|(path, place)| Some((path?, place)))
                .collect::<foldhash::HashMap<_, _>>()
        });
        let place_of = |path: &str| match &located {
            Some(places) => places.get(path).copied(),
            None => known.binary_search_by(|own| own.as_str().cmp(path)).ok(),
        };
        let old = change.files.iter().filter(|file| file.status != Some(FileStatus::Added));
        let files = old.filter_map(|file| Some((file, place_of(file.path_before())?))).collect();
        Self { lines, outside: Mask::of(lines.width(), lines.outside().iter()), files }
    }

    /// Their places in the coverage.
    pub fn files(&self) -> impl Iterator<Item = usize> {
        self.files.iter().map(|&(_, place)| place)
    }

    /// The columns of a changed file, if the coverage has it.
    pub fn lines_of(&self, path: &str) -> Option<Range<usize>> {
        Some(self.lines.columns_of(self.find(path)?.1))
    }

    pub fn is_measured(&self, path: &str) -> bool {
        self.lines_of(path).is_some()
    }

    pub fn ran_outside(&self, column: usize) -> bool {
        self.outside.contains(column)
    }

    /// Whether a line that ran outside the tests is itself changed.
    pub fn edits_outside(&self) -> bool {
        self.files
            .iter()
            .any(|&(file, place)| self.statements(file, place).any(|line| self.ran_outside(line)))
    }

    /// Whether this file's change is to such a line that opens no function. It may be a constant,
    /// which a test can read and run no line of its file.
    pub fn edits_constant(&self, path: &str) -> bool {
        let Some((file, place)) = self.find(path) else { return false };
        let end = self.lines.columns_of(place).end;
        self.statements(file, place)
            .any(|line| (line..end.min(line + 2)).all(|line| self.ran_outside(line)))
    }

    fn find(&self, path: &str) -> Option<(&'a ChangedFile, usize)> {
        Some(
            self.files
                [self.files.binary_search_by(|(file, _)| file.path.as_str().cmp(path)).ok()?],
        )
    }

    /// The columns of the lines that are replaced or removed. One that has none may go on from the last that has.
    fn statements(&self, file: &ChangedFile, place: usize) -> impl Iterator<Item = usize> {
        let first = self.lines.columns_of(place).start;
        let ranges = file
            .hunks
            .iter()
            .flatten()
            .map(|hunk| hunk.old_range())
            .filter(|lines| !lines.is_empty());
        ranges.map(move |lines| self.lines.columns_in(place, lines)).flat_map(move |own| match own
            .is_empty()
        {
            true => first.max(own.start.saturating_sub(1))..own.end,
            false => own,
        })
    }

    /// Every line of the changed files.
    pub fn whole_files(&self) -> Mask {
        Mask::of(self.lines.width(), self.files().flat_map(|file| self.lines.columns_of(file)))
    }

    /// The changed lines. Where none can run, as with an insertion, the nearest that can on each side.
    pub fn changed_lines(&self) -> Mask {
        self.mask(|file, lines| self.at_or_beside(file, lines))
    }

    /// The lines that are changed, or near to one that is.
    pub fn padded_lines(&self) -> Mask {
        self.mask(|file, Range { start, end }| {
            self.lines.columns_in(file, start.saturating_sub(PADDING)..end.saturating_add(PADDING))
        })
    }

    /// The changed lines and, for a change that may be to code outside the tests, its whole file: a
    /// constant, a signature or a decorator is run at import, and used later.
    pub fn affected_lines(&self) -> Mask {
        self.mask(|file, lines| {
            let own = self.lines.columns_in(file, lines.clone());
            let all = self.lines.columns_of(file);
            // An insertion may be part of what follows it or, at the end, of anything.
            let mut context = match own.is_empty() {
                true if own.start == all.end => all.clone(),
                true => own.start..own.start + 1,
                false => own,
            };
            if context.any(|line| self.ran_outside(line)) {
                all
            } else {
                self.at_or_beside(file, lines)
            }
        })
    }

    fn at_or_beside(&self, file: usize, lines: Range<u32>) -> Range<usize> {
        let own = self.lines.columns_in(file, lines);
        let all = self.lines.columns_of(file);
        match own.is_empty() {
            true => all.start.max(own.start.saturating_sub(1))..all.end.min(own.end + 1),
            false => own,
        }
    }

    /// A file whose changed lines are unknown counts whole.
    fn mask(&self, columns: impl Fn(usize, Range<u32>) -> Range<usize>) -> Mask {
        let mut ranges = Vec::new();
        for &(file, place) in &self.files {
            match &file.hunks {
                Some(hunks) => {
                    ranges.extend(hunks.iter().map(|hunk| columns(place, hunk.old_range())))
                }
                None => ranges.push(self.lines.columns_of(place)),
            }
        }
        ranges.dedup();
        Mask::of(self.lines.width(), ranges.into_iter().flatten())
    }
}
