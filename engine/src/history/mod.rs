//! A project's test history in memory: builds, variants, tests and results. No I/O.
//!
//! A [`History`] is canonical. Builds are in order, and variants and tests are numbered by name,
//! so nothing computed from it depends on the order in which its rows arrived.

mod build_order;
mod build_order_prefix;
mod builder;
mod change;
mod current;
mod precedents;
mod profile;
mod recalled;
mod renumber;
mod result;
mod shape;
pub mod test_name;
mod unit;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use build_order::{Unordered, place_builds};
pub use build_order_prefix::BuildOrderPrefix;
pub use builder::{Builder, JobSlot};
pub use change::{Change, ChangedFile, FileStatus, Hunk};
pub use current::CurrentTests;
pub use precedents::{Marks, Precedents};
pub use profile::{TestProfile, VariantFailures};
pub use recalled::{Recalled, Snapshot};
pub use renumber::{Renumber, Renumbering};
pub use result::{ResultValues, TestResult, Verdict};
pub use shape::{Counts, Shape, VariantShape};
pub use unit::Unit;

/// The variant of a history that has no others.
pub const DEFAULT_VARIANT: &str = "default";

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(u32);

        impl $name {
            fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("memory runs out before ids do"))
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
id! {
    /// A build's place in its history.
    BuildId
}
id! {
    /// A variant's place among its history's variants, by name.
    VariantId
}
id! {
    /// A test's place among its history's tests, by name.
    TestId
}

#[derive(Clone, Debug, PartialEq)]
pub struct History {
    builds: Vec<Build>,
    names: Names,
    jobs: Vec<Job>,
}

/// What a history's ids stand for. Both lists are sorted by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    variants: Vec<String>,
    tests: Vec<Test>,
}

/// One CI cycle.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Build {
    /// What its source calls it.
    pub name: String,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub pull_request: Option<u64>,
    /// When it was asked for. Its jobs may have waited, or have been run again days later.
    pub created_at: Option<Timestamp>,
    /// None if it is unknown.
    pub change: Option<Change>,
    pub coverage: Option<Recalled>,
}

/// What gets ordered: a suite, or one case of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// Its identity. Many datasets have nothing else.
    pub name: String,
    pub suite: Option<String>,
    pub case: Option<String>,
    pub module: Option<String>,
}

impl Test {
    /// A test of which only the name is known.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Its name as the runner has it. Tests in other modules, and cases of one name, may share that.
    pub fn printed_name(&self) -> &str {
        let suite = self.suite.as_deref().unwrap_or_default();
        test_name::as_printed(&self.name, suite, self.case.as_deref())
    }

    /// The same test under [that name](Self::printed_name).
    #[must_use]
    pub fn as_printed(&self) -> Self {
        Self { name: self.printed_name().to_owned(), ..self.clone() }
    }
}

/// One variant of one build, with its shards and retries merged.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Job {
    pub build: BuildId,
    pub variant: VariantId,
    pub started_at: Option<Timestamp>,
    /// Unknown in datasets that hold only results.
    pub status: Option<JobStatus>,
    /// One for each test, in the order that they ran.
    pub results: Vec<TestResult>,
    /// The tests that a budget left out of it. Only a recorded job knows them.
    pub deferred: Vec<TestId>,
}

/// How a job ended, from best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum JobStatus {
    Passed,
    /// In a test or in anything else.
    Failed,
    /// Cut off, cancelled or crashed.
    Incomplete,
}

impl JobStatus {
    pub const ALL: [Self; 3] = [Self::Passed, Self::Failed, Self::Incomplete];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Incomplete => "incomplete",
        }
    }
}

impl Job {
    pub fn has_failures(&self) -> bool {
        self.results.iter().any(|result| result.faults() > 0)
    }

    /// The results of the tests that a policy orders.
    pub fn candidates(&self) -> impl Iterator<Item = &TestResult> {
        self.results.iter().filter(|result| result.is_candidate())
    }
}

impl Names {
    pub fn variants(&self) -> impl ExactSizeIterator<Item = VariantId> + use<> {
        (0..self.variants.len()).map(VariantId::new)
    }

    pub fn variant(&self, id: VariantId) -> &str {
        &self.variants[id.index()]
    }

    pub fn variant_named(&self, name: &str) -> Option<VariantId> {
        self.variants.binary_search_by(|known| known.as_str().cmp(name)).ok().map(VariantId::new)
    }

    pub fn tests(&self) -> impl Iterator<Item = (TestId, &Test)> {
        self.tests.iter().enumerate().map(|(place, test)| (TestId::new(place), test))
    }

    pub fn test(&self, id: TestId) -> &Test {
        &self.tests[id.index()]
    }

    /// Groups tests by the name that a runner knows them by, in the order first seen.
    pub fn by_printed_name(&self, tests: &[TestId]) -> IndexMap<&str, Vec<TestId>, RandomState> {
        let mut groups: IndexMap<_, Vec<_>, _> = IndexMap::default();
        tests
            .iter()
            .for_each(|&it| groups.entry(self.test(it).printed_name()).or_default().push(it));
        groups
    }

    pub fn test_named(&self, name: &str) -> Option<TestId> {
        self.tests.binary_search_by(|known| known.name.as_str().cmp(name)).ok().map(TestId::new)
    }
}

impl History {
    pub fn names(&self) -> &Names {
        &self.names
    }

    pub fn builds(&self) -> &[Build] {
        &self.builds
    }

    /// The builds, for changing their details. Their names must stay distinct.
    pub fn builds_mut(&mut self) -> &mut [Build] {
        &mut self.builds
    }

    pub fn build(&self, id: BuildId) -> &Build {
        &self.builds[id.index()]
    }

    /// Each build's name and earliest known time, from which [`place_builds`] orders builds.
    pub fn build_starts(&self) -> Vec<(&str, Option<Timestamp>)> {
        build_starts(&self.builds, &self.jobs)
    }

    pub fn variants(&self) -> impl ExactSizeIterator<Item = VariantId> + use<> {
        self.names.variants()
    }

    pub fn variant_name(&self, id: VariantId) -> &str {
        self.names.variant(id)
    }

    pub fn tests(&self) -> &[Test] {
        &self.names.tests
    }

    pub fn test(&self, id: TestId) -> &Test {
        self.names.test(id)
    }

    /// By build, then by variant.
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    /// Has every build go by this coverage, with its change's lines taken as they are.
    pub fn assume_coverage(&mut self, snapshot: &Snapshot) {
        for build in &mut self.builds {
            build.coverage = Some(Recalled { snapshot: snapshot.clone(), carried: None });
        }
    }

    pub fn builds_with_coverage(&self) -> usize {
        self.builds.iter().filter(|build| build.coverage.is_some()).count()
    }

    pub fn has_durations(&self) -> bool {
        self.jobs.iter().flat_map(Job::candidates).any(|result| result.seconds().is_some())
    }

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

/// The earlier of the times that are known.
pub fn earliest(one: Option<Timestamp>, other: Option<Timestamp>) -> Option<Timestamp> {
    one.into_iter().chain(other).min()
}
