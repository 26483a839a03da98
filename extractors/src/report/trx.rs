//! Parses Visual Studio's TRX, which `dotnet test`, VSTest and MSTest write for any .NET framework.
//!
//! A result names its test by id. The definition with that id, before or after it, has the class.

use std::collections::HashMap;

use super::{Element, FailureParts, Format, Parser, ReportBuilder};
use crate::dotnet_result_parsing::{self, Assembly};
use crate::{DiagnosticKind, FailureKind, Granularity, TestResult, Verdict, target_framework};

pub(super) const FORMAT: Format =
    Format { name: "trx", roots: &["TestRun"], namespace: "", parser: || Box::<Trx>::default() };

/// The outcomes of a run that did not reach its end.
const STOPPED: &[&str] = &["Aborted", "Timeout", "Disconnected", "InProgress", "Pending"];

#[derive(Default)]
struct Trx {
    /// Whether the file is TRX. CppUnit's root has the same name.
    is_trx: bool,
    depth: usize,
    open: Vec<Open>,
    entries: Vec<Entry>,
    definitions: HashMap<String, Definition>,
    /// The id of the test being defined.
    defining: String,
    /// The framework in the `storage` path of the test being defined.
    storage_framework: Option<String>,
    /// The number of TRX result elements that only group other results, such as a data-driven
    /// test's rows, and so are not test cases.
    parents: u64,
    in_run_error: bool,
    failed: bool,
    stopped: bool,
}

/// A TRX result element whose end tag is yet to be read. It is a test case, unless it turns out to
/// contain other results.
struct Open {
    depth: usize,
    entry: usize,
    name: Option<String>,
    outcome: String,
    duration: Option<String>,
    is_parent: bool,
}

/// A TRX result's test id and position, kept so that its class can be looked up once all the
/// `TestDefinitions` have been read.
struct Entry {
    test_id: String,
    parent: Option<usize>,
    /// The index in the report's results, if the entry is a case.
    index: Option<usize>,
}

/// The class and assembly that a test's definition names.
#[derive(Default)]
struct Definition {
    class: Option<String>,
    assembly: Assembly,
}

impl Parser for Trx {
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        self.depth += 1;
        self.is_trx |= element.get("xmlns").is_some_and(|space| space.contains("/TeamTest/"))
            || ["Results", "ResultSummary", "TestDefinitions"].contains(&element.name);
        match (element.parent, element.name) {
            ("TestRun", "Times") => report.started(element.get("start")),
            // Unit, web, load, generic and ordered tests each have an element of their own.
            ("Results" | "InnerResults", name) if name.contains("TestResult") => {
                self.open_result(element, report)
            }
            ("TestDefinitions", _) => {
                self.defining = element.get("id").unwrap_or("").to_owned();
                self.storage_framework = element.get("storage").and_then(target_framework::of_path);
            }
            (_, "TestMethod") if !self.defining.is_empty() => {
                let class = element.get("className").map(dotnet_result_parsing::without_assembly);
                let path = element.get("codeBase").unwrap_or_default();
                report.count_item(self.defining.len() + class.map_or(0, str::len) + path.len());
                let framework = target_framework::of_path(path).or(self.storage_framework.take());
                let assembly =
                    Assembly { file: dotnet_result_parsing::assembly_file(path), framework };
                let definition = Definition { class: class.map(str::to_owned), assembly };
                self.definitions.insert(std::mem::take(&mut self.defining), definition);
            }
            ("TestRun", "ResultSummary") => {
                self.failed |= element.has("outcome", &["Failed"]);
                self.stopped |= element.has("outcome", STOPPED);
                if element.has("outcome", &["Error"]) {
                    report.suite_failed("");
                }
            }
            ("ResultSummary", "Counters") => {
                report.declared.tests += element.sum(&["total"]);
                let failures = ["failed", "error", "timeout", "aborted", "notRunnable"];
                report.declared.failed += element.sum(&failures);
            }
            (_, "RunInfo") => self.in_run_error = element.has("outcome", &["Error", "Failed"]),
            _ => {}
        }
    }

    fn wants_text(&self, element: &Element<'_>) -> bool {
        self.in_run_error && element.name == "Text"
    }

    fn close(&mut self, name: &str, text: &str, report: &mut ReportBuilder) {
        if let Some(result) = self.open.pop_if(|result| result.depth == self.depth) {
            self.close_result(result, report);
        } else if name == "Text" && self.in_run_error && echoes_failed_tests(text) {
            (self.failed, self.in_run_error) = (true, false);
        } else if name == "Text" && self.in_run_error {
            self.stopped |= text.contains("test run was aborted");
        } else if name == "RunInfo" && std::mem::take(&mut self.in_run_error) {
            report.suite_failed("");
        }
        self.depth -= 1;
    }

    fn finish(self: Box<Self>, report: &mut ReportBuilder) -> bool {
        self.name_cases(report);
        // The counters may include the results that only hold others.
        report.declared.tests = report.declared.tests.saturating_sub(self.parents);
        if self.stopped || self.failed && !report.has_failures() {
            report.suite_failed("");
        }
        if self.stopped {
            let message = "the run was aborted, so tests may be missing";
            report.note(DiagnosticKind::CutOff, message);
        }
        self.is_trx
    }
}

