//! Parses xUnit.net's XML report. Version 1 has one `assembly` of classes; later ones have
//! `assemblies` of collections.

use super::{Element, FailureParts, Format, Parser, ReportBuilder};
use crate::dotnet_result_parsing::{self, Assembly};
use crate::number::DecimalMark;
use crate::{Verdict, target_framework};

pub(super) const FORMAT: Format = Format {
    name: "xunit",
    roots: &["assemblies", "assembly"],
    namespace: "",
    parser: || Box::<XUnit>::default(),
};

#[derive(Default)]
struct XUnit {
    /// Whether the file is xUnit.net's. Windows manifests and Maven's descriptors have the root
    /// `assembly` too.
    is_xunit: bool,
    assembly: Assembly,
    /// The open `class` element's name, in version 1.
    class: Option<String>,
}

impl Parser for XUnit {
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let name = element.get("name");
        match (element.parent, element.name) {
            (_, "assemblies") => self.is_xunit = true,
            (_, "assembly") => {
                self.is_xunit |= element.get("total").or(element.get("run-date")).is_some();
                self.assembly.file = name.and_then(dotnet_result_parsing::assembly_file);
                self.assembly.framework = name.and_then(target_framework::of_path).or_else(|| {
                    element.get("target-framework").and_then(target_framework::of_full_name)
                });
                // Early versions write durations in the machine's culture, with no thousands.
                report.usual_mark = DecimalMark::Comma;
                report.declared.tests += element.sum(&["total"]);
                report.declared.failed += element.sum(&["failed", "errors"]);
                let local = element.date_time("run-date", "run-time");
                report.started(element.get("start-rtf").or(local.as_deref()));
            }
            (_, "class") => self.class = name.map(str::to_owned),
            ("class", "failure") => report.suite_failed(self.class.as_deref().unwrap_or_default()),
            ("errors", "error") => {
                report.suite_failed(name.or(self.assembly.file.as_deref()).unwrap_or_default())
            }
            ("test", "failure") => report
                .failure
                .iter_mut()
                .for_each(|parts| parts.set_type(element.get("exception-type"))),
            (_, "test") => self.add_test(element, report),
            _ => {}
        }
    }

    fn close(&mut self, name: &str, _: &str, report: &mut ReportBuilder) {
        self.class.take_if(|_| name == "class");
        if name == "test" {
            report.end_failure();
        }
    }

    fn finish(self: Box<Self>, _: &mut ReportBuilder) -> bool {
        self.is_xunit
    }
}

impl XUnit {
    fn add_test(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        self.is_xunit |= element.get("result").is_some();
        let verdict = match element.get("result") {
            Some("Pass") => Verdict::Passed,
            Some("Fail") => Verdict::Failed,
            Some("Skip" | "NotRun") => Verdict::Skipped,
            other => return report.unknown_verdict(other),
        };
        let class = element.get("type").or(self.class.as_deref());
        let name = element.get("name").or(element.get("method")).unwrap_or_default();
        let result = dotnet_result_parsing::result_in(class, name, verdict);
        report.add(self.assembly.label(result), element.get("time"));
        let file = element.get("source-file").unwrap_or_default();
        report.failure =
            (verdict == Verdict::Failed).then(|| FailureParts::default().in_file(file));
    }
}
