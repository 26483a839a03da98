//! Tests of the extractors, on real runners' output in `fixtures/` and on short written samples.

mod allure;
mod checkout;
mod ci_decorations;
mod ctest;
mod ctest_xml;
mod ctrf;
mod failures_in_logs;
mod failures_in_reports;
mod false_positives;
mod interruptions;
mod job_causes;
mod job_metadata;
mod limits;
mod line_prefixes;
mod names_in_logs;
mod nunit;
mod open_test_reporting;
mod other_runners;
mod property_based;
mod repeated_runs;
mod report_detection;
mod report_durations;
mod report_environments;
mod report_names;
mod report_retries;
mod report_verdicts;
mod reports;
mod retries;
mod runner_output_snapshots;
mod runner_versions_and_options;
mod same_name_disambiguation;
mod surefire;
mod testng_xml;
mod truncated_logs;
mod trx;
mod xunit_xml;

use std::path::{Path, PathBuf};

use failfirst_extractors::{DiagnosticKind, Extraction, extract};

fn log(text: &str) -> Extraction {
    extract("job.log", text.as_bytes()).unwrap()
}

fn fixtures_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

fn fixture_names() -> Vec<String> {
    let entries = std::fs::read_dir(fixtures_folder()).unwrap();
    sorted(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect())
}

fn log_names() -> Vec<String> {
    fixture_names().into_iter().filter(|name| name.ends_with(".log")).collect()
}

fn read(path: &Path) -> Extraction {
    extract(path.to_str().unwrap(), std::fs::File::open(path).unwrap()).unwrap()
}

fn fixture(name: &str) -> Extraction {
    read(&fixtures_folder().join(name))
}

fn fixture_text(name: &str) -> String {
    std::fs::read_to_string(fixtures_folder().join(name)).unwrap()
}

/// Returns each result as `suite::case verdict`.
fn verdicts(extraction: &Extraction) -> Vec<String> {
    let lines = extraction.results.iter().map(|result| {
        let case = result.case.iter().filter(|&case| *case != result.suite);
        let name: Vec<&str> = [&result.suite].into_iter().chain(case).map(String::as_str).collect();
        let flaky = if result.flaky { " flaky" } else { "" };
        let retried = if result.retried { " retried" } else { "" };
        format!("{} {}{flaky}{retried}", name.join("::"), result.verdict.as_str())
    });
    lines.collect()
}

fn totals(extraction: &Extraction) -> (u64, u64, u64) {
    (extraction.totals.tests, extraction.totals.failed, extraction.totals.skipped)
}

fn kinds(extraction: &Extraction) -> Vec<DiagnosticKind> {
    extraction.diagnostics.iter().map(|diagnostic| diagnostic.kind).collect()
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}
