//! Parses TestNG's `testng-results.xml`.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Element, FailureParts, Format, Parser, ReportBuilder, setup_teardown_time};
use crate::number::{self, DecimalMark};
use crate::{DiagnosticKind, Granularity, TestResult, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "testng",
    roots: &["testng-results"],
    namespace: "",
    parser: || Box::<TestNg>::default(),
};

#[derive(Default)]
struct TestNg {
    class: String,
    /// A hash of the method, instance and arguments of the `test-method` element being read. A
    /// retry of that call has the same hash.
    call: Option<DefaultHasher>,
    /// A hash of the method, instance and arguments of each test call in the current class. These
    /// calls are the last of the report's results, in the same order.
    identities: Vec<u64>,
    /// The seconds spent in the current class's configuration methods, such as `@BeforeClass`.
    fixture_seconds: f64,
}

impl Parser for TestNg {
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let name = element.get("name").unwrap_or_default();
        match element.name {
            "testng-results" => {
                // `total` includes the disabled tests, which are not listed.
                report.declared.tests += element.sum(&["passed", "failed", "skipped"]);
                report.declared.failed += element.sum(&["failed"]);
            }
            "suite" | "test" if element.get("url").is_some() => {
                let message = "its results are in other files, which are not read; \
                               set the reporter's fileFragmentationLevel to 1";
                report.note(DiagnosticKind::CutOff, message);
            }
            // Other zones are abbreviated in ways that are ambiguous, and stay unknown.
            "suite" => {
                let time = element.get("started-at").map(|time| time.trim_end_matches(" UTC"));
                report.started(time.map(|time| time.trim_end_matches(" GMT")));
            }
            "class" => {
                let package = element.get("package").filter(|&package| package != "[default]");
                self.class = package.map_or(name.to_owned(), |package| format!("{package}.{name}"));
            }
            "test-method" if !element.has("is-config", &["true"]) => self.add_call(element, report),
            "test-method" => self.add_configuration_method(element, report),
            "exception" => {
                report.failure.iter_mut().for_each(|parts| parts.set_type(element.get("class")))
            }
            _ => {}
        }
    }

    fn wants_text(&self, element: &Element<'_>) -> bool {
        (element.parent, element.name) == ("param", "value") && self.call.is_some()
    }

    fn close(&mut self, name: &str, text: &str, report: &mut ReportBuilder) {
        match (name, &mut self.call) {
            ("value", Some(call)) => text.hash(call),
            ("test-method", call) => {
                self.identities.extend(call.take().map(|call| call.finish()));
                report.end_failure();
            }
            ("class", _) => {
                let first = report.results.len() - self.identities.len();
                let calls = &mut report.results[first..];
                group_attempts(calls, &std::mem::take(&mut self.identities));
                setup_teardown_time::add(
                    calls,
                    0..calls.len(),
                    std::mem::take(&mut self.fixture_seconds),
                );
            }
            _ => {}
        }
    }
}

impl TestNg {
    fn add_call(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let (verdict, flaky) = match element.get("status") {
            Some("PASS") => (Verdict::Passed, false),
            // A failure that the test's `successPercentage` allows.
            Some("SUCCESS_PERCENTAGE_FAILURE") => (Verdict::Passed, true),
            Some("FAIL") => (Verdict::Failed, false),
            Some("SKIP") => (Verdict::Skipped, false),
            other => return report.unknown_verdict(other),
        };
        let name = element.get("name").unwrap_or_default();
        let mut identity = DefaultHasher::new();
        (name, element.get("signature")).hash(&mut identity);
        self.identities.extend(self.call.replace(identity).map(|unclosed| unclosed.finish()));
        let result = TestResult {
            seconds: report.duration(element.get("duration-ms"), read_milliseconds),
            flaky,
            retried: element.has("retried", &["true"]),
            ..TestResult::of_case(&self.class, name, verdict, Granularity::Suite)
        };
        // An attempt that is retried is written as skipped.
        let has_failed = verdict == Verdict::Failed || result.retried || flaky;
        report.failure = has_failed.then(FailureParts::default);
        report.add(result, None);
    }

    fn add_configuration_method(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let name = element.get("name").unwrap_or_default();
        if element.has("status", &["FAIL"]) {
            let message = format!("the configuration method {}.{name} failed", self.class);
            report.note(DiagnosticKind::SuiteFailure, &message);
        }
        if !serves_other_classes(name) {
            let seconds = element.get("duration-ms").and_then(read_milliseconds);
            self.fixture_seconds += seconds.unwrap_or_default();
        }
    }
}

/// Returns whether a configuration method is likely a `@BeforeSuite` or `@BeforeTest`, which runs
/// once for many classes but is listed under one. The report omits annotations, so this uses the
/// method's name.
fn serves_other_classes(method: &str) -> bool {
    let method = method.to_lowercase();
    method.contains("suite") || method == "beforetest" || method == "aftertest"
}

fn read_milliseconds(text: &str) -> Option<f64> {
    Some(number::seconds(text, DecimalMark::Point)? / 1000.0)
}

/// Reorders a class's test `calls` so that the attempts of each retried call are together, with the
/// final attempt last, and marks that one flaky if it passed. TestNG lists attempts that begin in
/// the same millisecond in any order. `identities` tells calls apart, since the rows of a data
/// provider share a name.
fn group_attempts(calls: &mut [TestResult], identities: &[u64]) {
    let mut first_retried = HashMap::new();
    for (index, (call, identity)) in calls.iter().zip(identities).enumerate() {
        if call.retried {
            first_retried.entry(identity).or_insert(index);
        }
    }
    if first_retried.is_empty() {
        return;
    }
    let mut sorted = Vec::new();
    for (index, (call, identity)) in calls.iter().zip(identities).enumerate() {
        let first = first_retried.get(identity).copied();
        let flaky = call.flaky || first.is_some() && call.verdict == Verdict::Passed;
        sorted.push((first.unwrap_or(index), TestResult { flaky, ..call.clone() }));
    }
    sorted.sort_by_key(|(group, call)| (*group, !call.retried));
    for (slot, (_, call)) in calls.iter_mut().zip(sorted) {
        *slot = call;
    }
}
