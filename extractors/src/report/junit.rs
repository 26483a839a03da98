//! JUnit XML, as Ant defined it and as Surefire and many other runners extend it.

use super::findings::count;
use super::{Element, Format, Parser, Report, is_packaged_class};
use crate::{DiagnosticKind, Granularity, TestResult, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "junit",
    roots: &["testsuites", "testsuite"],
    parser: || Box::<JUnit>::default(),
};

/// CTest fails a test for these reasons, but writes it here as skipped.
const CTEST_COULD_NOT_START: &[&str] =
    &["Unable to find executable", "Required Files Missing", "Fixture dependency failed"];

#[derive(Default)]
struct JUnit {
    /// The names of the enclosing suites.
    suites: Vec<String>,
    case: Option<Case>,
    depth: usize,
    /// The root is one suite with a host name, as Ant and Gradle write it.
    ant_root: bool,
    /// A JVM or .NET runner wrote the report.
    orders_classes: bool,
    surefire_2: bool,
    /// By the roots, and by the outermost suites.
    claimed_failures: [u64; 2],
}

struct Case {
    suite: String,
    name: String,
    duration: Option<String>,
    verdict: Verdict,
    failed_before: bool,
}

impl Parser for JUnit {
    fn open(&mut self, element: &Element<'_>, report: &mut Report) {
        self.orders_classes |= self.shows_jvm_or_dotnet(element);
        self.depth += 1;
        if matches!(element.name, "testsuites" | "testsuite") && self.suites.is_empty() {
            self.claim_failures(element, report);
        }
        match (element.name, &mut self.case) {
            ("testsuite", None) => {
                if self.suites.is_empty() {
                    report.claim(element.get("tests"));
                }
                self.surefire_2 |= is_surefire(element) && element.get("version").is_none();
                self.ant_root |= self.depth == 1 && element.get("hostname").is_some();
                self.suites.push(element.get("name").unwrap_or_default().to_owned());
                report.started(element.get("timestamp"));
            }
            ("testcase", _) => {
                self.end_case(report);
                // pytest writes a time alone for the test that it was interrupted in.
                if element.has_only("time") {
                    let message = "a case has no name, as when pytest is interrupted".to_owned();
                    return report.note(DiagnosticKind::CutOff, message);
                }
                self.case = Some(self.read_case(element));
            }
            ("failure" | "error", Some(case)) => case.verdict = Verdict::Failed,
            ("failure" | "error", None) => {
                report.suite_failed(self.suites.last().map_or("", String::as_str));
            }
            ("skipped", Some(case)) if element.has("message", CTEST_COULD_NOT_START) => {
                case.verdict = Verdict::Failed;
            }
            ("skipped", Some(case)) if case.verdict != Verdict::Failed => {
                case.verdict = Verdict::Skipped
            }
            ("flakyFailure" | "flakyError", Some(case)) => case.failed_before = true,
            _ => {}
        }
    }

    fn close(&mut self, name: &str, _: &str, report: &mut Report) {
        match name {
            "testcase" => self.end_case(report),
            "testsuite" if self.case.is_none() => drop(self.suites.pop()),
            _ => {}
        }
        self.depth = self.depth.saturating_sub(1);
        if self.depth == 0 && self.orders_classes {
            let results = report.extraction.results.iter_mut().rev();
            let unmarked = results.take_while(|result| result.granularity == Granularity::Case);
            unmarked.for_each(|result| result.granularity = Granularity::Suite);
        }
    }
}

impl JUnit {
    /// The root's counts repeat those of its suites, so the greater of the two is taken.
    fn claim_failures(&mut self, header: &Element<'_>, report: &mut Report) {
        let sum = &mut self.claimed_failures[usize::from(header.name == "testsuite")];
        *sum += count(header.get("failures")) + count(header.get("errors"));
        report.claimed.failed = report.claimed.failed.max(*sum);
    }

    fn read_case(&self, element: &Element<'_>) -> Case {
        let enclosing = self.suites.last().map(String::as_str);
        let verdict = if element.has("status", &["fail", "failed", "failure", "error"]) {
            Verdict::Failed
        } else if element.has("status", &["disabled", "notrun", "skipped"])
            || element.has("result", &["skipped"])
        {
            Verdict::Skipped
        } else {
            Verdict::Passed
        };
        let class = element.get("classname").or(enclosing).unwrap_or_default();
        let name = element.get("name").unwrap_or_default();
        // Surefire 2's console counts a nested class's cases as its outer class's.
        let outer = enclosing.filter(|_| self.surefire_2);
        let nested =
            outer.and_then(|outer| Some((outer, class.strip_prefix(outer)?.strip_prefix('$')?)));
        let (suite, name) = nested
            .map_or((class, name.to_owned()), |(outer, inner)| (outer, format!("{inner}.{name}")));
        Case {
            suite: suite.to_owned(),
            name,
            duration: element.get("time").map(str::to_owned),
            verdict,
            failed_before: false,
        }
    }

    fn end_case(&mut self, report: &mut Report) {
        let Some(case) = self.case.take() else { return };
        let result = TestResult {
            suite: case.suite,
            case: Some(case.name),
            flaky: case.failed_before && case.verdict == Verdict::Passed,
            ..TestResult::of_case("", "", case.verdict, Granularity::Case)
        };
        report.add(result, case.duration.as_deref());
    }

    /// The format names no runner, so this goes by the traces that runners leave in it.
    fn shows_jvm_or_dotnet(&self, element: &Element<'_>) -> bool {
        let name = element.get("name").unwrap_or_default();
        match element.name {
            "testsuite" => is_surefire(element) || name.ends_with(".dll"),
            "properties" => self.ant_root && self.depth == 1,
            "property" => name.starts_with("java.") || name.starts_with("sun."),
            // A suite for each class, named with its package, and no source file as scripts have.
            "testcase" => element.get("classname").is_some_and(|class| {
                self.suites.last().is_some_and(|suite| suite == class)
                    && is_packaged_class(class)
                    && element.get("file").is_none()
            }),
            _ => false,
        }
    }
}

fn is_surefire(suite: &Element<'_>) -> bool {
    suite.get("xsi:noNamespaceSchemaLocation").is_some_and(|schema| schema.contains("surefire"))
}
