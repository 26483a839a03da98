//! What an extractor returns.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Everything read from one log or report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Extraction {
    pub origin: Origin,
    /// The formats found in the file, such as `surefire` or `junit`.
    pub formats: Vec<String>,
    /// False if the job was cut off, cancelled or crashed.
    pub complete: bool,
    /// The runners' closing totals, plus any printed results that no total covers.
    pub totals: Totals,
    /// Run by run, each in the order printed.
    pub results: Vec<TestResult>,
    /// The time of each JVM class that a report lists with no case. It includes that of its nested classes.
    #[serde(default)]
    pub empty_class_seconds: BTreeMap<String, f64>,
    pub diagnostics: Vec<Diagnostic>,
    pub job: JobFacts,
}

impl Extraction {
    pub(crate) fn new(origin: Origin) -> Self {
        Self {
            origin,
            formats: Vec::new(),
            complete: true,
            totals: Totals::default(),
            results: Vec::new(),
            empty_class_seconds: BTreeMap::new(),
            diagnostics: Vec::new(),
            job: JobFacts::default(),
        }
    }

    pub(crate) fn diagnose(&mut self, kind: DiagnosticKind, line: Option<u64>, message: String) {
        self.complete &= !matches!(kind, DiagnosticKind::CutOff | DiagnosticKind::Crashed);
        self.job.failed |= kind == DiagnosticKind::SuiteFailure;
        self.diagnostics.push(Diagnostic { kind, line, message });
    }

    pub(crate) fn note_format(&mut self, format: &str) {
        if !self.formats.iter().any(|known| known == format) {
            self.formats.push(format.to_owned());
        }
    }

    /// Adds a suite whose cases no total counts. Only those that it names are in `totals`.
    pub(crate) fn add_uncounted(&mut self, format: &str, suite: TestResult) {
        let failed = suite.failed_cases.len() as u64;
        self.note_format(format);
        self.totals += Totals { tests: failed, failed, skipped: 0 };
        self.results.push(TestResult { run: self.next_run(), ..suite });
    }

    fn next_run(&self) -> u32 {
        self.results.last().map_or(0, |last| last.run.saturating_add(1))
    }

    /// Notes a run that printed no closing total.
    pub(crate) fn cut_off(&mut self, runner: &str) {
        let message = format!("{runner} stopped before its closing total");
        self.diagnose(DiagnosticKind::CutOff, None, message);
    }

    /// Notes a build that began and did not end, so that more runs may have been to come.
    pub(crate) fn build_cut_off(&mut self, tool: &str) {
        let message = format!("{tool} stopped before the end of its build");
        self.diagnose(DiagnosticKind::CutOff, None, message);
    }

    /// Notes a failure that belongs to no test.
    pub(crate) fn suite_failure(&mut self, line: u64, message: String) {
        self.diagnose(DiagnosticKind::SuiteFailure, Some(line), message);
    }

    /// Adds one run of a runner: its results, and its closing total with that total's line.
    pub(crate) fn add_run(
        &mut self,
        format: &str,
        mut results: Vec<TestResult>,
        closing: Option<(Totals, u64)>,
    ) {
        self.note_format(format);
        let run = self.next_run();
        results.iter_mut().for_each(|result| result.run = run);
        let sum = Totals::of(&results);
        self.totals += closing.map_or(sum, |(total, _)| total);
        if self.results.is_empty() {
            self.results = results;
        } else {
            self.results.extend(results);
        }
        if let Some((total, line)) = closing.filter(|&(total, _)| total != sum) {
            let message = format!("the runner counts {total}, but its results add up to {sum}");
            self.diagnose(DiagnosticKind::TotalsDiffer, Some(line), message);
        }
    }
}

/// The kind of file that results came from.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Log,
    Report,
}

