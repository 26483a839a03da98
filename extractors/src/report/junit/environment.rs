//! Finds the configuration that a JUnit report says a suite ran in: a Playwright project, a device,
//! a browser or a .NET target framework. It becomes the `environment` of the suite's results.

use super::detect_reporter::Reporter;
use super::suite::Suite;
use crate::report::ReportBuilder;

/// Sets `environment` in a suite's results to the browser, device, Playwright project or .NET
/// framework that the suite ran in, and strips that prefix from their class and case names.
pub(super) fn assign(suite: &Suite, report: &mut ReportBuilder) {
    let is_karma = suite.reporter == Reporter::Karma;
    let environment =
        if is_karma { Some(browser(&suite.name)) } else { suite.environment.as_deref() };
    let Some(environment) = environment else { return };
    let class_prefix = is_karma.then(|| format!("{}.", suite.name.replace([' ', '.'], "_")));
    // Playwright's `includeProjectInTestName`.
    let name_prefix = (suite.reporter == Reporter::Playwright).then(|| format!("[{environment}] "));
    for index in suite.indexes() {
        let environment = report.copy(environment);
        let result = &mut report.results[index];
        result.environment = Some(environment);
        remove_prefix(&mut result.suite, class_prefix.as_deref());
        if let Some(name) = &mut result.case {
            remove_prefix(name, name_prefix.as_deref());
        }
    }
}

fn remove_prefix(text: &mut String, prefix: Option<&str>) {
    if let Some(prefix) = prefix.filter(|&prefix| text.starts_with(prefix)) {
        text.drain(..prefix.len());
    }
}

/// Returns a browser's name without its version, so that it survives an update: `Chrome Headless`
/// for `Chrome Headless 120.0.6099.109 (Linux x86_64)`.
fn browser(name: &str) -> &str {
    let starts_version = |&at: &usize| name[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let end = name.match_indices(' ').map(|(at, _)| at).find(starts_version);
    &name[..end.unwrap_or(name.len())]
}
