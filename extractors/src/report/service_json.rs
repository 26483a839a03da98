//! Parses the test reports that GitLab and Jenkins serve as JSON, once they are cut down to one
//! job's results.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::failure_parts::start_of;
use super::json::plain;
use super::{FailureParts, ReportBuilder, is_packaged_class};
use crate::{FailureKind, Granularity, TestResult, Verdict};

/// A job's test report from Jenkins or GitLab, with only the start of each failure's text. The
/// field aliases are GitLab's spelling.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ServiceReport {
    /// The report's suites.
    #[serde(alias = "test_suites")]
    pub suites: Vec<ServiceSuite>,
}

/// A group of cases in a service's test report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServiceSuite {
    /// The suite's name. Jenkins takes it from the JUnit XML, and GitLab uses the job's name.
    pub name: Option<String>,
    /// The suite's cases, if the service listed them.
    #[serde(alias = "test_cases")]
    pub cases: Option<Vec<ServiceCase>>,
}

/// One test case in a service's test report.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ServiceCase {
    #[serde(rename = "className", alias = "classname")]
    class: Option<String>,
    name: Option<String>,
    status: Option<String>,
    #[serde(alias = "execution_time")]
    duration: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(rename = "errorDetails", skip_serializing_if = "Option::is_none")]
    message: Option<Value>,
    /// GitLab's `system_output` has the message and the trace of a failed case.
    #[serde(rename = "errorStackTrace", alias = "system_output")]
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Value>,
}

impl Serialize for ServiceCase {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for ServiceCase {
    /// Reads a case, and keeps its text only if it failed, and then only the start.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut case = Self::deserialize(deserializer)?;
        let has_failed = case.status.as_deref().and_then(verdict) == Some(Verdict::Failed);
        for text in [&mut case.message, &mut case.trace] {
            *text = text.take().filter(|_| has_failed).map(|text| start_of(&plain(&text)).into());
        }
        Ok(case)
    }
}

impl ServiceReport {
    /// The name under which a service's report is stored.
    pub const FILE_NAME: &str = "test-report.json";
}

impl ServiceSuite {
    /// Returns whether the suite lists no case.
    pub fn is_empty(&self) -> bool {
        self.cases.as_ref().is_none_or(Vec::is_empty)
    }
}

/// Adds the cases of a service's JSON report to `report`.
pub(super) fn read(served: ServiceReport, report: &mut ReportBuilder) {
    for cases in served.suites.into_iter().filter_map(|suite| suite.cases) {
        let level =
            if cases.iter().all(is_of_class) { Granularity::Suite } else { Granularity::Case };
        for ServiceCase { class, name, status, duration, file, message, trace } in cases {
            let Some(verdict) = status.as_deref().and_then(verdict) else {
                report.unknown_verdict(status.as_deref());
                continue;
            };
            let class = class.unwrap_or_default();
            let name = name.unwrap_or_default();
            let mut result = TestResult::of_case(&class, &name, verdict, level);
            result.seconds = duration.filter(|seconds| (0.0..1e9).contains(seconds));
            if message.is_some() || trace.is_some() {
                let hinted = (status.as_deref() == Some("error")).then_some(FailureKind::Error);
                let parts = hinted.map(FailureParts::hinted).unwrap_or_default();
                let [message, trace] = [message, trace].map(Option::unwrap_or_default);
                let parts = parts.with_text(&plain(&message), &plain(&trace));
                parts.in_file(&file.unwrap_or_default()).add_to(&mut result);
            }
            report.add(result, None);
        }
    }
}

fn verdict(status: &str) -> Option<Verdict> {
    match status {
        "success" | "PASSED" | "FIXED" => Some(Verdict::Passed),
        "failed" | "error" | "FAILED" | "REGRESSION" => Some(Verdict::Failed),
        "skipped" | "SKIPPED" => Some(Verdict::Skipped),
        _ => None,
    }
}

/// Returns whether a case belongs to a JVM or .NET class, judging by its names, since the services
/// keep nothing else of the runner. Such a class has a package and a capital. So has pytest's
/// `tests.test_cart.TestTotal`, but its module's name rules it out.
fn is_of_class(case: &ServiceCase) -> bool {
    let class = case.class.as_deref().unwrap_or_default();
    let is_module = |part: &str| part.starts_with("test_") || part.ends_with("_test");
    is_packaged_class(class) && !class.rsplit('.').skip(1).any(is_module) && case.file.is_none()
}
