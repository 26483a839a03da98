//! How well a change matches a failing test's coverage.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Reach, Touched};
use crate::history::TestId;
use crate::matrix::{Bits, Mask};

/// The tests of one job.
pub struct Verdicts<'a> {
    pub reach: &'a Reach,
    pub tests: &'a [TestId],
    /// Places among them.
    pub failing: &'a [usize],
}

/// What ties a change to a test, from the weakest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    #[default]
    None,
    /// The test runs other lines of a changed file.
    File,
    /// Code that ran outside the tests was changed, as a constant or an import.
    Outside,
    /// The test's own file was changed.
    OwnFile,
    /// The test runs a changed line.
    Lines,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Suspicion {
    pub evidence: Evidence,
    /// From 0 to 1, the Ochiai coefficient between the failing tests and those that share the evidence.
    pub score: f64,
}

impl Suspicion {
    /// The greater is the likelier culprit. Indirect evidence counts after any that is direct.
    pub fn strength(&self) -> (Evidence, u64, Evidence) {
        (self.evidence.min(Evidence::OwnFile), self.score.to_bits(), self.evidence)
    }
}

impl Verdicts<'_> {
    /// For each failing test. `is_own_file_changed` takes a place among all the tests.
    pub fn suspect(
        &self,
        touched: &Touched<'_>,
        is_own_file_changed: impl Fn(usize) -> bool,
    ) -> Vec<Suspicion> {
        let lines = self.reach.coverage().lines();
        let changed = touched.changed_lines();
        let row = |place: usize| self.reach.lines(self.tests[place]);
        let whole = touched.whole_files();
        let affected = touched.affected_lines();
        let files_in = |place: usize, mask: &Mask| {
            Bits::from_iter(row(place).within(mask).iter().map(|column| lines.file_of(column)))
        };
        let own = |place: usize| Bits::from_iter(is_own_file_changed(place).then_some(0));
        // Any test may use such code, and those that run its file are likelier to.
        let anywhere = touched.edits_outside().then(|| self.reach.coverage().files().len());
        let outside = |place: usize| match anywhere {
            Some(anywhere) => files_in(place, &affected).iter().chain([anywhere]).collect(),
            None => Bits::default(),
        };
        let kinds = [
            (Evidence::Lines, self.best_scores(|place| row(place).within(&changed))),
            (Evidence::Outside, self.best_scores(outside)),
            (Evidence::OwnFile, self.best_scores(own)),
            (Evidence::File, self.best_scores(|place| files_in(place, &whole))),
        ];
        let strongest = |at: usize| {
            let found = kinds.iter().filter_map(|(evidence, scores)| {
                Some(Suspicion { evidence: *evidence, score: scores[at]? })
            });
            found.max_by_key(Suspicion::strength).unwrap_or_default()
        };
        (0..self.failing.len()).map(strongest).collect()
    }

    /// For each failing test, the greatest Ochiai coefficient of its marks. A line that only the
    /// failing tests run says more than one that every test runs.
    fn best_scores(&self, marks_of: impl Fn(usize) -> Bits) -> Vec<Option<f64>> {
        let marks: Vec<_> = (0..self.tests.len()).map(marks_of).collect();
        let mut counts: HashMap<usize, (f64, f64)> = HashMap::default();
        marks.iter().flat_map(Bits::iter).for_each(|mark| counts.entry(mark).or_default().0 += 1.0);
        let failing = self.failing.iter().map(|&place| &marks[place]);
        failing
            .clone()
            .flat_map(Bits::iter)
            .for_each(|mark| counts.entry(mark).or_default().1 += 1.0);
        let ochiai = |mark: usize| {
            let (all, failed) = counts[&mark];
            failed / (all * self.failing.len() as f64).sqrt()
        };
        failing.map(|marks| marks.iter().map(ochiai).reduce(f64::max)).collect()
    }
}
