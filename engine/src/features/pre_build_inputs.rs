//! What is known about a build before it runs: its start time, its change, the source evidence and
//! earlier coverage.

use jiff::Timestamp;

use super::TokenCache;
use super::change_proximity::TestFiles;
use crate::coverage::{ChangedCode, CoverageCache, CoverageHandle, MatchedCoverage};
use crate::history::{
    Build, BuildCoverage, Change, ChangedFile, EvidenceByTest, Names, SourceEvidence, TestId,
};

/// What is known about a build before it runs. Get one from [`ContextCache::build_context`].
#[derive(Clone, Copy)]
pub struct BuildContext<'a> {
    /// When the build started, if known.
    pub started_at: Option<Timestamp>,
    /// The files and lines that the build changed, if known.
    pub change: Option<&'a Change>,
    /// The per-test coverage that was available before the build, if any.
    pub coverage: Option<CoverageHandle<'a>>,
    /// What the source code says about the tests and the change, if any test was found in it.
    pub source_evidence: Option<&'a EvidenceByTest>,
    /// The history's test names, tokenized for comparison with the changed paths.
    pub tokens: &'a TokenCache<'a>,
}

/// Caches what the builds of one history share: tokenized test names and matched coverage. Each is
/// computed when a build first needs it.
pub struct ContextCache<'a> {
    tokens: TokenCache<'a>,
    coverage_cache: CoverageCache<'a>,
}

impl<'a> ContextCache<'a> {
    /// Creates an empty cache of tokenized test names and coverage, for the history whose tests are
    /// in `names`.
    pub fn new(names: &'a Names) -> Self {
        Self { tokens: TokenCache::new(names), coverage_cache: CoverageCache::new(names) }
    }

    /// Returns the context of a build with this start time, change and earlier coverage.
    pub fn build_context(
        &'a self,
        started_at: Option<Timestamp>,
        change: Option<&'a Change>,
        coverage: Option<&'a BuildCoverage>,
    ) -> BuildContext<'a> {
        let coverage = coverage.map(|coverage| self.coverage_cache.handle(coverage, change));
        BuildContext { started_at, change, coverage, source_evidence: None, tokens: &self.tokens }
    }

    /// Returns the context of one of the history's builds, which started at this time.
    pub fn of_build(&'a self, build: &'a Build, started_at: Option<Timestamp>) -> BuildContext<'a> {
        let context =
            self.build_context(started_at, build.change.as_ref(), build.coverage.as_ref());
        context.with_source_evidence(Some(&build.source_evidence))
    }
}

impl<'a> BuildContext<'a> {
    pub(crate) fn with_source_evidence(self, evidence: Option<&'a EvidenceByTest>) -> Self {
        Self { source_evidence: evidence.filter(|evidence| !evidence.is_empty()), ..self }
    }

    /// Returns what the source code says about a test, or `None` if it was not found there.
    pub fn evidence_for(&self, test: TestId) -> Option<&'a SourceEvidence> {
        self.source_evidence?.get(&test)
    }

    /// Returns, for each test, its own source file if that is among the changed files. Files are
    /// matched by name. Returns `None` if the change is unknown.
    pub fn own_files(&self, tests: &[TestId]) -> Option<Vec<Option<&'a ChangedFile>>> {
        let files = TestFiles::of(self.change?);
        // Most changes have no test file, and tokenizing the tests' names takes time.
        let find = |&test: &TestId| match files.is_empty() {
            true => None,
            false => files.find(&self.tokens.of(test)?.parts),
        };
        Some(tests.iter().map(find).collect())
    }

    /// Returns, for each test, whether the change adds or edits it, or `None` if the change is
    /// unknown. All the tests in a changed file count as edited, unless the coverage has that
    /// file's lines and so can tell them apart.
    pub(crate) fn changed_tests(
        &self,
        tests: &[TestId],
        matched: &MatchedCoverage,
        changed_code: &ChangedCode<'_>,
    ) -> Option<Vec<bool>> {
        let own_files = self.own_files(tests)?;
        let affected = changed_code.affected_lines();
        let is_changed = |(&test, own): (&TestId, Option<&ChangedFile>)| {
            own.is_some_and(|own| {
                changed_code.file_columns(&own.path).is_none()
                    || !matched.has_case(test)
                    || matched.lines(test).intersects(&affected)
            })
        };
        Some(tests.iter().zip(own_files).map(is_changed).collect())
    }
}
