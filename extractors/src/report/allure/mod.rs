//! Parses the files of Allure.
//!
//! A runner's adapter writes `results`, with one file for each attempt at a test, or in `version1`
//! one for each suite. A report that is `generated` from them has a file for each attempt too, and
//! lists the tests again in a tree and in a `table`. Each file is extracted by itself, and `join`
//! makes one report of a folder's files.

pub(super) mod generated;
pub(crate) mod join;
mod names;
pub(super) mod results;
pub(crate) mod table;
pub(super) mod version1;

use super::{FailureParts, ReportBuilder, TestName, json};
use crate::{AllureId, FailureKind, TestResult, Verdict};

/// The format of a `*-result.json`.
pub(super) const RESULTS: &str = "allure";
/// The format of a generated report's `data/test-cases/*.json`.
pub(super) const CASES: &str = "allure-report";
/// The format of a generated report's `data/suites.json`.
pub(super) const TREE: &str = "allure-suites";
/// The format of a generated report's `data/suites.csv`.
const TABLE: &str = "allure-csv";

/// One attempt at a test, in any of Allure's files.
#[derive(Default)]
struct Attempt<'a> {
    status: Option<&'a str>,
    message: Option<&'a str>,
    trace: Option<&'a str>,
    /// The start, in milliseconds since 1970.
    start: Option<f64>,
    milliseconds: Option<f64>,
}

impl Attempt<'_> {
    /// Builds the attempt's result, unless it has no verdict.
    fn result(&self, name: TestName) -> Option<TestResult> {
        let status = self.status?.to_ascii_lowercase();
        let mut result = name.result(match &*status {
            "passed" => Verdict::Passed,
            "failed" | "broken" => Verdict::Failed,
            "skipped" | "canceled" | "pending" => Verdict::Skipped,
            _ => return None,
        });
        result.seconds = json::seconds(self.milliseconds);
        if result.verdict == Verdict::Failed {
            let kind = if status == "failed" { FailureKind::Assertion } else { FailureKind::Error };
            let [message, trace] = [self.message, self.trace].map(Option::unwrap_or_default);
            FailureParts::hinted(kind).with_text(message, trace).add_to(&mut result);
        }
        Some(result)
    }

    /// Adds the attempt's result to the report, and returns it.
    fn add_to<'r>(
        &self,
        name: TestName,
        report: &'r mut ReportBuilder,
    ) -> Option<&'r mut TestResult> {
        report.started_at_millisecond(self.start);
        let Some(result) = self.result(name) else {
            report.unknown_verdict(self.status);
            return None;
        };
        report.add(result, None);
        report.results.last_mut()
    }

    /// Adds the attempt's result to the report, with the `id` that ties it to other files.
    fn add_with_id<'r>(
        &self,
        name: TestName,
        id: Option<String>,
        report: &'r mut ReportBuilder,
    ) -> Option<&'r mut TestResult> {
        self.add_to(name, report)?;
        let start = self.start.map(|start| start as i64);
        let id = id.filter(|id| !id.is_empty());
        report.extraction.allure_ids.push(AllureId { id, start });
        report.results.last_mut()
    }
}

/// Returns the milliseconds from a start to a stop. An adapter writes 0 for a time that it lacks.
fn span(start: Option<f64>, stop: Option<f64>) -> Option<f64> {
    Some(stop? - start.filter(|&start| start > 0.0 || stop < Some(1e11))?)
}
