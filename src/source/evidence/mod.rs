//! Works out what the source code says about each test and a change.
//!
//! A test's evidence depends only on the code, and never on which other tests are asked about. So
//! `order`, each shard's `record` and `mine` all get the same numbers for one build.

mod cases;
mod changed_text;
mod co_change;
mod file_names;
mod reason;
mod references;
mod scored_files;
mod text_match;

use failfirst_engine::history::{Change, SourceEvidence, Test};

use super::git::{Commit, Error, Repo, Tree};
use super::index::{Location, SourceIndex, locate_tests};
use crate::store::EvidenceByName;
use changed_text::ChangedText;
use co_change::CoChange;
use scored_files::ScoredFiles;
use text_match::TextMatcher;

/// A change, with the two versions of the code that it lies between.
pub struct Comparison<'a> {
    /// The repository, which must be the handle that a working tree was read through.
    pub repo: &'a Repo,
    /// The commit that the change is measured from.
    pub base: Commit,
    /// The code under test.
    pub tree: &'a Tree,
    /// The difference between the two.
    pub change: &'a Change,
}

/// What the source code says about one test.
pub struct TestEvidence {
    pub evidence: SourceEvidence,
    /// The test's most direct tie to the change, in words for the user.
    pub reason: Option<String>,
}

impl SourceIndex {
    /// Returns the evidence for each test, or `None` for one that is not found in the source code.
    pub fn evidence(
        &mut self,
        comparison: &Comparison<'_>,
        tests: &[&Test],
    ) -> Result<Vec<Option<TestEvidence>>, Error> {
        let &Comparison { repo, base, tree, change } = comparison;
        let co_change = CoChange::new(&self.recent_commits(repo, base), change);
        let tree = &self.read_tree(repo, tree)?;
        let mut locations = Vec::new();
        let mut dependence = Vec::new();
        let changed = &rayon::in_place_scope(|scope| {
            scope.spawn(|_| locations = locate_tests(tree, tests));
            scope.spawn(|_| dependence = references::dependence(tree, change));
            ChangedText::of(comparison)
        });
        let located = locations.iter().flatten().flat_map(|location| &location.files).copied();
        let matcher = &TextMatcher::new(tree, changed.all_terms(), located);
        let files = ScoredFiles::new(comparison, tree, changed, matcher, dependence, co_change);
        let of_test = |Location { files: own, declarations }| {
            let each = own.into_iter().map(|file| files.of_test(file, &declarations));
            each.reduce(TestEvidence::with)
        };
        Ok(locations.into_iter().map(|location| of_test(location?)).collect())
    }

    /// Returns the evidence for each test, in the form that the store keeps.
    pub fn evidence_by_name(
        &mut self,
        comparison: &Comparison<'_>,
        tests: &[Test],
    ) -> Result<EvidenceByName, Error> {
        let found = self.evidence(comparison, &tests.iter().collect::<Vec<_>>())?;
        let named = |(test, found): (&Test, Option<TestEvidence>)| {
            (test.name.clone(), found.map(|found| found.evidence))
        };
        Ok(EvidenceByName(tests.iter().zip(found).map(named).collect()))
    }
}

impl TestEvidence {
    /// Combines the evidence for two parts of one test, with the reason of the stronger part.
    fn with(self, other: Self) -> Self {
        let evidence = self.evidence.max(other.evidence);
        let stronger = if other.evidence.score() > self.evidence.score() { other } else { self };
        Self { evidence, ..stronger }
    }
}
