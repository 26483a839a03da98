//! NUnit 3's `TestResult.xml`.

use super::{Element, Format, Parser, Report};
use crate::number::DecimalMark;
use crate::{Verdict, dotnet};

pub(super) const FORMAT: Format = Format {
    name: "nunit3",
    // Unity and other hosts write the outermost suite as the root.
    roots: &["test-run", "test-suite"],
    parser: || Box::<NUnit3>::default(),
};

#[derive(Default)]
struct NUnit3 {
    assembly: Option<String>,
}

impl Parser for NUnit3 {
    fn open(&mut self, element: &Element<'_>, report: &mut Report) {
        let name = element.get("name").unwrap_or_default();
        let full_name = element.get("fullname").unwrap_or(name);
        match element.name {
            "test-run" => {
                report.claim(element.get("total"));
                report.started(element.get("start-time"));
            }
            "test-suite" => {
                // A comma can only be a culture's decimal mark: thousands are never grouped.
                report.usual_mark = DecimalMark::Comma;
                report.started(element.get("start-time"));
                self.assembly = dotnet::assembly(name).or(self.assembly.take());
                let by_itself = element.has("site", &["SetUp", "TearDown"])
                    || element.has("runstate", &["NotRunnable"]);
                if by_itself && element.has("result", &["Failed"]) {
                    report.suite_failed(full_name);
                }
            }
            "test-case" => {
                let verdict = match element.get("result") {
                    Some("Passed" | "Warning") => Verdict::Passed,
                    Some("Failed") => Verdict::Failed,
                    _ => Verdict::Skipped,
                };
                let mut result = dotnet::result(full_name, verdict);
                // The short name shows where the fixture's name ends, whatever dots it holds.
                if let Some(fixture) =
                    full_name.strip_suffix(name).and_then(|rest| rest.strip_suffix('.'))
                {
                    (result.suite, result.case) = (fixture.to_owned(), Some(name.to_owned()));
                }
                result.module.clone_from(&self.assembly);
                let duration = element.get("duration").or_else(|| element.get("time"));
                report.add(result, duration.map(str::to_owned));
            }
            _ => {}
        }
    }

    fn close(&mut self, _: &str, _: &mut Report) {}
}
