//! The record that is kept of each JUnit suite and case until the report ends.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::detect_reporter::Reporter;
use crate::report::{Element, ReportBuilder, setup_teardown_time};
use crate::{TestResult, Verdict, dotnet_result_parsing, target_framework};

/// A `testsuite`, or a root `testsuites`.
pub(super) struct Suite {
    pub(super) name: String,
    pub(super) reporter: Reporter,
    /// Whether a JVM or .NET runner wrote the suite.
    pub(super) is_jvm: bool,
    /// The index of the enclosing suite.
    pub(super) parent: Option<usize>,
    /// The indexes of all suites nested in this one.
    pub(super) descendants: Range<usize>,
    /// The suite's own cases, without its descendants'. Removing one drops its result from the
    /// report.
    pub(super) cases: Vec<Case>,
    /// The number of tests that the suite's `tests` attribute declares.
    pub(super) declared_tests: Option<u64>,
    /// The sum of the suite's `failures` and `errors` attributes.
    pub(super) declared_failures: Option<u64>,
    pub(super) environment: Option<String>,
    /// The suite's `file` attribute: the source file of those of its cases that name no file
    /// themselves.
    pub(super) file: Option<String>,
    time: Option<String>,
}

/// The details of a `testcase` that its result does not record.
#[derive(Clone, Copy, Default)]
pub(super) struct Case {
    /// The case's index in the report's results.
    pub(super) index: usize,
    pub(super) skip: Option<Skip>,
    pub(super) has_failure_element: bool,
    pub(super) has_teardown_error: bool,
}

/// The kind of a `skipped` element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Skip {
    Plain,
    /// Catch2's mark on a test that is allowed to fail.
    MayFail,
    /// Node's mark on a test whose failure does not fail the run.
    Todo,
}

impl Suite {
    /// Builds a suite from its start tag.
    pub(super) fn new(
        header: &Element<'_>,
        parent: Option<usize>,
        reporter: Reporter,
        report: &mut ReportBuilder,
    ) -> Self {
        // A root `testsuites` only gathers suites, so its name and counts are not its own cases'.
        let get = |key| header.get(key).filter(|_| header.name == "testsuite");
        let name = get("name").unwrap_or_default().trim();
        let environment = environment_in_header(name, get("hostname"), reporter);
        report.count_item(0);
        Self {
            name: report.copy(name),
            reporter,
            is_jvm: false,
            parent,
            descendants: 0..0,
            cases: Vec::new(),
            declared_tests: get("tests").and_then(|tests| tests.parse().ok()),
            declared_failures: get("failures").map(|_| header.sum(&["failures", "errors"])),
            environment: environment.map(|environment| report.copy(&environment)),
            file: get("file").map(|file| report.copy(file)),
            time: get("time").map(|time| report.copy(time)),
        }
    }

    /// Reads a `property` element, which can reveal the reporter or a device.
    pub(super) fn read_property(&mut self, property: &Element<'_>, report: &mut ReportBuilder) {
        let name = property.get("name").unwrap_or_default();
        self.reporter = Reporter::of_property(name).unwrap_or(self.reporter);
        // The Android Gradle plugin writes this property.
        if name == "device" {
            self.environment = property.get("value").map(|device| report.copy(device));
        }
    }

    /// Returns the suite's duration in seconds, from its `time` attribute.
    pub(super) fn seconds(&self, report: &ReportBuilder) -> Option<f64> {
        report.seconds(self.time.as_deref()?)
    }

    /// Returns the indexes of the results of the suite's own cases.
    pub(super) fn indexes(&self) -> impl Iterator<Item = usize> + Clone {
        self.cases.iter().map(|case| case.index)
    }

    /// Returns the indexes of the suite's results, grouped by class and name. Groups and their
    /// members keep the report's order.
    pub(super) fn group_by_name(&self, results: &[TestResult]) -> Vec<Vec<usize>> {
        let mut positions = HashMap::with_capacity(self.cases.len());
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for index in self.indexes() {
            let position = *positions.entry(name_of(&results[index])).or_insert(groups.len());
            match groups.get_mut(position) {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        groups
    }

    /// Records the time that a suite of one class spent outside its cases, on one of those cases.
    pub(super) fn add_fixture_time(&self, report: &mut ReportBuilder) {
        let Some(first) = self.cases.first() else { return };
        let results = &report.results;
        // Gradle may put a display name here. Surefire counts a nested class's time in its outer
        // class's too, so a suite that is named `Outer$Inner` has no time of its own.
        let is_class = self.reporter == Reporter::Gradle || results[first.index].suite == self.name;
        // Gradle's time runs from the first attempt to the last, with other classes in between.
        let was_retried = self.indexes().any(|index| results[index].retried);
        if is_class
            && !was_retried
            && self.descendants.is_empty()
            && let Some(seconds) = self.seconds(report)
        {
            setup_teardown_time::add_remainder(&mut report.results, self.indexes(), seconds);
        }
    }
}

/// Returns the configuration that a suite ran in, if its name or `hostname` shows one: a Playwright
/// project, a .NET target framework or a Firebase device.
fn environment_in_header(name: &str, hostname: Option<&str>, reporter: Reporter) -> Option<String> {
    if reporter == Reporter::Playwright {
        hostname.map(str::to_owned)
    } else if dotnet_result_parsing::assembly_file(name).is_some() {
        target_framework::of_path(name)
    } else {
        firebase_device(name).map(str::to_owned)
    }
}

/// Returns the device in a suite's name. Flank names a suite like `Pixel2-30-en-portrait`, and may
/// add a shard.
fn firebase_device(name: &str) -> Option<&str> {
    let end = ["-portrait", "-landscape"]
        .into_iter()
        .find_map(|orientation| Some(name.find(orientation)? + orientation.len()))?;
    let device = &name[..end];
    let version = device.rsplit('-').nth(2)?;
    version.starts_with(|c: char| c.is_ascii_digit()).then_some(device)
}

/// Returns a result's class and name.
pub(super) fn name_of(result: &TestResult) -> (&str, &str) {
    (&result.suite, result.case.as_deref().unwrap_or_default())
}

/// Sets a single case's verdict, and the counts that follow from it.
pub(super) fn set_verdict(result: &mut TestResult, verdict: Verdict) {
    result.verdict = verdict;
    result.failures = u64::from(verdict == Verdict::Failed);
    result.skipped = u64::from(verdict == Verdict::Skipped);
}
