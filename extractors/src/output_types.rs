//! The types that extraction returns: test results, totals and diagnostics.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::{AllureId, Failure, JobFacts};

/// Everything read from one log or report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Extraction {
    /// Whether the file is a log or a report.
    pub origin: Origin,
    /// The formats found in the file, such as `surefire` or `junit`.
    pub formats: Vec<String>,
    /// Whether the job ran to its end. False if it was cut off, cancelled or crashed.
    pub complete: bool,
    /// The counts of the file's tests: the sum of the totals that the runners print at their end,
    /// plus any printed results that no such total covers.
    pub totals: Totals,
    /// The test results, grouped by run, each run in the order printed.
    pub results: Vec<TestResult>,
    /// The duration of each JVM class that a report lists with no case. It includes the time of the
    /// class's nested classes.
    #[serde(default)]
    pub empty_class_seconds: BTreeMap<String, f64>,
    /// What ties each result to those in other files, if the file is one of Allure's.
    #[serde(default)]
    pub allure_ids: Vec<AllureId>,
    /// The Gradle test tasks that ended. By default, one that passes prints nothing but its name.
    #[serde(default)]
    pub test_tasks: Vec<TestTask>,
    /// Problems found in the file.
    pub diagnostics: Vec<Diagnostic>,
    /// What the file says about the job that wrote it.
    pub job: JobFacts,
}

impl Default for Extraction {
    /// Returns the extraction of a complete log in which nothing has been found yet.
    fn default() -> Self {
        Self {
            origin: Origin::Log,
            formats: Vec::new(),
            complete: true,
            totals: Totals::default(),
            results: Vec::new(),
            empty_class_seconds: BTreeMap::new(),
            allure_ids: Vec::new(),
            test_tasks: Vec::new(),
            diagnostics: Vec::new(),
            job: JobFacts::default(),
        }
    }
}

impl Extraction {
    /// Adds a diagnostic, and marks the job as incomplete or failed if its kind implies that.
    pub(crate) fn diagnose(&mut self, kind: DiagnosticKind, line: Option<u64>, message: &str) {
        self.complete &= !matches!(kind, DiagnosticKind::CutOff | DiagnosticKind::Crashed);
        self.job.failed |= kind == DiagnosticKind::SuiteFailure;
        self.diagnostics.push(Diagnostic { kind, line, message: message.to_owned() });
    }

    /// Adds `format` to the formats found, unless it is listed already.
    pub(crate) fn note_format(&mut self, format: &str) {
        if !self.formats.iter().any(|known| known == format) {
            self.formats.push(format.to_owned());
        }
    }
}

/// A Gradle task that runs tests.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct TestTask {
    /// The task's project, as a result's `module` spells it. Null for the root project.
    pub module: Option<String>,
    /// The task's name within its project, such as `test` or `integrationTest`.
    pub name: String,
    /// The task's counts. Gradle prints them only if a test failed.
    pub totals: Option<Totals>,
    /// Whether Gradle reused an earlier pass, and ran no test.
    pub is_cached: bool,
}

/// The kind of file that results came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// A job's console output.
    Log,
    /// A test report.
    Report,
}

