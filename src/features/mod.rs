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

use crate::coverage::{Recall, Shelf};
use crate::history::{Change, Names, Recalled, TestId};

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

impl Circumstances<'_> {
    /// For each test, whether the change adds or edits it. That is taken to be so of all the tests
    /// in a changed file, unless the coverage has that file's own lines. None if the change is unknown.
    pub fn changed_tests(&self, tests: &[TestId]) -> Option<Vec<bool>> {
        let in_files_of = |change: &Change| {
            let each = Nearness::of_each(tests, change, self.spellings).into_iter();
            Vec::from_iter(each.map(|near| near.is_some_and(|near| near.is_own_file_changed)))
        };
        let mut is_changed = in_files_of(self.change?);
        let recall = self.coverage.filter(|_| is_changed.contains(&true));
        if let Some((reach, change)) = recall.and_then(|recall| recall.fetch().zip(recall.change)) {
            let touched = reach.touched(change);
            let files = touched.unmeasured.iter().map(|&file| file.clone()).collect();
            let (unmeasured, affected) =
                (in_files_of(&Change { base: None, files }), touched.affected_lines());
            for ((is_changed, &test), is_unmeasured) in
                is_changed.iter_mut().zip(tests).zip(unmeasured)
            {
                *is_changed &=
                    is_unmeasured || !reach.knows_case(test) || reach.lines(test).meets(&affected);
            }
        }
        Some(is_changed)
    }
}
