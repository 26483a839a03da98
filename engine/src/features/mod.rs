//! What is known of a test before a build. No I/O.
//!
//! A [`Tracker`] is shown builds in order, and is asked for a job's rows before it is shown that
//! job's build. So no row can depend on its own or a later build. Export, replay and `order` all go
//! through it.

mod catalogue;
mod clock;
mod files;
mod nearness;
mod runs;
mod spelling;
mod tracker;

pub use catalogue::{FEATURES, Feature, STUDY_FEATURES};
pub use nearness::Nearness;
pub use runs::Run;
pub use spelling::Spellings;
pub use tracker::Tracker;

use jiff::Timestamp;

use crate::coverage::{Reach, Recall, Shelf, Touched};
use crate::history::{Change, ChangedFile, Names, Recalled, TestId};

/// In the order of [`FEATURES`]. NaN stands for null.
pub type Row = [f64; FEATURES.len()];

/// What is known of a build before it runs.
#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    pub started_at: Option<Timestamp>,
    pub change: Option<&'a Change>,
    pub coverage: Option<Recall<'a>>,
    pub spellings: &'a Spellings<'a>,
}

/// What is worked out from a history's names when a build first needs it, and kept for the others.
pub struct Lookups<'a> {
    spellings: Spellings<'a>,
    shelf: Shelf<'a>,
}

impl<'a> Lookups<'a> {
    pub fn new(names: &'a Names) -> Self {
        Self { spellings: Spellings::new(names), shelf: Shelf::new(names) }
    }

    pub fn circumstances(
        &'a self,
        started_at: Option<Timestamp>,
        change: Option<&'a Change>,
        coverage: Option<&'a Recalled>,
    ) -> Circumstances<'a> {
        let coverage = coverage.map(|recalled| self.shelf.recall(recalled, change));
        Circumstances { started_at, change, coverage, spellings: &self.spellings }
    }
}

impl<'a> Circumstances<'a> {
    /// For each test, its own file if that is in the change. None if the change is unknown.
    pub fn own_files(&self, tests: &[TestId]) -> Option<Vec<Option<&'a ChangedFile>>> {
        Some(nearness::own_files(tests, &self.change?.files, self.spellings))
    }

    /// For each test, whether the change adds or edits it. That is taken to be so of all the tests
    /// in a changed file, unless the coverage has that file's own lines.
    pub fn changed_tests(
        &self,
        tests: &[TestId],
        reach: &Reach,
        touched: &Touched<'_>,
    ) -> Option<Vec<bool>> {
        let own_files = self.own_files(tests)?;
        let affected = touched.affected_lines();
        let is_changed = |(&test, own): (&TestId, Option<&ChangedFile>)| {
            own.is_some_and(|own| {
                !touched.is_measured(&own.path)
                    || !reach.knows_case(test)
                    || reach.lines(test).meets(&affected)
            })
        };
        Some(tests.iter().zip(own_files).map(is_changed).collect())
    }
}
