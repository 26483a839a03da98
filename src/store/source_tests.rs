//! The test files and classes of a job's commit, from which its unnamed passes are inferred.

use serde::{Deserialize, Serialize};

use super::{Error, JobRecord, Store, StoredFile};

/// A language whose tests can be tracked by file, class or package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Go,
    JavaScript,
    Jvm,
    Python,
    Ruby,
}

/// A test file or class in the source code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SourceTest {
    pub language: Language,
    /// The file or class, spelled as in its runner's report.
    pub suite: String,
    /// The folder of a JVM class's project, unless that is the root. For pytest, the file's path.
    pub module: Option<String>,
    /// A JVM class's folder below `src`, such as `test` or `integrationTest`.
    pub source_set: String,
    pub cases: CaseCounts,
}

/// How many cases a test file or class has, as far as its source code shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CaseCounts {
    /// The fewest that its runner can count. It is 0 if the file may not run at all.
    pub fewest: u64,
    /// The most that it is likely to count, with those that are generated at run time.
    pub most: u64,
    /// The fewest that show no sign of being skipped.
    pub unskipped: u64,
    /// The most that its code is likely to skip.
    pub skippable: u64,
    /// Those that run only under a condition in the code, or from a helper function.
    pub conditional: u64,
}

impl SourceTest {
    /// Creates a test with no cases.
    pub fn new(language: Language, suite: String) -> Self {
        let cases = CaseCounts::default();
        Self { language, suite, module: None, source_set: String::new(), cases }
    }
}

impl std::iter::Sum for CaseCounts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        // The limit leaves room for arithmetic on the sums.
        let add = |one: u64, other| one.saturating_add(other).min(u32::MAX.into());
        counts.fold(Self::default(), |sum, more| Self {
            fewest: add(sum.fewest, more.fewest),
            most: add(sum.most, more.most),
            unskipped: add(sum.unskipped, more.unskipped),
            skippable: add(sum.skippable, more.skippable),
            conditional: add(sum.conditional, more.conditional),
        })
    }
}

impl Language {
    /// Returns the language's name, as it is written in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Go => "Go",
            Self::JavaScript => "JavaScript",
            Self::Jvm => "Java",
            Self::Python => "Python",
            Self::Ruby => "Ruby",
        }
    }
}

impl Store {
    /// Archives a commit's list of tests, for a job's `source_tests`.
    pub fn add_source_tests(&self, tests: &[SourceTest]) -> Result<StoredFile, Error> {
        self.add_json("source-tests.json", &tests)
    }

    /// Reads the list of tests of a job's commit. It is empty if none was made, or it is lost.
    pub fn source_tests(&self, job: &JobRecord) -> Result<Vec<SourceTest>, Error> {
        let file = job.source_tests.as_ref().filter(|file| self.has_file(file));
        file.and_then(|file| file.sha256.as_ref())
            .map_or(Ok(Vec::new()), |hash| self.files.record(hash))
    }
}
