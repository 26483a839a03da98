//! Assigns packages to JUnit cases. A case gets its package whether or not another case has the
//! same name, so that its test keeps one name in every build.

use super::detect_reporter::Reporter;
use super::suite::Suite;
use crate::report::{ReportBuilder, is_script};

/// jest-junit's name for the suite of a file that starts outside any `describe`.
const JEST_UNNAMED_SUITE: &str = "undefined";
/// The number of digits from which a suite's name is assumed to hold a date or a time, and so is
/// not used as a package name.
const TIMESTAMP_DIGITS: usize = 8;

/// Converts a JUnit case's `file` attribute to the path that is stored as its result's `package`.
/// An absolute path differs between machines, so only its last folder and its file are kept.
pub(super) fn of_file(file: &str) -> String {
    let is_absolute = file.starts_with(['/', '\\']) || file.get(1..2) == Some(":");
    let parts: Vec<_> = file.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let start = if is_absolute { parts.len().saturating_sub(2) } else { 0 };
    parts[start..].join("/")
}

/// Sets the `package` of each of a suite's results to where the test is defined: its `file`
/// attribute, or the suite's name if that is a script's or a Go package's path. A file that only
/// repeats the class name is dropped.
pub(super) fn assign_source(suite: &Suite, report: &mut ReportBuilder) {
    // These classes hold their file's path, and their package is their report's folder or their
    // log's.
    let has_qualified_classes =
        suite.is_jvm || matches!(suite.reporter, Reporter::Pytest | Reporter::Unittest);
    let is_script = is_script(&suite.name);
    for index in suite.indexes() {
        let result = &mut report.results[index];
        let class = &result.suite;
        result.package.take_if(|file| has_qualified_classes || class.ends_with(&**file));
        let is_path = suite.name.strip_suffix(class).is_some_and(|rest| rest.ends_with('/'));
        if is_path || is_script && *class != suite.name {
            report.results[index].package = Some(report.copy(&suite.name));
        }
    }
}

/// Uses the suite's name as the `package` of results that still have none, in a report of several
/// suites. A lone suite is left alone, since it is often named after where it ran, such as a
/// hardware board. Reports are later recognized as the same tests run in different places only if
/// their packages agree.
pub(super) fn assign_suite_names(suites: &[Suite], report: &mut ReportBuilder) {
    let with_cases = || suites.iter().filter(|suite| !suite.cases.is_empty());
    if with_cases().map(|suite| &suite.name).is_sorted_by(|one, next| one == next) {
        return;
    }
    for suite in with_cases().filter(|suite| can_name_package(suite)) {
        for index in suite.indexes() {
            let result = &report.results[index];
            let is_unlabelled = result.package.is_none() && result.environment.is_none();
            if is_unlabelled && result.suite != suite.name {
                report.results[index].package = Some(report.copy(&suite.name));
            }
        }
    }
}

fn can_name_package(suite: &Suite) -> bool {
    suite.reporter == Reporter::Other
        && !suite.is_jvm
        && !matches!(&*suite.name, "" | JEST_UNNAMED_SUITE)
        && suite.name.bytes().filter(u8::is_ascii_digit).count() < TIMESTAMP_DIGITS
}
