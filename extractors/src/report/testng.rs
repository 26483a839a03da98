//! TestNG's `testng-results.xml`.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Element, Format, Parser, Report};
use crate::number::{self, DecimalMark};
use crate::{DiagnosticKind, Granularity, TestResult, Verdict};

pub(super) const FORMAT: Format =
    Format { name: "testng", roots: &["testng-results"], parser: || Box::<TestNg>::default() };

#[derive(Default)]
struct TestNg {
    class: String,
    call: Option<Call>,
    /// The class's passing calls: each one's identity, and its place in the results.
    passed: Vec<(u64, usize)>,
    retried: HashSet<u64>,
}

/// One call of a test method.
struct Call {
    /// Of its method, instance and arguments, which a retry shares.
    identity: DefaultHasher,
    place: usize,
    was_retried: bool,
}

impl Parser for TestNg {
    fn open(&mut self, element: &Element<'_>, report: &mut Report) {
        let name = element.get("name").unwrap_or_default();
        match element.name {
            "testng-results" => {
                // `total` includes the disabled tests, which are not listed.
                for key in ["passed", "failed", "skipped"] {
                    report.claim(element.get(key));
                }
                report.claim_failed(element.get("failed"));
            }
            "suite" | "test" if element.get("url").is_some() => {
                let message = "its results are in other files, which are not read; \
                               set the reporter's fileFragmentationLevel to 1";
                report.note(DiagnosticKind::CutOff, message.to_owned());
            }
            // Other zones are abbreviated in ways that are ambiguous, and stay unknown.
            "suite" => report.started(
                element
                    .get("started-at")
                    .map(|time| time.trim_end_matches(" UTC").trim_end_matches(" GMT")),
            ),
            "class" => {
                let package = element.get("package").filter(|&package| package != "[default]");
                self.class = package.map_or(name.to_owned(), |package| format!("{package}.{name}"));
            }
            "test-method" if !element.has("is-config", &["true"]) => self.add_call(element, report),
            "test-method" if element.has("status", &["FAIL"]) => {
                let message = format!("the configuration method {}.{name} failed", self.class);
                report.note(DiagnosticKind::SuiteFailure, message);
            }
            _ => {}
        }
    }

    fn wants_text(&self, element: &Element<'_>) -> bool {
        (element.parent, element.name) == ("param", "value") && self.call.is_some()
    }

    fn close(&mut self, name: &str, text: &str, report: &mut Report) {
        let results = &mut report.extraction.results;
        match (name, &mut self.call) {
            ("value", Some(call)) => text.hash(&mut call.identity),
            ("test-method", Some(call)) => {
                if call.was_retried {
                    self.retried.insert(call.identity.finish());
                } else if results[call.place].verdict == Verdict::Passed {
                    self.passed.push((call.identity.finish(), call.place));
                }
                self.call = None;
            }
            // Attempts that begin in the same millisecond are listed in any order.
            ("class", _) => {
                let retried = std::mem::take(&mut self.retried);
                for (identity, place) in self.passed.drain(..) {
                    results[place].flaky |= retried.contains(&identity);
                }
            }
            _ => {}
        }
    }
}

impl TestNg {
    fn add_call(&mut self, element: &Element<'_>, report: &mut Report) {
        let (verdict, flaky) = match element.get("status") {
            Some("PASS") => (Verdict::Passed, false),
            // A failure that the test's `successPercentage` allows.
            Some("SUCCESS_PERCENTAGE_FAILURE") => (Verdict::Passed, true),
            Some("FAIL") => (Verdict::Failed, false),
            Some("SKIP") => (Verdict::Skipped, false),
            other => return report.no_verdict(other),
        };
        let name = element.get("name").unwrap_or_default();
        let mut identity = DefaultHasher::new();
        (name, element.get("signature")).hash(&mut identity);
        let (place, was_retried) =
            (report.extraction.results.len(), element.has("retried", &["true"]));
        self.call = Some(Call { identity, place, was_retried });

        let seconds = report.duration(element.get("duration-ms"), |milliseconds| {
            Some(number::seconds(milliseconds, DecimalMark::Point)? / 1000.0)
        });
        let result = TestResult::of_case(&self.class, name, verdict, Granularity::Suite);
        report.add(TestResult { seconds, flaky, ..result }, None);
    }
}