/// The result of one case, or of a whole suite where the runner prints nothing finer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct TestResult {
    /// The Maven module, Gradle project, .NET assembly or Jest project; for pytest and Cargo, the
    /// source file. Otherwise the package that a monorepo tool's line prefix names.
    pub module: Option<String>,
    /// The workspace package that the test is in, where `module` does not name it: Cargo's package,
    /// or pytest's root folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The configuration that the test ran in, where a job can run the same tests in several: a
    /// Playwright project, a .NET target framework, a tox environment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    /// Which execution of a test runner the result is from, counted from 0 within the log or
    /// report.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub run: u32,
    /// The class, file or package that holds the case, or empty if none is named. For a runner with
    /// no suites, such as CTest, it repeats the case.
    pub suite: String,
    /// The name of the test case. Null if the result is for a whole suite.
    pub case: Option<String>,
    /// Whether the test passed, failed or was skipped.
    pub verdict: Verdict,
    /// The duration in seconds. Null if unknown.
    pub seconds: Option<f64>,
    /// The seconds that the test's class spent outside its cases, as in `@BeforeAll`. Only one case
    /// of each class carries it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixture_seconds: Option<f64>,
    /// The number of test cases that this result stands for, skipped ones included. A result for a
    /// whole suite can stand for many.
    pub count: u64,
    /// The number of failed cases among those that this result stands for.
    pub failures: u64,
    /// The number of skipped cases among those that this result stands for.
    pub skipped: u64,
    /// Whether the test both failed and passed.
    pub flaky: bool,
    /// Whether this result is an attempt that was retried. The next result of the same name, if
    /// there is one, replaces it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retried: bool,
    /// The names of the failed cases, if the result is for a whole suite. Each is `case`,
    /// `Class#case` if its class is not the suite, or `Class` for a class that failed as a whole.
    pub failed_cases: Vec<String>,
    /// Why the test failed, where the file says: one entry for a case, or one for each failed case
    /// of a whole suite.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failure_details: Vec<Failure>,
    /// The durations that were printed for some of a suite's cases, named as in `failed_cases`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub case_seconds: BTreeMap<String, f64>,
    /// Whether this runner's tests are by default reordered as whole suites or as single cases.
    pub granularity: Granularity,
    /// Whether the result is from a run whose output leaves out the names of passing tests. A
    /// history made only of such results would overstate how often tests fail.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// Whether the runner gave no count of the suite's cases, so that `count` is a lower bound.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncounted: bool,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl TestResult {
    /// Builds the result of one case, with no duration.
    pub fn of_case(suite: &str, case: &str, verdict: Verdict, level: Granularity) -> Self {
        Self {
            module: None,
            package: None,
            environment: None,
            run: 0,
            suite: suite.to_owned(),
            case: Some(case.to_owned()),
            verdict,
            seconds: None,
            fixture_seconds: None,
            count: 1,
            failures: u64::from(verdict == Verdict::Failed),
            skipped: u64::from(verdict == Verdict::Skipped),
            flaky: false,
            retried: false,
            failed_cases: Vec::new(),
            failure_details: Vec::new(),
            case_seconds: BTreeMap::new(),
            granularity: level,
            partial: false,
            uncounted: false,
        }
    }

    /// Builds the result of a whole suite from its counts, with no duration.
    pub(crate) fn of_suite(suite: String, counts: Totals, level: Granularity) -> Self {
        let verdict = match counts {
            Totals { failed: 1.., .. } => Verdict::Failed,
            _ if counts.passed() > 0 => Verdict::Passed,
            _ => Verdict::Skipped,
        };
        Self {
            suite,
            case: None,
            count: counts.tests,
            failures: counts.failed,
            skipped: counts.skipped,
            ..Self::of_case("", "", verdict, level)
        }
    }

    /// Builds the result of a suite that prints a verdict and its failed cases, but no count.
    pub(crate) fn of_uncounted_suite(suite: &str, failed: bool, failed_cases: Vec<String>) -> Self {
        let failed = (failed_cases.len() as u64).max(failed.into());
        let counts = Totals { tests: failed.max(1), failed, skipped: 0 };
        Self {
            failed_cases,
            uncounted: true,
            ..Self::of_suite(suite.to_owned(), counts, Granularity::Case)
        }
    }
}

/// The outcome of a test. An error, crash or time-out is `failed`. Verdicts are ordered so that the
/// greatest of several is their combined verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The test did not run, or was expected to fail.
    Skipped,
    /// The test ran and passed.
    Passed,
    /// The test failed, raised an error, crashed or timed out.
    Failed,
}

impl Verdict {
    /// Returns the verdict as it is spelled in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Failed => "failed",
        }
    }
}

/// What counts as one test when tests are reordered: a whole suite, or a single case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Granularity {
    /// A whole class, file or package is one test.
    Suite,
    /// Each test case is one test.
    Case,
}

/// Counts of test executions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Totals {
    /// The number of executions, skipped ones included.
    pub tests: u64,
    /// The number of failures and errors.
    pub failed: u64,
    /// The number of skipped tests.
    pub skipped: u64,
}

impl Totals {
    /// Adds up the counts of `results`.
    pub fn of(results: &[TestResult]) -> Self {
        let each = |r: &TestResult| Self { tests: r.count, failed: r.failures, skipped: r.skipped };
        results.iter().map(each).sum()
    }

    /// Returns the number of executions that neither failed nor were skipped.
    pub fn passed(self) -> u64 {
        self.tests.saturating_sub(self.failed + self.skipped)
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.tests += other.tests;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} run, {} failed, {} skipped", self.tests, self.failed, self.skipped)
    }
}

/// A problem in a log or report that makes its results incomplete or uncertain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Diagnostic {
    /// The kind of problem.
    pub kind: DiagnosticKind,
    /// The line on which the problem shows, counted from 1.
    pub line: Option<u64>,
    /// A description of the problem, for people.
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// The kind of problem that a diagnostic describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum DiagnosticKind {
    /// The file is empty.
    Empty,
    /// The CI service has removed the log, and left a notice in its place.
    Removed,
    /// The job or its log ended early.
    CutOff,
    /// The runner died.
    Crashed,
    /// A test started and never ended, so it has no verdict.
    Unfinished,
    /// The results do not add up to the runner's own total.
    TotalsDiffer,
    /// A failure that belongs to no test, such as a fixture's clean-up.
    SuiteFailure,
    /// Some output could not be parsed, or could not be attributed to a test with certainty.
    Unclear,
}