impl Trx {
    fn open_result(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let parent = self.open.last_mut().map(|parent| {
            parent.is_parent = true;
            parent.entry
        });
        let name = element.get("testName");
        // MSTest leaves out an attribute that has its default value, and this one's is `Error`.
        let outcome = element.get("outcome").unwrap_or("Error");
        report.enter_suite(name.unwrap_or_default(), verdict(outcome) == Some(Verdict::Failed));
        report.failure = match outcome {
            "Timeout" => Some(FailureParts::stated(FailureKind::Timeout)),
            "NotRunnable" => Some(FailureParts::stated(FailureKind::Setup)),
            _ => (verdict(outcome) == Some(Verdict::Failed)).then(FailureParts::default),
        };
        self.stopped |= ["Aborted", "PassedButRunAborted"].contains(&outcome);
        self.open.push(Open {
            depth: self.depth,
            entry: self.entries.len(),
            name: name.map(str::to_owned),
            outcome: outcome.to_owned(),
            duration: element.get("duration").map(str::to_owned),
            is_parent: false,
        });
        let test_id = element.get("testId").unwrap_or_default().to_owned();
        report.count_item(test_id.len());
        self.entries.push(Entry { test_id, parent, index: None });
    }

    fn close_result(&mut self, ended: Open, report: &mut ReportBuilder) {
        let inherited = || self.open.iter().rev().find_map(|parent| parent.name.as_deref());
        let name = ended.name.as_deref().or_else(inherited).unwrap_or_default();
        match verdict(&ended.outcome) {
            _ if ended.is_parent => self.parents += 1,
            Some(verdict) => {
                let mut result = TestResult::of_case("", name, verdict, Granularity::Suite);
                result.seconds =
                    report.duration(ended.duration.as_deref(), dotnet_result_parsing::time_span);
                self.entries[ended.entry].index = Some(report.results.len());
                report.add(result, None);
                report.end_failure();
            }
            None if ["InProgress", "Disconnected"].contains(&&*ended.outcome) => {
                self.stopped = true;
                report.note(DiagnosticKind::Unfinished, &format!("{name} started and never ended"));
            }
            None => report.unknown_verdict(Some(&ended.outcome)),
        }
        report.failure = None;
        report.leave_suite();
    }

    /// Sets each case's class and assembly from its test's definition.
    fn name_cases(&self, report: &mut ReportBuilder) {
        let undefined = Definition::default();
        let mut found: Vec<&Definition> = Vec::new();
        for Entry { test_id, parent, index } in &self.entries {
            // A data row may have an id of its own, which nothing defines.
            let inherited = parent.map_or(&undefined, |parent| found[parent]);
            let definition = self.definitions.get(test_id).unwrap_or(inherited);
            found.push(definition);
            let Some(index) = *index else { continue };
            let result = &mut report.results[index];

            let name = result.case.take().unwrap_or_default();
            let named = dotnet_result_parsing::result_in(
                definition.class.as_deref(),
                &name,
                result.verdict,
            );
            let failure_details = std::mem::take(&mut result.failure_details);
            *result = TestResult {
                seconds: result.seconds,
                failure_details,
                ..definition.assembly.label(named)
            };
            let added = result.suite.len() + result.module.as_ref().map_or(0, String::len);
            report.count_item(added);
            if report.is_past_limit() {
                return;
            }
        }
    }
}

fn verdict(outcome: &str) -> Option<Verdict> {
    match outcome {
        "Passed" | "PassedButRunAborted" | "Warning" | "Completed" => Some(Verdict::Passed),
        "Failed" | "Error" | "Timeout" | "Aborted" | "NotRunnable" => Some(Verdict::Failed),
        "NotExecuted" | "Inconclusive" | "Pending" => Some(Verdict::Skipped),
        _ => None,
    }
}

/// Returns whether an error of the run only repeats that tests failed. xUnit.net logs each failed
/// test as such an error. Microsoft.Testing.Platform logs its exit status, which is 2 for failed
/// tests.
fn echoes_failed_tests(error: &str) -> bool {
    error.starts_with("[xUnit.net") && error.ends_with("[FAIL]")
        || error.starts_with("Exit code indicates failure: '2'")
}
