//! Parses the `Test.xml` that `ctest -T Test` writes for CDash.

use jiff::Timestamp;

use super::{Element, FailureParts, Format, Parser, ReportBuilder};
use crate::{DiagnosticKind, FailureKind, Granularity, TestResult, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "ctest-xml",
    roots: &["Site"],
    namespace: "",
    parser: || Box::<CTest>::default(),
};

#[derive(Default)]
struct CTest {
    /// Whether a `Testing` element was seen. `Build.xml`, `Coverage.xml` and CDash's other files
    /// have the same root.
    has_testing: bool,
    test: Option<Test>,
    /// The field that the text being read belongs to.
    field: Option<Field>,
    /// The field to fill from the `Value` of the current `NamedMeasurement` element, if that is the
    /// test's duration, completion status or exit code.
    measurement: Option<Field>,
}

#[derive(Default)]
struct Test {
    status: Option<String>,
    name: Option<String>,
    seconds: Option<String>,
    completion: Option<String>,
    /// How a failed test's process ended, such as `Timeout` or `SEGFAULT`.
    exit: Option<String>,
}

#[derive(Clone, Copy)]
enum Field {
    Start,
    Name,
    Seconds,
    Completion,
    Exit,
}

impl Parser for CTest {
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        self.field = None;
        match (element.parent, element.name) {
            ("Site", "Testing") => self.has_testing = true,
            ("Testing", "StartTestTime") => self.field = Some(Field::Start),
            ("TestList", "Test") => report.declared.tests += 1,
            ("Testing", "Test") => {
                let status = element.get("Status").map(str::to_owned);
                self.test = Some(Test { status, ..Test::default() });
            }
            ("Test", "Name") => self.field = Some(Field::Name),
            (_, "NamedMeasurement") => {
                self.measurement = match element.get("name") {
                    Some("Execution Time") => Some(Field::Seconds),
                    Some("Completion Status") => Some(Field::Completion),
                    Some("Exit Code") => Some(Field::Exit),
                    _ => None,
                }
            }
            ("NamedMeasurement", "Value") => self.field = self.measurement,
            _ => {}
        }
    }

    fn wants_text(&self, _: &Element<'_>) -> bool {
        self.field.is_some()
    }

    fn close(&mut self, name: &str, text: &str, report: &mut ReportBuilder) {
        // A test can print measurements of any name. They come after CTest's own.
        let fill = |slot: &mut Option<String>| _ = slot.get_or_insert_with(|| text.to_owned());
        match (self.field.take().filter(|_| !text.is_empty()), &mut self.test) {
            (Some(Field::Start), _) => {
                report.started_at(text.parse().ok().and_then(|at| Timestamp::from_second(at).ok()))
            }
            (Some(Field::Name), Some(test)) => fill(&mut test.name),
            (Some(Field::Seconds), Some(test)) => fill(&mut test.seconds),
            (Some(Field::Completion), Some(test)) => fill(&mut test.completion),
            (Some(Field::Exit), Some(test)) => fill(&mut test.exit),
            _ => {}
        }
        if let Some(test) = self.test.take_if(|_| name == "Test") {
            test.add_to(report);
        }
    }

    fn finish(self: Box<Self>, _: &mut ReportBuilder) -> bool {
        self.has_testing
    }
}

impl Test {
    fn add_to(self, report: &mut ReportBuilder) {
        let verdict = match self.status.as_deref() {
            Some("passed") => Verdict::Passed,
            Some("failed") => Verdict::Failed,
            Some("notrun") => Verdict::Skipped,
            other => return report.unknown_verdict(other),
        };
        let name = self.name.unwrap_or_default();
        // Any other reason not to run a test, such as a missing program, fails CTest's run.
        let is_chosen = |reason: &str| reason == "Disabled" || reason.starts_with("SKIP_");
        if verdict == Verdict::Skipped && !self.completion.as_deref().is_some_and(is_chosen) {
            report.note(DiagnosticKind::SuiteFailure, &format!("{name} could not be started"));
        }
        let result = TestResult::of_case(&name, &name, verdict, Granularity::Case);
        report.add(result, self.seconds.as_deref());
        report.failure =
            self.exit.filter(|_| verdict == Verdict::Failed).and_then(|exit| failure(&exit));
        report.end_failure();
    }
}

/// Returns the failure of a test whose process ended as `exit` says, if it did not simply fail.
pub(super) fn failure(exit: &str) -> Option<FailureParts> {
    const CRASHES: &[&str] =
        &["SEGFAULT", "ILLEGAL", "NUMERICAL", "OTHER_FAULT", "Subprocess aborted", "Child aborted"];
    let kind = match exit {
        "Timeout" => FailureKind::Timeout,
        _ if CRASHES.contains(&exit) => FailureKind::Crash,
        _ => return None,
    };
    Some(FailureParts::stated(kind).with_text(exit, ""))
}
