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
    /// The fewest cases that it can have.
    pub cases: u64,
    /// How many of those are generated at run time, so that each may stand for several.
    pub generated: u64,
    /// Whether all of its cases may be skipped.
    pub may_be_skipped: bool,
}

impl SourceTest {
    /// Creates a test with no cases.
    pub fn new(language: Language, suite: String) -> Self {
        Self {
            language,
            suite,
            module: None,
            source_set: String::new(),
            cases: 0,
            generated: 0,
            may_be_skipped: false,
        }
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
