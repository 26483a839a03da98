//! Parses the Common Test Report Format, a JSON format with reporters for many runners.

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::Value;

use super::json::{self, Keys, Text};
use super::limits::MAX_ATTEMPTS;
use super::{FailureParts, ReportBuilder, TestName, is_script};
use crate::{FailureKind, TestResult, Verdict};

/// A CTRF report. Reporters differ in the types of many fields, which are therefore any `Value`.
#[derive(Deserialize)]
pub(super) struct Document {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    #[serde(default)]
    tool: Value,
    #[serde(default)]
    summary: Value,
    tests: Vec<Test>,
}

/// A test, or one of its earlier attempts.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    name: Option<Text>,
    status: Option<String>,
    raw_status: Value,
    duration: Value,
    /// The enclosing suites, as a list or joined by ` > `.
    suite: Value,
    file_path: Option<String>,
    message: Option<Text>,
    trace: Option<Text>,
    flaky: Value,
    retries: Value,
    retry_attempts: Option<Vec<Test>>,
    browser: Value,
    device: Value,
    parameters: Value,
}

/// Returns whether a document is CTRF. Early reporters write no `reportFormat`.
pub(super) fn matches(keys: &Keys) -> bool {
    keys.has(1, "reportFormat") && keys.has_value("CTRF")
        || keys.has(1, "results") && keys.has(2, "tool") && keys.has(2, "summary")
}

/// Adds a CTRF report's tests to `report`.
pub(super) fn read(Document { results }: Document, report: &mut ReportBuilder) {
    let Results { tool, summary, tests } = results;
    let count = |key: &str| summary[key].as_u64().map_or(0, |count| count.min(u32::MAX.into()));
    report.declared.tests += count("tests");
    report.declared.failed += count("failed");
    report.started_at_millisecond(summary["start"].as_f64());

    let is_playwright = json::plain(&tool["name"]).to_lowercase().contains("playwright");
    let mut uses: HashMap<_, usize> = HashMap::default();
    for test in tests.iter().filter(|test| test.parameters.is_object()) {
        *uses.entry(test.key()).or_default() += 1;
    }
    for test in &tests {
        let mut name = test.name(is_playwright);
        if let Some(parameters) = test.parameters.as_object().filter(|_| uses[&test.key()] > 1) {
            name.add_parameters(&parameters.values().map(json::plain).collect::<Vec<_>>(), ", ");
        }
        match test.verdict() {
            Some(verdict) => report.add(test.result(name.result(verdict)), None),
            None => report.unknown_verdict(test.status.as_deref()),
        }
    }
}

impl Test {
    /// Returns what the rows of a parameterized test have in common, if their names are the same.
    fn key(&self) -> (Option<&str>, Option<&str>, String) {
        (self.name.as_deref(), self.file_path.as_deref(), self.suite.to_string())
    }

    fn name(&self, is_playwright: bool) -> TestName {
        let title = self.name.as_deref().unwrap_or_default();
        let suites: Vec<&str> = match &self.suite {
            Value::Array(parts) => parts.iter().filter_map(Value::as_str).collect(),
            other => other.as_str().into_iter().flat_map(|all| all.split(" > ")).collect(),
        };
        let of_playwright = || TestName::of_playwright(&suites, title).filter(|_| is_playwright);
        if let Some(name) = TestName::of_pytest(title).or_else(of_playwright) {
            return name;
        }
        let file = self.file();
        let mut name = match suites[..] {
            [] => TestName::in_file(file, title),
            // Jest's titles start with those of their `describe` blocks.
            [first, ref blocks @ ..]
                if is_script(first) && title.starts_with(&blocks.join(" ")) =>
            {
                TestName::in_file(if file.ends_with(first) { file } else { first }, title)
            }
            _ => TestName::in_suites(&suites, title),
        };
        name.set_browser(self.browser.as_str().unwrap_or_default());
        let device = self.device.as_str().filter(|device| !device.is_empty());
        name.environment = device.map(str::to_owned).or(name.environment);
        name
    }

    /// Returns the test's file. Only the name is kept of an absolute path, since the folder of a
    /// checkout can differ between builds.
    fn file(&self) -> &str {
        let path = self.file_path.as_deref().unwrap_or_default();
        let is_absolute = path.starts_with(['/', '\\']) || path.contains(':');
        if is_absolute { path.rsplit(['/', '\\']).next().unwrap_or(path) } else { path }
    }

    fn raw_status(&self) -> String {
        json::plain(&self.raw_status).to_lowercase()
    }

    fn verdict(&self) -> Option<Verdict> {
        const FAILURES: &[&str] = &["broken", "error", "errored", "timedout", "timeout"];
        match &*self.status.as_deref()?.to_lowercase() {
            "passed" => Some(Verdict::Passed),
            "failed" => Some(Verdict::Failed),
            "other" if FAILURES.contains(&&*self.raw_status()) => Some(Verdict::Failed),
            "skipped" | "pending" | "other" => Some(Verdict::Skipped),
            _ => None,
        }
    }

    /// Completes the test's result with its duration, its failure and its earlier attempts.
    fn result(&self, named: TestResult) -> TestResult {
        let mut result = self.attempt(named);
        let attempts = self.retry_attempts.as_deref().unwrap_or_default();
        for attempt in attempts.iter().rev().take(MAX_ATTEMPTS) {
            let Some(verdict) = attempt.verdict() else { continue };
            let case = result.case.as_deref().unwrap_or_default();
            let named = TestResult::of_case(&result.suite, case, verdict, result.granularity);
            result.add_earlier_attempt(attempt.attempt(named));
        }
        // Some reporters give the number of retries that were allowed, but then also `flaky`.
        let was_retried = attempts.is_empty() && self.retries.as_u64() > Some(0);
        result.flaky |=
            result.verdict == Verdict::Passed && self.flaky.as_bool().unwrap_or(was_retried);
        result
    }

    /// Completes a result with the duration and failure of this attempt alone.
    fn attempt(&self, mut result: TestResult) -> TestResult {
        let written = || self.duration.as_str()?.parse().ok();
        result.seconds = json::seconds(self.duration.as_f64().or_else(written));
        let is_flaky = self.flaky == true && self.retry_attempts.is_none();
        if result.verdict == Verdict::Failed || is_flaky && self.message.is_some() {
            let parts = match &*self.raw_status() {
                "timedout" | "timeout" => FailureParts::stated(FailureKind::Timeout),
                "setup_failed" | "teardown_failed" => FailureParts::stated(FailureKind::Setup),
                _ => FailureParts::default(),
            };
            let [message, trace] =
                [&self.message, &self.trace].map(|text| text.as_deref().unwrap_or(""));
            let file = self.file_path.as_deref().unwrap_or_default();
            parts.with_text(message, trace).in_file(file).add_to(&mut result);
        }
        result
    }
}
