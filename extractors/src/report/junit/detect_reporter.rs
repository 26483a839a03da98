//! Detects which reporter wrote a JUnit suite. The format does not say, so this uses the traces
//! that each one leaves.

use crate::report::{Element, is_script};

/// The tool that wrote a suite of a JUnit report. Only tools whose reports need special handling
/// are told apart.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Reporter {
    /// gotestsum, or go-junit-report when it writes the `go.version` property.
    Go,
    Gradle,
    Karma,
    /// mocha-junit-reporter.
    MochaJunit,
    /// Mocha's own `xunit` reporter.
    MochaXunit,
    Playwright,
    Pytest,
    Surefire,
    /// xmlrunner or nose2.
    Unittest,
    #[default]
    Other,
}

/// The default name of the root element in both of Mocha's reporters.
const MOCHA_ROOT: &str = "Mocha Tests";
/// The project names in Playwright's default configuration. Its JUnit reporter writes the project's
/// name as a suite's `hostname`.
const PLAYWRIGHT_PROJECTS: &[&str] = &[
    "chromium",
    "firefox",
    "webkit",
    "Mobile Chrome",
    "Mobile Safari",
    "Microsoft Edge",
    "Google Chrome",
];
const SUREFIRE_SCHEMA_VERSIONS: &[&str] = &["3.0", "3.0.1", "3.0.2"];

// Each of these reporters writes a suite's first attributes in an order that no other has.
const GRADLE_HEADER: &[&str] =
    &["name", "tests", "skipped", "failures", "errors", "timestamp", "hostname", "time"];
const MOCHA_JUNIT_HEADER: &[&str] = &["name", "timestamp", "tests", "file", "time", "failures"];
const PLAYWRIGHT_HEADER: &[&str] =
    &["name", "timestamp", "hostname", "tests", "failures", "skipped", "time", "errors"];
const PYTEST_HEADER: &[&str] =
    &["name", "errors", "failures", "skipped", "tests", "time", "timestamp", "hostname"];

impl Reporter {
    /// Detects the reporter from the attributes of a root or a `testsuite`.
    pub(super) fn of_header(header: &Element<'_>) -> Option<Self> {
        let name = header.get("name").unwrap_or_default();
        if name == MOCHA_ROOT && header.parent.is_empty() {
            let is_flat = header.name == "testsuite";
            return Some(if is_flat { Self::MochaXunit } else { Self::MochaJunit });
        }
        if header.name != "testsuite" {
            return (header.has_empty("id") && header.has_empty("name"))
                .then_some(Self::Playwright);
        }
        let schema = header.get("xsi:noNamespaceSchemaLocation").unwrap_or_default();
        let is_python = || header.get("file").is_some_and(|file| file.ends_with(".py"));
        if schema.contains("surefire") || header.has("version", SUREFIRE_SCHEMA_VERSIONS) {
            Some(Self::Surefire)
        } else if name == "pytest" || header.starts_with_attributes(PYTEST_HEADER) {
            Some(Self::Pytest)
        } else if header.starts_with_attributes(GRADLE_HEADER) {
            Some(Self::Gradle)
        } else if header.starts_with_attributes(PLAYWRIGHT_HEADER)
            || is_script(name) && header.has("hostname", PLAYWRIGHT_PROJECTS)
        {
            Some(Self::Playwright)
        } else if header.starts_with_attributes(MOCHA_JUNIT_HEADER) {
            Some(Self::MochaJunit)
        } else if name == "nose2-junit" || ends_with_xmlrunner_time(name) || is_python() {
            Some(Self::Unittest)
        } else {
            None
        }
    }

    /// Detects the reporter from the name of a suite's property.
    pub(super) fn of_property(name: &str) -> Option<Self> {
        match name {
            "go.version" => Some(Self::Go),
            "browser.fullName" => Some(Self::Karma),
            "surefire.test.class.path" => Some(Self::Surefire),
            _ => None,
        }
    }
}

/// Returns whether a suite's name ends in a time, as xmlrunner's
/// `test_cart.CartTest-20240301100000` does.
fn ends_with_xmlrunner_time(name: &str) -> bool {
    name.rsplit_once('-')
        .is_some_and(|(_, time)| time.len() == 14 && time.bytes().all(|byte| byte.is_ascii_digit()))
}
