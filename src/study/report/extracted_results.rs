//! Formats the test results that the `extract` command found in a log or a report.

use failfirst_engine::history::test_name;
use failfirst_extractors::{Diagnostic, DiagnosticKind, Extraction, Verdict};

use crate::common::text_table::sanitize_for_terminal;

/// Formats a file's totals, then each of its results, then its diagnostics.
pub fn extraction(file: &str, extraction: &Extraction) -> String {
    let formats = match &extraction.formats[..] {
        [] => "found no test runner's output".to_owned(),
        formats => formats.join(", "),
    };
    let incomplete = if extraction.complete { "" } else { ", incomplete" };
    let is_failure = |diagnostic: &Diagnostic| diagnostic.kind == DiagnosticKind::SuiteFailure;
    let failed_outside = extraction.diagnostics.iter().any(is_failure);
    let outside = if failed_outside { "; FAILED outside its tests" } else { "" };
    let file = sanitize_for_terminal(file);
    let totals = extraction.totals;
    let mut text = format!("{file}: {totals}{outside} ({formats}{incomplete})\n");
    for result in &extraction.results {
        let verdict =
            if result.verdict == Verdict::Failed { "FAILED" } else { result.verdict.as_str() };
        let seconds = result.seconds.map_or("?".to_owned(), |seconds| format!("{seconds:.3}"));
        let name = match &result.case {
            None if result.uncounted => result.suite.clone(),
            None => format!("{} ({} run)", result.suite, result.count),
            Some(case) => test_name::join(&result.suite, case),
        };
        let flaky = if result.flaky { " (flaky)" } else { "" };
        text +=
            &format!("  {verdict:<7} {seconds:>9} s  {}{flaky}\n", sanitize_for_terminal(&name));
        for case in &result.failed_cases {
            text += &format!("{:25}{}\n", "", sanitize_for_terminal(case));
        }
        for (case, seconds) in &result.case_seconds {
            text += &format!("{:10}{seconds:>9.3} s    {}\n", "", sanitize_for_terminal(case));
        }
    }
    for diagnostic in &extraction.diagnostics {
        let label = if is_failure(diagnostic) { "FAILED" } else { "note" };
        text += &format!("  {label}: {}\n", sanitize_for_terminal(&diagnostic.to_string()));
    }
    text
}
