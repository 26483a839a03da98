//! A project's test history in memory: builds, variants, tests and results. No I/O.
//!
//! A [`History`] is canonical. Builds are in order, and variants and tests are numbered by name,
//! so nothing computed from it depends on the order in which its rows arrived.

mod builder;
mod order;
mod result;
mod shape;

use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

pub use builder::{Builder, JobSlot};
pub use failfirst_extractors::Verdict;
pub use order::{Unordered, place_builds};
pub use result::TestResult;
pub use shape::{Counts, Shape, VariantShape};

use crate::time::earliest;

/// The variant of a history that has no others.
pub const DEFAULT_VARIANT: &str = "default";

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    variants: Vec<String>,
    tests: Vec<Test>,
    jobs: Vec<Job>,
}

/// One CI cycle.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Build {
    /// What its source calls it.
    pub name: String,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub pull_request: Option<u64>,
    /// When it was asked for. Its jobs may have waited, or have been run again days later.
    pub created_at: Option<Timestamp>,
}

/// What gets ordered: a suite, or one case of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Test {
    /// Its identity. Many datasets have nothing else.
    pub name: String,
    pub suite: Option<String>,
    pub case: Option<String>,
    pub module: Option<String>,
}

/// One variant of one build, with its shards and retries merged.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub build: BuildId,
    pub variant: VariantId,
    pub started_at: Option<Timestamp>,
    /// Unknown in datasets that hold only results.
    pub status: Option<JobStatus>,
    /// One for each test, in the order that they ran.
    pub results: Vec<TestResult>,
}

/// How a job ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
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

    /// Only a job that ran to its end and passed is sure to have reached every test.
    fn reached_every_test(&self) -> bool {
        self.status.is_none_or(|status| status == JobStatus::Passed)
            && !self.has_failures()
            && self.candidates().next().is_some()
    }
}

impl History {
    pub fn builds(&self) -> &[Build] {
        &self.builds
    }

    pub fn build(&self, id: BuildId) -> &Build {
        &self.builds[id.index()]
    }

    /// Each build's name and earliest known time, from which [`place_builds`] orders builds.
    pub fn build_starts(&self) -> Vec<(&str, Option<Timestamp>)> {
        build_starts(&self.builds, &self.jobs)
    }

    pub fn variants(&self) -> impl ExactSizeIterator<Item = VariantId> + use<> {
        (0..self.variants.len()).map(VariantId::new)
    }

    pub fn variant_name(&self, id: VariantId) -> &str {
        &self.variants[id.index()]
    }

    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    pub fn test(&self, id: TestId) -> &Test {
        &self.tests[id.index()]
    }

    /// By build, then by variant.
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    pub fn jobs_of(&self, variant: VariantId) -> impl DoubleEndedIterator<Item = &Job> {
        self.jobs.iter().filter(move |job| job.variant == variant)
    }

    /// The tests that a variant's next build is expected to hold: all those seen since its last
    /// complete, passing job began. Maven stops at the first failing module, so the latest job's
    /// own list is not enough.
    pub fn current_tests(&self, variant: VariantId) -> Vec<TestId> {
        let mut tests = BTreeSet::new();
        for job in self.jobs_of(variant).rev() {
            tests.extend(job.candidates().map(|result| result.test));
            if job.reached_every_test() {
                break;
            }
        }
        tests.into_iter().collect()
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
