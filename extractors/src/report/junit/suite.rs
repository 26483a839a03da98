//! What is kept of each suite and case until the report ends.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::environment;
use super::reporter::Reporter;
use crate::report::findings::count;
use crate::report::{Element, Report, fixture_time};
use crate::{TestResult, Verdict};

/// A `testsuite`, or a root `testsuites`.
pub(super) struct Suite {
    pub(super) name: String,
    pub(super) reporter: Reporter,
    /// A JVM or .NET runner wrote it.
    pub(super) is_jvm: bool,
    /// Indexes of other suites.
    pub(super) parent: Option<usize>,
    pub(super) descendants: Range<usize>,
    /// Its own cases, without its descendants'. Removing one leaves its result out of the report.
    pub(super) cases: Vec<Case>,
    /// What its header counts. Failures include errors.
    pub(super) claimed_tests: Option<u64>,
    pub(super) claimed_failures: Option<u64>,
    pub(super) environment: Option<String>,
    /// The source file of the cases that name none.
    pub(super) file: Option<String>,
    time: Option<String>,
}

/// What a `testcase` held that its result does not show.
#[derive(Clone, Copy)]
pub(super) struct Case {
    /// Its index in the report's results.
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
    pub(super) fn new(
        header: &Element<'_>,
        parent: Option<usize>,
        reporter: Reporter,
        report: &mut Report,
    ) -> Self {
        // A root `testsuites` only gathers suites, so its name and counts are not its own cases'.
        let get = |key| header.get(key).filter(|_| header.name == "testsuite");
        let name = get("name").unwrap_or_default().trim();
        let environment = environment::of_header(name, get("hostname"), reporter);
        report.hold(0);
        Self {
            name: report.copy(name),
            reporter,
            is_jvm: false,
            parent,
            descendants: 0..0,
            cases: Vec::new(),
            claimed_tests: get("tests").and_then(|tests| tests.parse().ok()),
            claimed_failures: get("failures")
                .map(|failures| count(Some(failures)) + count(get("errors"))),
            environment: environment.map(|environment| report.copy(&environment)),
            file: get("file").map(|file| report.copy(file)),
            time: get("time").map(|time| report.copy(time)),
        }
    }

    pub(super) fn read_property(&mut self, property: &Element<'_>, report: &mut Report) {
        let name = property.get("name").unwrap_or_default();
        self.reporter = Reporter::of_property(name).unwrap_or(self.reporter);
        // The Android Gradle plugin's.
        if name == "device" {
            self.environment = property.get("value").map(|device| report.copy(device));
        }
    }

    /// The time in its header.
    pub(super) fn seconds(&self, report: &Report) -> Option<f64> {
        report.seconds(self.time.as_deref()?)
    }

    /// The indexes of its cases' results.
    pub(super) fn indexes(&self) -> impl Iterator<Item = usize> + Clone {
        self.cases.iter().map(|case| case.index)
    }

    /// The same indexes, grouped by class and name. Groups and their members keep the report's order.
    pub(super) fn group_by_name(&self, results: &[TestResult]) -> Vec<Vec<usize>> {
        let mut positions = HashMap::with_capacity(self.cases.len());
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for index in self.indexes() {
            let position = *positions.entry(name_of(&results[index])).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Vec::new());
            }
            groups[position].push(index);
        }
        groups
    }

    /// Gives the time that a suite of one class spent outside its cases to one of them.
    pub(super) fn add_fixture_time(&self, report: &mut Report) {
        let Some(first) = self.cases.first() else { return };
        let results = &report.extraction.results;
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
            fixture_time::add_remainder(&mut report.extraction.results, self.indexes(), seconds);
        }
    }
}

/// A result's class and name.
pub(super) fn name_of(result: &TestResult) -> (&str, &str) {
    (&result.suite, result.case.as_deref().unwrap_or_default())
}

pub(super) fn set_verdict(result: &mut TestResult, verdict: Verdict) {
    result.verdict = verdict;
    result.failures = u64::from(verdict == Verdict::Failed);
    result.skipped = u64::from(verdict == Verdict::Skipped);
}

/// Merges the result at `part` into the one at `whole`, where both are parts of one run of a test.
pub(super) fn merge_part(results: &mut [TestResult], whole: usize, part: usize) {
    let TestResult { verdict, seconds, .. } = results[part];
    let whole = &mut results[whole];
    set_verdict(whole, verdict.max(whole.verdict));
    whole.seconds = whole.seconds.into_iter().chain(seconds).reduce(|sum, part| sum + part);
}
