//! Detects JUnit reports of JVM and .NET runners, and names their cases by top-level class.

use super::detect_reporter::Reporter;
use super::suite::{Suite, name_of};
use crate::report::{Element, ReportBuilder, is_packaged_class};
use crate::{Granularity, TestResult};

/// The signs, collected from one root element of a JUnit report, that a JVM or .NET runner wrote
/// it.
#[derive(Default)]
pub(super) struct Evidence {
    is_certain: bool,
    /// Whether the root is one suite with a host name, as Ant and Gradle write it. RSpec and Karma
    /// do so too.
    has_ant_root: bool,
    has_ant_properties: bool,
    /// Whether the root is one suite that is named after a packaged class.
    has_packaged_root: bool,
    /// Whether a suite is named after the packaged class of one of its cases.
    has_class_suite: bool,
    cases: u64,
    /// The number of test cases that seem to belong to a JVM or .NET class: they have a class and,
    /// unlike the cases of a scripting language, no `file` attribute.
    class_cases: u64,
}

impl Evidence {
    /// Records any sign in an XML element that a JVM or .NET runner wrote the report. `suite` is
    /// the innermost open suite.
    pub(super) fn note(&mut self, element: &Element<'_>, suite: &Suite) {
        let name = || element.get("name").unwrap_or_default();
        match element.name {
            "testsuite" => {
                self.is_certain |= suite.reporter == Reporter::Surefire || name().ends_with(".dll");
                self.has_ant_root |= element.parent.is_empty() && element.get("hostname").is_some();
                self.has_packaged_root |= element.parent.is_empty() && is_packaged_class(name());
            }
            "properties" if element.parent == "testsuite" => {
                self.has_ant_properties |= self.has_ant_root && suite.parent.is_none()
            }
            "property" => {
                self.is_certain |= name().starts_with("java.") || name().starts_with("sun.")
            }
            "testcase" if !self.is_certain => self.note_case(element, suite),
            _ => {}
        }
    }

    fn note_case(&mut self, case: &Element<'_>, suite: &Suite) {
        self.cases += 1;
        let class = case.get("classname").unwrap_or(&suite.name);
        // ExUnit's modules look like packaged classes.
        if !matches!(suite.reporter, Reporter::Gradle | Reporter::Other)
            || case.get("file").is_some()
            || class.starts_with("Elixir.")
        {
            return;
        }
        let is_packaged = is_packaged_class(class);
        let names_suite = case.get("classname") == Some(&suite.name);
        self.has_class_suite |= is_packaged && names_suite;
        // A class with no package, or with a display name, is known by the suite around it.
        let is_in_class = suite.reporter == Reporter::Gradle
            || self.has_ant_root && names_suite
            || self.has_packaged_root;
        self.class_cases += u64::from(is_packaged || is_in_class);
    }

    /// Returns whether the evidence shows a JVM or .NET runner.
    pub(super) fn is_enough(&self) -> bool {
        let looks_like_it = self.has_ant_properties || self.has_class_suite;
        self.is_certain || looks_like_it && 2 * self.class_cases > self.cases
    }
}

/// Marks `suites` as written by a JVM or .NET runner, and their results as ones to reorder by whole
/// class, not by single case.
pub(super) fn order_by_class(suites: &mut [Suite], results: &mut [TestResult]) {
    for suite in suites {
        suite.is_jvm = true;
        suite.indexes().for_each(|index| results[index].granularity = Granularity::Suite);
    }
}

/// Moves the cases of nested classes, and those with a display name for a class, to the top-level
/// class that ran them, as in the runner's log. The former class becomes a prefix of the case's
/// name.
pub(super) fn name_by_top_level_class(suite: &Suite, report: &mut ReportBuilder) {
    let is_named_rightly = |index: usize| report.results[index].suite == suite.name;
    if !suite.is_jvm || !suite.name.contains('$') && suite.indexes().all(is_named_rightly) {
        return;
    }
    let naming = Naming::of(suite, &report.results);
    for index in suite.indexes() {
        let renamed = naming.rename(name_of(&report.results[index]));
        let Some((class, name)) = renamed else { continue };
        report.count_bytes(class.len());
        if report.is_past_limit() {
            return;
        }
        let result = &mut report.results[index];
        result.suite = class;
        result.case = Some(name);
    }
}

