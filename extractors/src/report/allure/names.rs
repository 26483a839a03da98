//! Names an Allure test as its runner does, as far as its labels allow.
//!
//! An adapter's `name` is a title for people. Its `fullName` identifies the test in some adapters,
//! but in others has a line number, which would make a new test of each edit.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use crate::report::json::plain;
use crate::report::{TestName, is_packaged_class};

/// The languages whose tests are methods of classes.
const CLASS_LANGUAGES: &[&str] = &["java", "kotlin", "groovy", "scala", "c#"];

/// A label or a parameter.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Pair {
    name: Option<String>,
    value: Value,
    /// Whether the parameter does not tell tests apart.
    excluded: Option<bool>,
    /// `masked` or `hidden`, for a parameter that is a secret.
    mode: Option<String>,
}

impl Pair {
    pub(super) fn new(name: &str, value: &str) -> Self {
        Self { name: Some(name.to_owned()), value: value.into(), ..Self::default() }
    }

    fn is_named(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }
}

/// What one of Allure's files says about which test a result is for. Any part may be empty.
#[derive(Default)]
pub(super) struct Identity<'a> {
    pub(super) title: &'a str,
    pub(super) full_name: &'a str,
    pub(super) labels: &'a [Pair],
    pub(super) parameters: &'a [Pair],
}

impl Identity<'_> {
    /// Returns the test's name.
    pub(super) fn name(&self) -> TestName {
        let framework = self.label("framework");
        if let Some(name) = self.of_playwright() {
            return name;
        }
        let mut name =
            self.of_method().or_else(|| self.of_function()).unwrap_or_else(|| self.of_title());
        let is_browser = |pair: &&Pair| framework == "wdio" && pair.is_named("browser");
        if let Some(browser) = self.parameters.iter().find(is_browser) {
            name.set_browser(&plain(&browser.value));
        }
        let is_shown = |pair: &&Pair| {
            pair.excluded != Some(true)
                && !matches!(pair.mode.as_deref(), Some("masked" | "hidden"))
                && !is_browser(pair)
        };
        let shown = self.parameters.iter().filter(is_shown);
        let values: Vec<Cow<'_, str>> = shown.map(|pair| plain(&pair.value)).collect();
        // Python's strings are quoted.
        let values: Vec<&str> = values.iter().map(|value| value.trim_matches('\'')).collect();
        match self.title.strip_prefix(&name.case) {
            // Without a title of its own, a test has pytest's name, with its parameters if any.
            Some(rest) if framework == "pytest" && (rest.is_empty() || rest.starts_with('[')) => {
                name.case += rest
            }
            _ if name.case.ends_with(']') => {}
            _ => name.add_parameters(&values, if framework == "pytest" { "-" } else { ", " }),
        }
        name
    }

    fn label(&self, name: &str) -> &str {
        let label = self.labels.iter().find(|label| label.is_named(name));
        label.and_then(|label| label.value.as_str()).unwrap_or_default()
    }

    fn suites(&self) -> [&str; 3] {
        ["parentSuite", "suite", "subSuite"].map(|name| self.label(name))
    }

    /// Names a Playwright test. Its parameters only repeat its project and its attempt.
    fn of_playwright(&self) -> Option<TestName> {
        let has_project = || self.full_name.is_empty() && !self.label("parentSuite").is_empty();
        if !self.label("framework").eq_ignore_ascii_case("playwright") && !has_project() {
            return None;
        }
        let of_path = |path: &[&str]| {
            let parts = path.iter().flat_map(|part| part.split(" > "));
            let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
            TestName::of_playwright(&parts, self.title)
        };
        of_path(&[self.label("titlePath")]).or_else(|| of_path(&self.suites()))
    }

    /// Names a method of a JVM or .NET class. The .NET adapters label it without its namespace.
    fn of_method(&self) -> Option<TestName> {
        let class = self.label("testClass");
        let method = Some(self.label("testMethod")).filter(|method| !method.is_empty())?;
        let before = self.full_name.split_once(&format!("{class}.{method}"));
        let class = format!("{}{class}", before.map_or("", |(namespace, _)| namespace));
        let language = self.label("language").to_lowercase();
        let is_class = match &*language {
            "" => is_packaged_class(&class),
            known => CLASS_LANGUAGES.contains(&known) && !class.is_empty() && !class.contains(' '),
        };
        is_class.then(|| TestName::in_class(&class, method))
    }

    /// Names a test whose full name is `module#function` or `file#title`.
    fn of_function(&self) -> Option<TestName> {
        let (module, function) = self.full_name.split_once('#')?;
        (!module.contains(' ')).then(|| TestName::in_file(module, function))
    }

    fn of_title(&self) -> TestName {
        let title = if self.title.is_empty() { self.full_name } else { self.title };
        let before_title = self.full_name.strip_suffix(title).unwrap_or_default();
        let others = [
            self.label("testClass"),
            self.label("package"),
            before_title.trim_end_matches(['.', ':', ' ', '/']),
        ];
        match self.suites() {
            ["", "", ""] => TestName::in_suites(
                others.iter().copied().find(|name| !name.is_empty()).as_slice(),
                title,
            ),
            suites => TestName::in_suites(&suites, title),
        }
    }
}
