//! What each of a history's tests reaches of the code, and of a build's change.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{locate, match_tests};
use crate::history::{Change, ChangedFile, FileStatus, Names, Recalled, Snapshot, TestId};
use crate::matrix::{Bits, Coverage, Mask, Matrix};

/// The SAP HANA study pads a change by so many lines each way.
const PADDING: u32 = 10;

/// Keeps the coverage that was used last, tied to one history's names.
pub struct Shelf<'a> {
    names: &'a Names,
    recent: Mutex<VecDeque<(String, Arc<Reach>)>>,
}

/// A build's coverage, not yet fetched.
#[derive(Clone, Copy)]
pub struct Recall<'a> {
    shelf: &'a Shelf<'a>,
    snapshot: &'a Snapshot,
    /// The build's, in the coverage's terms.
    pub change: Option<&'a Change>,
}

/// Coverage, by the ids of a history's tests.
pub struct Reach {
    coverage: Arc<Coverage>,
    tests: Vec<Rows>,
}

#[derive(Default)]
struct Rows {
    places: Vec<usize>,
    is_case: bool,
    /// The lines and the methods of a suite that has several rows.
    unions: [OnceLock<Bits>; 2],
}

/// The part of the coverage that a change touches.
pub struct Touched<'a> {
    lines: &'a Matrix,
    /// Each file's place, and its changed lines if they are known.
    files: Vec<(usize, Option<Vec<Range<u32>>>)>,
    /// The changed files that the coverage lacks.
    pub unmeasured: Vec<&'a ChangedFile>,
}

impl<'a> Shelf<'a> {
    pub fn new(names: &'a Names) -> Self {
        Self { names, recent: Mutex::default() }
    }

    pub fn recall(&'a self, recalled: &'a Recalled, change: Option<&'a Change>) -> Recall<'a> {
        let Recalled { snapshot, carried } = recalled;
        Recall { shelf: self, snapshot, change: carried.as_ref().or(change) }
    }
}

impl Recall<'_> {
    /// None only if its file has gone since the history was read.
    pub fn fetch(self) -> Option<Arc<Reach>> {
        let Self { shelf, snapshot: Snapshot { id, fetch }, .. } = self;
        let mut recent = shelf.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, reach)) = recent.iter().find(|(kept, _)| kept == id) {
            return Some(Arc::clone(reach));
        }
        // Each thread plays its own run, and branches take turns.
        recent.truncate(rayon::current_num_threads() + 1);
        let reach = Arc::new(Reach::new(fetch()?, shelf.names));
        recent.push_front((id.clone(), Arc::clone(&reach)));
        Some(reach)
    }

    /// The share of the lines near the change that each test covers, if the coverage has the test.
    pub fn shares_of_change(self, tests: &[TestId]) -> Option<Vec<Option<f64>>> {
        let (change, reach) = (self.change?, self.fetch()?);
        let near = reach.touched(change).padded_lines();
        let count = near.count().max(1) as f64;
        let share = |&test: &TestId| {
            reach.knows(test).then(|| reach.lines(test).count_within(&near) as f64 / count)
        };
        Some(tests.iter().map(share).collect())
    }
}

impl Reach {
    pub fn new(coverage: Arc<Coverage>, names: &Names) -> Self {
        let tests = Vec::from_iter(names.tests().map(|(_, test)| test));
        let matched = match_tests(coverage.tests(), &tests).into_iter().zip(tests);
        let rows = matched.map(|(places, test)| Rows {
            places,
            is_case: test.case.is_some(),
            ..Rows::default()
        });
        Self { tests: rows.collect(), coverage }
    }

    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    pub fn knows(&self, test: TestId) -> bool {
        !self.tests[test.index()].places.is_empty()
    }

    /// Whether the test is one case that it knows. A suite may have gained others since.
    pub fn knows_case(&self, test: TestId) -> bool {
        self.knows(test) && self.tests[test.index()].is_case
    }

    /// Empty for a test that it does not know.
    pub fn lines(&self, test: TestId) -> &Bits {
        self.row(test, self.coverage.lines(), 0)
    }

    pub fn methods(&self, test: TestId) -> &Bits {
        self.row(test, self.coverage.methods(), 1)
    }

    fn row<'a>(&'a self, test: TestId, matrix: &'a Matrix, kind: usize) -> &'a Bits {
        let Rows { places, unions, .. } = &self.tests[test.index()];
        match places[..] {
            [only] => &matrix.rows()[only],
            _ => unions[kind]
                .get_or_init(|| Bits::union(places.iter().map(|&at| &matrix.rows()[at]))),
        }
    }

    /// The old side of `change` must be the code that was measured.
    pub fn touched<'a>(&'a self, change: &'a Change) -> Touched<'a> {
        let (known, lines) = (self.coverage.files(), self.coverage.lines());
        let paths = Vec::from_iter(change.files.iter().map(|file| file.path_before().to_owned()));
        // With no repository at hand, the changed paths are all that there is to match.
        let located = (!self.coverage.is_rooted()).then(|| {
            let found = locate(known, &paths).into_iter().zip(0..);
            let mut found = Vec::from_iter(found.filter_map(|(path, place)| Some((path?, place))));
            found.sort_unstable();
            found
        });
        let place_of = |path: &String| match &located {
            Some(found) => Some(found[found.binary_search_by_key(&&**path, |own| own.0).ok()?].1),
            None => known.binary_search(path).ok(),
        };
        let mut touched = Touched { lines, files: Vec::new(), unmeasured: Vec::new() };
        for (file, path) in change.files.iter().zip(&paths) {
            let hunks = file.hunks.as_ref();
            let changed = hunks.map(|hunks| hunks.iter().map(|hunk| hunk.old_range()).collect());
            match place_of(path).filter(|_| file.status != Some(FileStatus::Added)) {
                Some(place) => touched.files.push((place, changed)),
                None => touched.unmeasured.push(file),
            }
        }
        touched
    }
}

impl Touched<'_> {
    /// Their places in the coverage.
    pub fn files(&self) -> impl Iterator<Item = usize> {
        self.files.iter().map(|&(file, _)| file)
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

    /// The changed lines and, for a change to code that ran outside the tests, its whole file: a
    /// constant or a signature is run at import, and used later.
    pub fn affected_lines(&self) -> Mask {
        let outside = Mask::of(self.lines.width(), self.lines.outside().iter());
        self.mask(|file, lines| {
            let (mut own, near) =
                (self.lines.columns_in(file, lines.clone()), self.at_or_beside(file, lines));
            let is_outside = |column| outside.contains(column);
            let is_wide =
                if own.is_empty() { near.clone().all(is_outside) } else { own.any(is_outside) };
            if is_wide { self.lines.columns_of(file) } else { near }
        })
    }

    fn at_or_beside(&self, file: usize, lines: &Range<u32>) -> Range<usize> {
        let (own, all) = (self.lines.columns_in(file, lines.clone()), self.lines.columns_of(file));
        match own.is_empty() {
            true => all.start.max(own.start.saturating_sub(1))..all.end.min(own.end + 1),
            false => own,
        }
    }

    /// A file whose changed lines are unknown counts whole.
    fn mask(&self, columns: impl Fn(usize, &Range<u32>) -> Range<usize>) -> Mask {
        let mut ranges = Vec::new();
        for (file, changed) in &self.files {
            match changed {
                Some(changed) => ranges.extend(changed.iter().map(|lines| columns(*file, lines))),
                None => ranges.push(self.lines.columns_of(*file)),
            }
        }
        ranges.dedup();
        Mask::of(self.lines.width(), ranges.into_iter().flatten())
    }
}
