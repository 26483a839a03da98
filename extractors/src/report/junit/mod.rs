//! Parses JUnit XML, as Ant defined it and as Surefire and many other runners extend it.
//!
//! Each `testcase` is first read as one result. Whatever depends on other cases, such as a retry or
//! a subtest, is resolved when the report ends, by one pass in each submodule. Many passes apply
//! only to the suites of one reporter, which `detect_reporter` identifies.

mod allowed_failures;
mod assign_case_packages;
mod case_names;
mod detect_reporter;
mod duplicate_cases;
mod environment;
mod failure;
mod go_reruns;
mod jvm;
mod name_collisions;
mod playwright_retries;
mod retries;
mod subtests_and_teardowns;
mod suite;
mod testcase;

use super::{Element, Format, Parser, ReportBuilder};
use crate::DiagnosticKind;
use detect_reporter::Reporter;
use suite::Suite;
use testcase::TestCase;

pub(super) const FORMAT: Format = Format {
    name: "junit",
    roots: &["testsuites", "testsuite"],
    namespace: "",
    parser: || Box::<JUnit>::default(),
};

#[derive(Default)]
struct JUnit {
    /// All suites, in the order in which they open. A root `testsuites` is one too, with no name.
    suites: Vec<Suite>,
    /// The suites whose start tag has been read and whose end tag has not, outermost first.
    open: Vec<OpenSuite>,
    case: Option<TestCase>,
    depth: usize,
    jvm: jvm::Evidence,
    /// The failures declared by the `testsuites` roots, and by the outermost `testsuite` elements.
    declared_failures: [u64; 2],
}

struct OpenSuite {
    index: usize,
    depth: usize,
    /// Whether the element is a `testsuite`, whose totals cover those of the suites in it.
    has_totals: bool,
}

impl Parser for JUnit {
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        self.depth += 1;
        let is_counted = self.open.last().is_some_and(|open| open.has_totals);
        if matches!(element.name, "testsuites" | "testsuite") && !is_counted {
            self.declare_totals(element, report);
        }
        if self.depth == 1 || element.name == "testsuite" && self.case.is_none() {
            self.open_suite(element, report);
        }
        let Some(suite) = self.open.last().map(|open| &mut self.suites[open.index]) else { return };
        self.jvm.note(element, suite);
        match (element.name, &mut self.case) {
            ("testcase", _) => self.open_case(element, report),
            (_, Some(case)) => case.read_child(element),
            ("testsuite", None) => report.started(element.get("timestamp")),
            ("failure" | "error", None) => report.suite_failed(&suite.name),
            ("property", None) => suite.read_property(element, report),
            _ => {}
        }
    }

    fn wants_text_start(&self, element: &Element<'_>) -> bool {
        self.case.as_ref().is_some_and(|case| case.wants_text_start(element))
    }

    fn skipped_text(&mut self, text: &[u8]) {
        if let Some(case) = &mut self.case {
            case.read_text(text);
        }
    }

    fn close(&mut self, name: &str, text: &str, report: &mut ReportBuilder) {
        match (name, &mut self.case) {
            ("testcase", _) => self.close_case(report),
            (_, Some(case)) => case.close_child(name, text),
            _ => {}
        }
        if let Some(open) = self.open.pop_if(|open| open.depth == self.depth) {
            self.close_suite(open.index, report);
        }
        self.depth = self.depth.saturating_sub(1);
    }

    fn finish(self: Box<Self>, report: &mut ReportBuilder) -> bool {
        let mut suites = self.suites;
        let results = &mut report.results;
        // This compares a header with its cases, so it comes before any case is merged or dropped.
        suites.iter().for_each(|suite| allowed_failures::mark_skipped(suite, results));
        duplicate_cases::drop_repeated_cases(&mut suites, results);
        subtests_and_teardowns::merge_subtests(&mut suites, results);
        subtests_and_teardowns::merge_teardown_errors(&mut suites, results);
        retries::mark(&suites, report);
        for suite in &suites {
            jvm::name_by_top_level_class(suite, report);
            jvm::note_empty_class(suite, report);
            environment::assign(suite, report);
            assign_case_packages::assign_source(suite, report);
            suite.add_fixture_time(report);
        }
        name_collisions::tell_apart(&suites, report);
        assign_case_packages::assign_suite_names(&suites, report);
        report.keep_only(suites.iter().flat_map(Suite::indexes));
        true
    }
}

impl JUnit {
    fn current(&self) -> Option<&Suite> {
        self.open.last().map(|open| &self.suites[open.index])
    }

    /// Adds the test and failure counts in a `testsuite` or `testsuites` tag to those that the
    /// report declares. A `testsuites` root's failures repeat those of its suites, so the greater
    /// of the two sums is used.
    fn declare_totals(&mut self, header: &Element<'_>, report: &mut ReportBuilder) {
        let is_suite = header.name == "testsuite";
        let sum = &mut self.declared_failures[usize::from(is_suite)];
        *sum += header.sum(&["failures", "errors"]);
        report.declared.failed = report.declared.failed.max(*sum);
        if is_suite {
            report.declared.tests += header.sum(&["tests"]);
        }
    }

    fn open_suite(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let inherited = self.current().map_or(Reporter::Other, |parent| parent.reporter);
        let reporter = Reporter::of_header(element).unwrap_or(inherited);
        let parent = self.open.last();
        let has_totals = element.name == "testsuite";
        let suite = Suite::new(element, parent.map(|parent| parent.index), reporter, report);
        self.open.push(OpenSuite { index: self.suites.len(), depth: self.depth, has_totals });
        self.suites.push(suite);
    }

    fn close_suite(&mut self, index: usize, report: &mut ReportBuilder) {
        self.suites[index].descendants = index + 1..self.suites.len();
        if self.open.is_empty() && std::mem::take(&mut self.jvm).is_enough() {
            jvm::order_by_class(&mut self.suites[index..], &mut report.results);
        }
    }

    fn open_case(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        self.close_case(report);
        // pytest writes a time alone for the test that it was interrupted in.
        if element.has_only("time") {
            let message = "a case has no name, as when pytest is interrupted";
            return report.note(DiagnosticKind::CutOff, message);
        }
        let enclosing = self.open.iter().map(|open| &*self.suites[open.index].name);
        self.case = self.current().map(|suite| TestCase::new(element, suite, enclosing));
    }

    fn close_case(&mut self, report: &mut ReportBuilder) {
        if let Some(case) = self.case.take()
            && let Some(open) = self.open.last()
        {
            self.suites[open.index].cases.push(case.add_to(report));
        }
    }
}