/// Records the time of a top-level class with no case, as Surefire up to 3.5.2 writes one whose
/// tests are all nested. Gradle's time for such a class omits the nested ones, and is not recorded.
pub(super) fn note_empty_class(suite: &Suite, report: &mut ReportBuilder) {
    if suite.is_jvm
        && suite.reporter != Reporter::Gradle
        && suite.cases.is_empty()
        && suite.descendants.is_empty()
        && split_nested(&suite.name).is_none()
        && let Some(seconds) = suite.seconds(report).filter(|&seconds| seconds > 0.0)
    {
        let class = report.copy(&suite.name);
        report.extraction.empty_class_seconds.insert(class, seconds);
    }
}

/// The rules for renaming the cases of one suite.
struct Naming<'a> {
    suite: &'a Suite,
    /// The suite's name, without any nested class.
    top_level: &'a str,
    is_packaged: bool,
    /// Whether the suite holds the tests of only one top-level class. A nested class of any other
    /// class in it is then one that this class inherits.
    is_one_class: bool,
}

impl<'a> Naming<'a> {
    fn of(suite: &'a Suite, results: &[TestResult]) -> Self {
        let top_level = split_nested(&suite.name).map_or(&*suite.name, |(outer, _)| outer);
        let is_packaged = is_packaged_class(top_level);
        let mut classes = suite.indexes().map(|index| &*results[index].suite);
        let is_one_class = is_packaged
            && classes
                .all(|class| class == top_level || class.contains('$') || !is_qualified(class));
        Self { suite, top_level, is_packaged, is_one_class }
    }

    /// Returns a case's new class and name, if they change.
    fn rename(&self, (class, name): (&str, &str)) -> Option<(String, String)> {
        match (self.suite.reporter, split_nested(class)) {
            (Reporter::Gradle, Some((outer, inner))) => {
                Some((outer.to_owned(), format!("{} > {name}", inner.replace('$', " > "))))
            }
            (reporter, Some((outer, inner)))
                if reporter == Reporter::Surefire || outer == self.suite.name =>
            {
                let outer = if self.is_one_class { self.top_level } else { outer };
                Some((outer.to_owned(), format!("{inner}.{name}")))
            }
            _ if self.is_display_name(class) => {
                let is_simple_name =
                    self.top_level.strip_suffix(class).is_some_and(|rest| rest.ends_with('.'));
                let name = if is_simple_name { name.to_owned() } else { format!("{class}.{name}") };
                Some((self.top_level.to_owned(), name))
            }
            _ => None,
        }
    }

    /// Returns whether a case's `classname` is a display name, as from `@DisplayName`, and not a
    /// real class. If the suite's name has no package, only a space in `class` shows that.
    fn is_display_name(&self, class: &str) -> bool {
        let is_phrase = self.suite.reporter == Reporter::Surefire && class.contains(' ');
        !is_qualified(class)
            && class != self.top_level
            && !self.top_level.is_empty()
            && (self.is_packaged || is_phrase)
    }
}

/// Returns whether a name starts with a package. A class may be followed by arguments, as in
/// `a.B(x, y)`.
fn is_qualified(class: &str) -> bool {
    let path = class.split(['(', '[']).next().unwrap_or(class);
    !path.contains(' ')
        && path.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(char::is_alphabetic))
}

/// Splits `a.Outer$Inner` into the top-level class and the rest.
fn split_nested(class: &str) -> Option<(&str, &str)> {
    let (outer, inner) = class.split_once('$')?;
    (!outer.is_empty() && !inner.is_empty() && !class.contains(' ')).then_some((outer, inner))
}
