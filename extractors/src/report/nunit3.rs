//! Parses NUnit 3's `TestResult.xml`.

use super::{Element, FailureParts, Format, Parser, ReportBuilder};
use crate::dotnet_result_parsing::{self, Assembly};
use crate::number::DecimalMark;
use crate::{DiagnosticKind, FailureKind, Verdict, target_framework};

pub(super) const FORMAT: Format = Format {
    name: "nunit3",
    // Unity and other hosts write the outermost suite as the root.
    roots: &["test-run", "test-suite"],
    namespace: "",
    parser: || Box::<NUnit3>::default(),
};

#[derive(Default)]
struct NUnit3 {
    /// Whether the file is NUnit's. Other tools have a root `test-suite` too.
    is_nunit: bool,
    assembly: Assembly,
}

impl Parser for NUnit3 {
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let name = element.get("name").unwrap_or_default();
        let full_name = element.get("fullname").unwrap_or(name);
        let verdict = element.get("result").and_then(dotnet_result_parsing::nunit_verdict);
        let failed = verdict == Some(Verdict::Failed);
        // A comma can only be a culture's decimal mark: thousands are never grouped.
        report.usual_mark = DecimalMark::Comma;
        match element.name {
            "test-run" => {
                self.is_nunit = true;
                report.declared.tests += element.sum(&["total"]);
                report.declared.failed += element.sum(&["failed"]);
                report.started(element.get("start-time"));
                report.enter_suite("", failed);
                if element.has("label", &["Cancelled"]) {
                    let message = "the run was cancelled, so tests may be missing";
                    report.note(DiagnosticKind::CutOff, message);
                }
            }
            "test-suite" => {
                self.is_nunit |= !full_name.is_empty();
                report.started(element.get("start-time"));
                if let file @ Some(_) = dotnet_result_parsing::assembly_file(name) {
                    self.assembly =
                        Assembly { file, framework: target_framework::of_path(full_name) };
                }
                report.enter_suite(full_name, failed && !element.has("site", &["Parent"]));
                if element.has("type", &["TestFixture"]) {
                    report.time_class(duration(element));
                }
                let by_itself = element.has("site", &["SetUp", "TearDown"])
                    || element.has("runstate", &["NotRunnable"]);
                if failed && by_itself {
                    report.suite_failed(full_name);
                }
            }
            "test-case" => {
                let Some(verdict) = verdict else {
                    return report.unknown_verdict(element.get("result"));
                };
                self.is_nunit = true;
                // The short name shows where the fixture's name ends, whatever dots it holds.
                let fixture = full_name.strip_suffix(name).and_then(|rest| rest.strip_suffix('.'));
                let result = dotnet_result_parsing::result_in(fixture, full_name, verdict);
                report.add(self.assembly.label(result), duration(element));
                report.failure = failed.then(|| failure(element));
            }
            "setting"
                if name == "ImageTargetFrameworkName" && self.assembly.framework.is_none() =>
            {
                self.assembly.framework =
                    element.get("value").and_then(target_framework::of_full_name);
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &str, _: &str, report: &mut ReportBuilder) {
        if matches!(name, "test-run" | "test-suite") {
            report.leave_suite();
        } else if name == "test-case" {
            report.end_failure();
        }
    }

    fn finish(self: Box<Self>, _: &mut ReportBuilder) -> bool {
        self.is_nunit
    }
}

/// Starts the failure of a `test-case`. NUnit 2 has in `result` what NUnit 3 has in `label`.
pub(super) fn failure(case: &Element<'_>) -> FailureParts {
    let is = |labels: &[&str]| case.has("label", labels) || case.has("result", labels);
    if case.has("site", &["SetUp", "TearDown", "Parent"]) || is(&["Invalid", "NotRunnable"]) {
        FailureParts::stated(FailureKind::Setup)
    } else if is(&["Error"]) {
        FailureParts::hinted(FailureKind::Error)
    } else if is(&["Cancelled"]) {
        FailureParts::default()
    } else {
        FailureParts::hinted(FailureKind::Assertion)
    }
}

/// Returns an element's duration as written. Early versions call the attribute `time`.
fn duration<'a>(element: &'a Element<'_>) -> Option<&'a str> {
    element.get("duration").or_else(|| element.get("time"))
}
