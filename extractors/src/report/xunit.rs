//! xUnit.net's XML. Version 1 has one `assembly` of classes; later ones have `assemblies` of
//! collections.

use super::{Element, Format, Parser, Report};
use crate::number::DecimalMark;
use crate::target_framework;
use crate::{Verdict, dotnet};

pub(super) const FORMAT: Format = Format {
    name: "xunit",
    roots: &["assemblies", "assembly"],
    parser: || Box::<XUnit>::default(),
};

#[derive(Default)]
struct XUnit {
    /// Windows manifests and Maven's descriptors have the root `assembly` too.
    is_xunit: bool,
    assembly: Option<String>,
    framework: Option<String>,
    /// In version 1.
    class: Option<String>,
}

impl Parser for XUnit {
    fn open(&mut self, element: &Element<'_>, report: &mut Report) {
        let name = element.get("name");
        match (element.parent, element.name) {
            (_, "assemblies") => self.is_xunit = true,
            (_, "assembly") => {
                self.is_xunit |= element.get("total").or(element.get("run-date")).is_some();
                self.assembly = name.and_then(dotnet::assembly);
                self.framework = name.and_then(target_framework::of_path).or_else(|| {
                    element.get("target-framework").and_then(target_framework::of_full_name)
                });
                // Early versions write durations in the machine's culture, with no thousands.
                report.usual_mark = DecimalMark::Comma;
                report.claim(element.get("total"));
                report.claim_failed(element.get("failed"));
                report.claim_failed(element.get("errors"));
                let local = element.moment("run-date", "run-time");
                report.started(element.get("start-rtf").or(local.as_deref()));
            }
            (_, "class") => self.class = name.map(str::to_owned),
            ("class", "failure") => report.suite_failed(self.class.as_deref().unwrap_or_default()),
            ("errors", "error") => {
                report.suite_failed(name.or(self.assembly.as_deref()).unwrap_or_default())
            }
            (_, "test") => self.add_test(element, report),
            _ => {}
        }
    }

    fn close(&mut self, name: &str, _: &str, _: &mut Report) {
        self.class.take_if(|_| name == "class");
    }

    fn finish(self: Box<Self>, _: &mut Report) -> bool {
        self.is_xunit
    }
}

impl XUnit {
    fn add_test(&mut self, element: &Element<'_>, report: &mut Report) {
        self.is_xunit |= element.get("result").is_some();
        let verdict = match element.get("result") {
            Some("Pass") => Verdict::Passed,
            Some("Fail") => Verdict::Failed,
            Some("Skip" | "NotRun") => Verdict::Skipped,
            other => return report.no_verdict(other),
        };
        let class = element.get("type").or(self.class.as_deref());
        let name = element.get("name").or(element.get("method")).unwrap_or_default();
        let mut result = dotnet::result_in(class, name, verdict);
        result.module.clone_from(&self.assembly);
        result.environment.clone_from(&self.framework);
        report.add(result, element.get("time"));
    }
}
