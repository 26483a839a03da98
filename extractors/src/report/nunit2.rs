//! Parses NUnit 2's `TestResult.xml`.

use super::{Element, Format, Parser, ReportBuilder, nunit3};
use crate::dotnet_result_parsing::{self, Assembly};
use crate::number::DecimalMark;
use crate::{Verdict, target_framework};

pub(super) const FORMAT: Format = Format {
    name: "nunit2",
    roots: &["test-results"],
    namespace: "",
    parser: || Box::<NUnit2>::default(),
};

#[derive(Default)]
struct NUnit2 {
    assembly: Assembly,
    /// The name of the latest `TestFixture` suite, which is a test class without its namespace.
    fixture: String,
}

impl Parser for NUnit2 {
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let name = element.get("name").unwrap_or_default();
        match element.name {
            "test-results" => {
                // Durations are in the machine's culture, which does not group thousands.
                report.usual_mark = DecimalMark::Comma;
                report.declared.tests += element.sum(&["total"]);
                report.declared.failed += element.sum(&["failures", "errors"]);
                report.started(element.date_time("date", "time").as_deref());
            }
            "test-suite" => {
                if let file @ Some(_) = dotnet_result_parsing::assembly_file(name) {
                    self.assembly = Assembly { file, framework: target_framework::of_path(name) };
                }
                report.enter_suite(name, verdict(element) == Some(Verdict::Failed));
                if element.has("type", &["TestFixture"]) {
                    name.clone_into(&mut self.fixture);
                    report.time_class(element.get("time"));
                }
            }
            "test-case" => {
                let Some(verdict) = verdict(element) else {
                    return report.unknown_verdict(element.get("result"));
                };
                let mut result = dotnet_result_parsing::result(name, verdict);
                if let Some(fixture) = self.inheriting_fixture(&result.suite) {
                    result = dotnet_result_parsing::result_in(Some(fixture), name, verdict);
                }
                report.add(self.assembly.label(result), element.get("time"));
                report.failure = (verdict == Verdict::Failed).then(|| nunit3::failure(element));
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &str, _: &str, report: &mut ReportBuilder) {
        if name == "test-suite" {
            report.leave_suite();
        } else if name == "test-case" {
            report.end_failure();
        }
    }
}

impl NUnit2 {
    /// Returns the fixture that inherited a test, if `suite` is `Fixture.BaseClass`. An inherited
    /// test is named after both, but only the fixture can be run.
    fn inheriting_fixture<'a>(&self, suite: &'a str) -> Option<&'a str> {
        let is_fixture = |name: &str| {
            name.strip_suffix(&self.fixture)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let (outer, _) = suite.rsplit_once('.')?;
        (!is_fixture(suite) && is_fixture(outer)).then_some(outer)
    }
}

fn verdict(element: &Element<'_>) -> Option<Verdict> {
    Some(match dotnet_result_parsing::nunit_verdict(element.get("result").unwrap_or_default()) {
        Some(verdict) => verdict,
        // Before 2.5 there is no `result`.
        None if element.has("executed", &["false"]) => Verdict::Skipped,
        None if element.has("success", &["false"]) => Verdict::Failed,
        None if element.has("success", &["true"]) => Verdict::Passed,
        None => return None,
    })
}
