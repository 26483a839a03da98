//! A project's test history in memory: builds, variants, tests and results.
//!
//! A [`Build`] is one run of CI. It has a [`Job`] for each variant (a configuration, such as a
//! platform or a compiler), and each job has a [`TestResult`] for each test. Start with
//! [`HistoryBuilder`], which collects results into a [`History`].
//!
//! A history is canonical: builds are in order, and variants and tests are numbered by name. So
//! nothing computed from it depends on the order in which its results were added.

mod build_order;
mod builder;
mod code_change;
mod coverage_reference;
mod current_tests;
mod failure;
mod failure_classifier;
mod ids;
mod incremental_build_order;
mod movable_test_groups;
mod per_test_stats;
mod renumber_ids;
mod source_evidence;
mod summary;
mod test_list;
pub mod test_name;
mod test_result;

use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use build_order::{UnorderedBuild, order_builds};
pub use builder::{HistoryBuilder, JobBuilder};
pub use code_change::{Change, ChangedFile, FileStatus, Hunk};
pub use coverage_reference::{BuildCoverage, LazyCoverage};
pub use current_tests::CurrentTests;
pub use failure::Failure;
pub use failure_classifier::{ResultClassifier, ResultFlags};
pub use ids::{BuildId, TestId, VariantId};
pub use incremental_build_order::BuildOrderPrefix;
pub(crate) use movable_test_groups::Unit;
pub use per_test_stats::{TestProfile, VariantFailures};
pub use renumber_ids::{Renumber, Renumbering};
pub use source_evidence::{EvidenceByTest, Signal, SourceEvidence};
pub use summary::{Counts, HistorySummary, VariantSummary};
pub use test_list::TestList;
pub use test_result::{ResultValues, TestResult, Verdict};

/// The name of the only variant in a project that runs its tests in just one configuration.
pub const DEFAULT_VARIANT: &str = "default";

/// A project's builds in order, with the test results of each. Make one with [`HistoryBuilder`].
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    builds: Vec<Build>,
    names: Names,
    jobs: Vec<Job>,
}

/// The variants (CI configurations) and tests that a history's ids refer to. Both lists are sorted
/// by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    variants: Vec<String>,
    tests: Vec<Test>,
}

/// One run of CI: what was built, and when. Its test results are in its [`Job`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Build {
    /// The build's name or number in the CI service, unique in the history.
    pub name: String,
    /// The id of the commit that was built, if known.
    pub commit: Option<String>,
    /// The name of the build's branch, if known.
    pub branch: Option<String>,
    /// The number of the pull request that was built, if any.
    pub pull_request: Option<u64>,
    /// When the build was requested. Its jobs may have waited, or have been rerun days later.
    pub created_at: Option<Timestamp>,
    /// The files and lines that the build changed, if known.
    pub change: Option<Change>,
    /// The per-test coverage that was available before the build ran, if any.
    pub coverage: Option<BuildCoverage>,
    /// What the source code says about each test and the change. Empty if it was not read.
    pub source_evidence: EvidenceByTest,
}

impl Build {
    /// Replaces the id of each test that has source evidence.
    fn renumber_tests(&mut self, new_id: impl Fn(TestId) -> TestId) {
        let evidence = std::mem::take(&mut self.source_evidence).into_iter();
        self.source_evidence = evidence.map(|(test, evidence)| (new_id(test), evidence)).collect();
    }
}

/// A test, which is the smallest thing that is ranked: either a whole suite or one case of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// The test's name, unique in the history. Many datasets have nothing else.
    pub name: String,
    /// The test's suite, such as its class, file or package, if known.
    pub suite: Option<String>,
    /// The name of the case within its suite. `None` if the test is a whole suite, or if only its
    /// name is known.
    pub case: Option<String>,
    /// The module, project or source file that holds the suite, if the runner reports one.
    pub module: Option<String>,
}