/// The result of one case, or of a whole suite where the runner prints nothing finer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestResult {
    /// The Maven module, Gradle project, .NET assembly or Jest project; for pytest and Cargo, the
    /// source file.
    pub module: Option<String>,
    /// The package of a workspace, where `module` does not name it: Cargo's, or pytest's root folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// One of the configurations in which a job can run the same tests: a Playwright project, a .NET
    /// target framework, a tox environment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    /// Which of the file's runs it belongs to, counted from 0.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub run: u32,
    /// Empty if the source names none. A runner with no suites, such as CTest, repeats the case.
    pub suite: String,
    /// Null for a whole suite.
    pub case: Option<String>,
    pub verdict: Verdict,
    /// Null if unknown.
    pub seconds: Option<f64>,
    /// The time that its class spent outside its cases, as in `@BeforeAll`. One case of the class has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixture_seconds: Option<f64>,
    /// Cases behind this result, skipped ones included.
    pub count: u64,
    pub failures: u64,
    pub skipped: u64,
    /// It both failed and passed.
    pub flaky: bool,
    /// It is an attempt that was retried: the next result of this name, if there is one, replaces it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retried: bool,
    /// A suite's failed cases: `case`, `Class#case` for one of another class, or `Class` for a
    /// class that failed as a whole.
    pub failed_cases: Vec<String>,
    /// The durations that were printed for some of a suite's cases, named as in `failed_cases`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub case_seconds: BTreeMap<String, f64>,
    /// The level at which this runner's tests are ordered by default.
    pub granularity: Granularity,
    /// Its run left passing tests unnamed, so a history made of such results would look red.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// The runner did not count the suite's cases, so `count` is only the least that it can be.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncounted: bool,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl TestResult {
    /// The result of one case, with no duration yet.
    pub(crate) fn of_case(suite: &str, case: &str, verdict: Verdict, level: Granularity) -> Self {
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
            case_seconds: BTreeMap::new(),
            granularity: level,
            partial: false,
            uncounted: false,
        }
    }

    /// The result of a whole suite, with no duration yet.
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

    /// The result of a suite that prints a verdict and its failed cases, but no count.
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

/// An error, crash or time-out is `failed`. Verdicts are ordered so that the greatest of several
/// is their joint verdict.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Skipped,
    Passed,
    Failed,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Failed => "failed",
        }
    }
}

/// What counts as one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Granularity {
    Suite,
    Case,
}

/// Counts of test executions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    /// Skipped ones included.
    pub tests: u64,
    /// Failures and errors.
    pub failed: u64,
    pub skipped: u64,
}

impl Totals {
    pub fn of(results: &[TestResult]) -> Self {
        let each = |r: &TestResult| Self { tests: r.count, failed: r.failures, skipped: r.skipped };
        results.iter().map(each).sum()
    }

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

/// Something that a reader of the results should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub kind: DiagnosticKind,
    /// Counted from 1.
    pub line: Option<u64>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DiagnosticKind {
    /// The file holds nothing.
    Empty,
    /// The service left a notice in place of the log.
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
    /// Something was printed, but could not be read or tied to a test with certainty.
    Unclear,
}

/// What a file says about the job that wrote it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct JobFacts {
    /// The job's name, where the service prints it.
    pub name: Option<String>,
    /// The key in `attributes` of the job's main toolchain, such as `jdk`.
    pub toolchain: Option<String>,
    /// Toolchains and platform, such as `jdk: oraclejdk7` or `os: trusty`.
    pub attributes: BTreeMap<String, String>,
    /// The variables that the build's configuration set. They may hold credentials.
    pub env: BTreeMap<String, String>,
    #[schemars(with = "Option<String>")]
    pub started_at: Option<Timestamp>,
    /// The service or the build tool said that the job failed, whatever its tests did.
    pub failed: bool,
    /// The test runners that it shows, including those that printed no result.
    pub runners: Vec<String>,
    /// The service's id of its build, where the log prints it.
    #[serde(default)]
    pub build_id: Option<u64>,
    /// The service's id of the job itself.
    #[serde(default)]
    pub job_id: Option<u64>,
    /// The commit that it checked out, abbreviated where the log prints no more.
    #[serde(default)]
    pub commit: Option<String>,
    /// The branch or tag that it checked out.
    #[serde(default)]
    pub branch: Option<String>,
    /// The pull request that it checked out.
    pub pull_request: Option<u64>,
    /// The GitHub artifacts that it uploaded.
    pub uploads: Vec<Upload>,
    pub downloads_artifacts: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Upload {
    pub name: String,
    pub id: Option<u64>,
}
