//! Parses the test reports that GitLab and Jenkins serve as JSON, once they are cut down to one
//! job's results.

use std::io::{BufReader, Read};

use serde::{Deserialize, Serialize};

use super::limits::{Limit, MAX_JSON_BYTES};
use super::{ReportBuilder, ReportError, is_packaged_class};
use crate::{Extraction, Granularity, TestResult, Verdict};

/// A job's test report from Jenkins or GitLab, without output or stack traces. The field aliases
/// are GitLab's spelling.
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
pub struct ServiceCase {
    #[serde(rename = "className", alias = "classname")]
    class: Option<String>,
    name: Option<String>,
    status: Option<String>,
    #[serde(alias = "execution_time")]
    duration: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
}

impl ServiceReport {
    /// The suffix of the names of files that are read as a service's report.
    pub const FILE_NAME: &str = "test-report.json";
}

impl ServiceSuite {
    /// Returns whether the suite lists no case.
    pub fn is_empty(&self) -> bool {
        self.cases.as_ref().is_none_or(Vec::is_empty)
    }
}

/// Extracts the results from a service's JSON report.
pub(crate) fn read(input: impl Read) -> Result<Extraction, ReportError> {
    let mut json = input.take(MAX_JSON_BYTES + 1);
    let parsed = serde_json::from_reader(BufReader::new(&mut json));
    if json.limit() == 0 {
        return Err(Limit::Json.into());
    }
    let served: ServiceReport =
        parsed.map_err(|cause| ReportError::NotServiceReport(cause.to_string()))?;
    let mut report = ReportBuilder::default();
    for cases in served.suites.into_iter().filter_map(|suite| suite.cases) {
        let level =
            if cases.iter().all(is_of_class) { Granularity::Suite } else { Granularity::Case };
        for ServiceCase { class, name, status, duration, .. } in cases {
            let Some(verdict) = status.as_deref().and_then(verdict) else {
                report.unknown_verdict(status.as_deref());
                continue;
            };
            let class = class.unwrap_or_default();
            let name = name.unwrap_or_default();
            let mut result = TestResult::of_case(&class, &name, verdict, level);
            result.seconds = duration.filter(|seconds| (0.0..1e9).contains(seconds));
            report.add(result, None);
        }
    }
    Ok(report.finish("service-report"))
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
