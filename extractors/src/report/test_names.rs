//! Names the tests of formats that serve many runners, as each runner's own JUnit XML does.

use super::{is_packaged_class, is_script};
use crate::{Granularity, TestResult, Verdict};

/// The most of a parameter's value that goes into a name.
const MAX_VALUE_BYTES: usize = 100;

/// The name of a test case.
pub(super) struct TestName {
    suite: String,
    pub(super) case: String,
    pub(super) environment: Option<String>,
    granularity: Granularity,
}

impl TestName {
    /// Names a case in nested suites, outermost first. One in a JVM or .NET class is named by that
    /// class alone.
    pub(super) fn in_suites(suites: &[&str], case: &str) -> Self {
        let mut suites: Vec<_> = suites.iter().map(|suite| suite.trim()).collect();
        suites.retain(|suite| !suite.is_empty());
        suites.dedup();
        match suites.last() {
            Some(class) if is_packaged_class(class) => Self::in_class(class, case),
            _ => Self::in_file(&suites.join(" > "), case),
        }
    }

    /// Names a case in a file or module.
    pub(super) fn in_file(suite: &str, case: &str) -> Self {
        let granularity = Granularity::Case;
        Self { suite: suite.to_owned(), case: case.to_owned(), environment: None, granularity }
    }

    /// Names a method of a JVM or .NET class. A nested class becomes a prefix of the method.
    pub(super) fn in_class(class: &str, method: &str) -> Self {
        let name = match class.split_once('$') {
            Some((outer, inner)) => Self::in_file(outer, &format!("{inner}.{method}")),
            None => Self::in_file(class, method),
        };
        Self { granularity: Granularity::Suite, ..name }
    }

    /// Names a Playwright test from the `path` of its project, file and `describe` blocks.
    pub(super) fn of_playwright(path: &[&str], title: &str) -> Option<Self> {
        let file = path.iter().position(|part| is_script(part))?;
        let titles = [&path[file + 1..], &[title]].concat().join(" › ");
        let project = path[..file].last().map(|project| project.trim());
        let environment = project.filter(|project| !project.is_empty()).map(str::to_owned);
        Some(Self { environment, ..Self::in_file(&path[file].replace('\\', "/"), &titles) })
    }

    /// Names a pytest test from its id, such as `tests/test_cart.py::TestTotal::test_tax[2]`.
    pub(super) fn of_pytest(id: &str) -> Option<Self> {
        let (file, rest) = id.split_once(".py::")?;
        let (path, parameters) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
        let dotted = format!("{}.{}", file.replace(['/', '\\'], "."), path.replace("::", "."));
        let (suite, function) = dotted.rsplit_once('.')?;
        Some(Self::in_file(suite, &format!("{function}{parameters}")))
    }

    /// Appends the values of the test's parameters, as in `adds[1, pen]`.
    pub(super) fn add_parameters(&mut self, values: &[impl AsRef<str>], separator: &str) {
        let values = values.iter().map(AsRef::as_ref);
        let starts: Vec<_> =
            values.map(|value| &value[..value.floor_char_boundary(MAX_VALUE_BYTES)]).collect();
        if !starts.is_empty() {
            self.case += &format!("[{}]", starts.join(separator));
        }
    }

    /// Sets the environment to a browser or device, without its version, which changes by itself.
    pub(super) fn set_browser(&mut self, browser: &str) {
        let name = browser.trim_end_matches(|c: char| c.is_ascii_digit() || ".-_ ".contains(c));
        self.environment = Some(name.to_owned()).filter(|name| !name.is_empty());
    }

    /// Builds the test's result, with no duration.
    pub(super) fn result(self, verdict: Verdict) -> TestResult {
        TestResult {
            suite: self.suite,
            case: Some(self.case),
            environment: self.environment,
            ..TestResult::of_case("", "", verdict, self.granularity)
        }
    }
}
