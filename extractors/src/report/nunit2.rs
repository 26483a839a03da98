//! NUnit 2's `TestResult.xml`.

use super::{Element, Format, Parser, Report};
use crate::number::DecimalMark;
use crate::target_framework;
use crate::{Verdict, dotnet};

pub(super) const FORMAT: Format =
    Format { name: "nunit2", roots: &["test-results"], parser: || Box::<NUnit2>::default() };

#[derive(Default)]
struct NUnit2 {
    assembly: Option<String>,
    framework: Option<String>,
    /// The last one to open, without its namespace.
    fixture: String,
}

impl Parser for NUnit2 {
    fn open(&mut self, element: &Element<'_>, report: &mut Report) {
        let name = element.get("name").unwrap_or_default();
        match element.name {
            "test-results" => {
                // Durations are in the machine's culture, which does not group thousands.
                report.usual_mark = DecimalMark::Comma;
                report.claim(element.get("total"));
                report.claim_failed(element.get("failures"));
                report.claim_failed(element.get("errors"));
                report.started(element.moment("date", "time").as_deref());
            }
            "test-suite" => {
                if let Some(assembly) = dotnet::assembly(name) {
                    self.assembly = Some(assembly);
                    self.framework = target_framework::of_path(name);
                }
                report.enter_suite(name, verdict(element) == Some(Verdict::Failed));
                if element.has("type", &["TestFixture"]) {
                    name.clone_into(&mut self.fixture);
                    report.time_class(element.get("time"));
                }
            }
            "test-case" => {
                let Some(verdict) = verdict(element) else {
                    return report.no_verdict(element.get("result"));
                };
                let mut result = dotnet::result(name, verdict);
                if let Some(fixture) = self.heir(&result.suite) {
                    result = dotnet::result_in(Some(fixture), name, verdict);
                }
                result.module.clone_from(&self.assembly);
                result.environment.clone_from(&self.framework);
                report.add(result, element.get("time"));
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &str, _: &str, report: &mut Report) {
        if name == "test-suite" {
            report.leave_suite();
        }
    }
}

impl NUnit2 {
    /// An inherited test is named `Fixture.BaseClass.Method`, and only the fixture can be run.
    fn heir<'a>(&self, suite: &'a str) -> Option<&'a str> {
        let is_fixture = |name: &str| {
            name.strip_suffix(&self.fixture)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let (outer, _) = suite.rsplit_once('.')?;
        (!is_fixture(suite) && is_fixture(outer)).then_some(outer)
    }
}

fn verdict(element: &Element<'_>) -> Option<Verdict> {
    Some(match dotnet::nunit_verdict(element.get("result").unwrap_or_default()) {
        Some(verdict) => verdict,
        // Before 2.5 there is no `result`.
        None if element.has("executed", &["false"]) => Verdict::Skipped,
        None if element.has("success", &["false"]) => Verdict::Failed,
        None if element.has("success", &["true"]) => Verdict::Passed,
        None => return None,
    })
}