impl Test {
    /// Creates a test of which only the name is known.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Returns the test's name as its runner prints it, without the module prefix or number that
    /// makes it unique. Several tests may share a printed name.
    pub fn printed_name(&self) -> &str {
        let suite = self.suite.as_deref().unwrap_or_default();
        test_name::as_printed(&self.name, suite, self.case.as_deref())
    }

    /// Returns a copy of the test whose name is its [printed name](Self::printed_name).
    #[must_use]
    pub fn as_printed(&self) -> Self {
        Self { name: self.printed_name().to_owned(), ..self.clone() }
    }
}

/// The test results of one build in one variant (a CI configuration, such as a platform), with its
/// shards and retries merged.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Job {
    /// The build that the job belongs to.
    pub build: BuildId,
    /// The variant (CI configuration) that the job ran in.
    pub variant: VariantId,
    /// When the job started, if known.
    pub started_at: Option<Timestamp>,
    /// How the job ended. `None` if only its test results are known.
    pub status: Option<JobStatus>,
    /// One result for each test, in the order in which the tests ran.
    pub results: Vec<TestResult>,
    /// How the job's list of tests is known.
    pub test_list: TestList,
    /// Why each failed or flaky test failed, where that is known.
    pub failures: BTreeMap<TestId, Failure>,
    /// Whether the runner counted a failed test that `results` lacks.
    pub has_unnamed_failures: bool,
    /// The tests that the job did not run because its budget or `select` left them out. Empty
    /// unless that was recorded with the job.
    pub deferred: Vec<TestId>,
}

/// How a job ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum JobStatus {
    /// The job ran to its end and succeeded.
    Passed,
    /// The job failed, in a test or in any other step.
    Failed,
    /// The job was cut off, was cancelled or crashed.
    Incomplete,
}

impl JobStatus {
    /// Every job status, from best to worst.
    pub const ALL: [Self; 3] = [Self::Passed, Self::Failed, Self::Incomplete];

    /// Returns the status's name in lower case, as it is serialized.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Incomplete => "incomplete",
        }
    }
}

impl Job {
    /// Creates a job with no results.
    pub fn new(build: BuildId, variant: VariantId) -> Self {
        Self {
            build,
            variant,
            started_at: None,
            status: None,
            results: Vec::new(),
            test_list: TestList::default(),
            failures: BTreeMap::new(),
            has_unnamed_failures: false,
            deferred: Vec::new(),
        }
    }

    /// Returns whether any test failed in this job.
    pub fn has_failures(&self) -> bool {
        self.has_unnamed_failures || self.results.iter().any(|result| result.faults() > 0)
    }

    /// Returns why one of the job's results failed, if that is known.
    pub fn failure(&self, result: &TestResult) -> Option<&Failure> {
        result.has_failed_attempt().then(|| self.failures.get(&result.test)).flatten()
    }

    /// Replaces the id of each of the job's tests.
    fn renumber_tests(&mut self, new_id: impl Fn(TestId) -> TestId) {
        let tests = self.results.iter_mut().map(|result| &mut result.test);
        tests.chain(&mut self.deferred).for_each(|test| *test = new_id(*test));
        let failures = std::mem::take(&mut self.failures).into_iter();
        self.failures = failures.map(|(test, failure)| (new_id(test), failure)).collect();
    }

    /// Returns the results of the tests that really ran, and so can be ranked. Skipped tests and
    /// empty suites are left out.
    pub fn candidates(&self) -> impl Iterator<Item = &TestResult> {
        self.results.iter().filter(|result| result.is_candidate())
    }
}

impl Names {
    /// Returns every variant's id, in order of name.
    pub fn variants(&self) -> impl ExactSizeIterator<Item = VariantId> + use<> {
        (0..self.variants.len()).map(VariantId::new)
    }

    /// Returns a variant's name.
    pub fn variant(&self, id: VariantId) -> &str {
        &self.variants[id.index()]
    }

    /// Looks up a variant's id by its name.
    pub fn find_variant(&self, name: &str) -> Option<VariantId> {
        self.variants.binary_search_by(|known| known.as_str().cmp(name)).ok().map(VariantId::new)
    }

