//! What each of a history's tests reaches of the code.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{Touched, match_tests};
use crate::history::{Change, Names, Recalled, Snapshot, TestId};
use crate::matrix::{Bits, Coverage, Matrix};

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
        let change = self.change?;
        let reach = self.fetch()?;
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
        let tests: Vec<_> = names.tests().map(|(_, test)| test).collect();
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

    /// Whether it failed while it was measured, and so may have stopped short.
    pub fn was_cut_short(&self, test: TestId) -> bool {
        self.tests[test.index()].places.iter().any(|&row| self.coverage.has_failed(row))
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
        Touched::new(&self.coverage, change)
    }
}
