//! NUnit 2's `TestResult.xml`.

use super::{Element, Format, Parser, Report};
use crate::number::DecimalMark;
use crate::{Verdict, dotnet};

pub(super) const FORMAT: Format =
    Format { name: "nunit2", roots: &["test-results"], parser: || Box::<NUnit2>::default() };

#[derive(Default)]
struct NUnit2 {
    suites: Vec<Suite>,
    assembly: Option<String>,
    failed_cases: usize,
}

struct Suite {
    name: String,
    failed: bool,
    /// Failures accounted for when the suite began.
    failures_before: usize,
}

impl Parser for NUnit2 {
    fn open(&mut self, element: &Element<'_>, report: &mut Report) {
        let name = element.get("name").unwrap_or_default();
        match element.name {
            "test-results" => {
                // Durations are in the machine's culture, which does not group thousands.
                report.usual_mark = DecimalMark::Comma;
                report.claim(element.get("total"));
                let start = element.get("date").zip(element.get("time"));
                report.started(start.map(|(date, time)| format!("{date}T{time}")).as_deref());
            }
            "test-suite" => {
                self.assembly = dotnet::assembly(name).or(self.assembly.take());
                let failed = verdict(element) == Verdict::Failed;
                self.suites.push(Suite {
                    name: name.to_owned(),
                    failed,
                    failures_before: self.failed_cases,
                });
            }
            "test-case" => {
                let mut result = dotnet::result(name, verdict(element));
                result.module.clone_from(&self.assembly);
                self.failed_cases += usize::from(result.verdict == Verdict::Failed);
                report.add(result, element.get("time").map(str::to_owned));
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &str, report: &mut Report) {
        if name == "test-suite"
            && let Some(suite) = self.suites.pop()
            && suite.failed
            && suite.failures_before == self.failed_cases
        {
            report.suite_failed(&suite.name);
            // This accounts for the failure of the enclosing suites too.
            self.failed_cases += 1;
        }
    }
}

fn verdict(element: &Element<'_>) -> Verdict {
    match element.get("result") {
        Some("Success") => Verdict::Passed,
        Some("Failure" | "Error" | "NotRunnable" | "Cancelled") => Verdict::Failed,
        Some("Ignored" | "Skipped" | "Inconclusive") => Verdict::Skipped,
        // Before 2.5 there is no `result`.
        _ if element.has("executed", &["false"]) => Verdict::Skipped,
        _ if element.has("success", &["false"]) => Verdict::Failed,
        _ if element.has("success", &["true"]) => Verdict::Passed,
        _ => Verdict::Skipped,
    }
}