    /// Returns every test with its id, in order of name.
    pub fn tests(&self) -> impl Iterator<Item = (TestId, &Test)> {
        self.tests.iter().enumerate().map(|(index, test)| (TestId::new(index), test))
    }

    /// Returns the test with this id.
    pub fn test(&self, id: TestId) -> &Test {
        &self.tests[id.index()]
    }

    /// Groups tests by the name that their runner prints. Groups are in order of first appearance.
    pub fn group_by_printed_name(
        &self,
        tests: &[TestId],
    ) -> IndexMap<&str, Vec<TestId>, RandomState> {
        let mut groups: IndexMap<_, Vec<_>, _> = IndexMap::default();
        for &id in tests {
            groups.entry(self.test(id).printed_name()).or_default().push(id);
        }
        groups
    }

    /// Looks up a test's id by its name.
    pub fn find_test(&self, name: &str) -> Option<TestId> {
        self.tests.binary_search_by(|known| known.name.as_str().cmp(name)).ok().map(TestId::new)
    }
}

impl History {
    /// Returns the variants and tests that this history's ids refer to.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Returns the builds, oldest first.
    pub fn builds(&self) -> &[Build] {
        &self.builds
    }

    /// Returns the builds, for changing their details. Their names must stay distinct.
    pub fn builds_mut(&mut self) -> &mut [Build] {
        &mut self.builds
    }

    /// Returns the build with this id.
    pub fn build(&self, id: BuildId) -> &Build {
        &self.builds[id.index()]
    }

    /// Returns each build's name and earliest known time, which [`order_builds`] uses to order
    /// builds.
    pub fn build_starts(&self) -> Vec<(&str, Option<Timestamp>)> {
        build_starts(&self.builds, &self.jobs)
    }

    /// Returns every variant's id, in order of name.
    pub fn variants(&self) -> impl ExactSizeIterator<Item = VariantId> + use<> {
        self.names.variants()
    }

    /// Returns a variant's name.
    pub fn variant_name(&self, id: VariantId) -> &str {
        self.names.variant(id)
    }

    /// Returns the tests, sorted by name.
    pub fn tests(&self) -> &[Test] {
        &self.names.tests
    }

    /// Returns the test with this id.
    pub fn test(&self, id: TestId) -> &Test {
        self.names.test(id)
    }

    /// Returns all jobs, sorted by build and then by variant.
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    /// Makes `measured` the per-test coverage of every build. The line numbers in each build's diff
    /// are assumed to match the coverage's.
    pub fn apply_coverage(&mut self, measured: &LazyCoverage) {
        let coverage = Some(BuildCoverage { measured: measured.clone(), mapped_change: None });
        self.builds.iter_mut().for_each(|build| build.coverage.clone_from(&coverage));
    }

    /// Counts the builds that have coverage.
    pub fn builds_with_coverage(&self) -> usize {
        self.builds.iter().filter(|build| build.coverage.is_some()).count()
    }

    /// Returns whether any test that ran has a known duration.
    pub(crate) fn has_durations(&self) -> bool {
        self.jobs.iter().flat_map(Job::candidates).any(|result| result.seconds().is_some())
    }

    /// Returns one variant's jobs, oldest first.
    pub fn jobs_of(&self, variant: VariantId) -> impl DoubleEndedIterator<Item = &Job> {
        self.jobs.iter().filter(move |job| job.variant == variant)
    }
}

fn build_starts<'a>(
    builds: &'a [Build],
    jobs: impl IntoIterator<Item = &'a Job>,
) -> Vec<(&'a str, Option<Timestamp>)> {
    let mut starts: Vec<_> =
        builds.iter().map(|build| (build.name.as_str(), build.created_at)).collect();
    for job in jobs {
        let start = &mut starts[job.build.index()].1;
        *start = earliest(*start, job.started_at);
    }
    starts
}

/// Returns the earlier of two times, ignoring one that is unknown.
pub fn earliest(one: Option<Timestamp>, other: Option<Timestamp>) -> Option<Timestamp> {
    one.into_iter().chain(other).min()
}
