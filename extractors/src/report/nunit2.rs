//! NUnit 2's `TestResult.xml`.

use super::{Element, Format, Parser, Report};
use crate::number::DecimalMark;
use crate::{Verdict, dotnet};

pub(super) const FORMAT: Format =
    Format { name: "nunit2", roots: &["test-results"], parser: || Box::<NUnit2>::default() };

#[derive(Default)]
struct NUnit2 {
    assembly: Option<String>,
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
                self.assembly = dotnet::assembly(name).or(self.assembly.take());
                report.enter_suite(name, verdict(element) == Some(Verdict::Failed));
            }
            "test-case" => {
                let Some(verdict) = verdict(element) else {
                    return report.no_verdict(element.get("result"));
                };
                let mut result = dotnet::result(name, verdict);
                result.module.clone_from(&self.assembly);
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
