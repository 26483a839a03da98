//! The `dotnet test` runner, which can filter tests but not order them.
//!
//! A filter passes through MSBuild and then a test framework, each with its own escaping rules. So
//! ours names only classes and methods, never arguments or display names.

use aho_corasick::AhoCorasick;
use failfirst_engine::history::Test;
use foldhash::HashSet;

use super::find_sources_and_reports::{find_files, read_text, regex};
use super::include_exclude_lists::{Filter, UnitSelection};
use super::test_names::{lines, suite_unit};
use super::{ResultSource, RunContext, RunSetup, Runner, Selection};

const PROPERTY: &str = "FullyQualifiedName";

pub(super) const RUNNER: Runner = Runner {
    name: "dotnet",
    description: "dotnet test",
    unit_of: class,
    find_units: Some(find_classes),
    results: ResultSource::Output { if_none_ran: &["No test matches"] },
    prepare,
};

/// Something that a `dotnet test` filter can name.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unit {
    /// A class, as the prefix of its tests' full names, such as `Shop.CartTests.`.
    Class(String),
    /// A method, by its full name. NUnit's adapter appends the arguments to that name.
    Method(String),
    /// A method of an unknown class, as the suffix of its full name. Some logs name no class.
    BareMethod(String),
}

/// Sets up a `dotnet test` run with a `--filter` for the selection.
fn prepare(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    let mut units = UnitSelection::of(selection, units_of);
    // A bare name may really be a display name, which an include filter would not match.
    units.only_listed &= units.is_preview || !units.selected().any(Unit::is_bare);
    protect_selected(&mut units);
    let filter = units.bounded_filter(|unit| condition(unit, true).len() + 1);
    let (named, is_negated, operator) = match filter {
        None => return units.setup(),
        Some(_) if context.has_option("--filter") => {
            return RunSetup::unchanged("the command has a `--filter` of its own");
        }
        Some(Filter::Only(named)) => (named, false, "|"),
        Some(Filter::AllBut(named)) => (named, true, "&"),
    };
    let conditions: Vec<_> = named.iter().map(|unit| condition(unit, is_negated)).collect();
    let mut arguments = vec!["--filter".to_owned(), conditions.join(operator)];
    // Each run's reports get new names, so a preview's would be recorded along with the job's.
    if units.is_preview && !context.has_option("--results-directory") {
        let folder = context.out.join("preview").display().to_string();
        arguments.extend(["--results-directory".to_owned(), folder]);
    }
    RunSetup { arguments, insert_before: context.end_of_options("dotnet"), ..units.setup() }
}

impl Unit {
    fn is_bare(&self) -> bool {
        matches!(self, Self::BareMethod(_))
    }
}

/// Returns a test's class, if the history records the class separately from the method.
pub(super) fn class(test: &Test) -> Option<Test> {
    test.suite.clone().map(suite_unit)
}

/// Finds the classes that declare a test in the project's C# sources.
pub(super) fn find_classes(context: &RunContext<'_>) -> Vec<Test> {
    let parts = regex(
        r"(?m)^\s*namespace\s+(?<namespace>[\w.]+)|^[\w \t\[\]]*\bclass\s+(?<class>\w+)|\[\s*(?:Fact|Theory|Test|TestCase|TestCaseSource|TestMethod|DataTestMethod)\b",
    );
    let mut classes = Vec::new();
    for file in find_files(context.project, &[".cs"]) {
        let text = read_text(&file);
        let mut prefix = String::new();
        let mut class = None;
        for found in parts.captures_iter(text.trim_start_matches('\u{feff}')) {
            match (found.name("namespace"), found.name("class")) {
                (Some(namespace), _) => prefix = format!("{}.", namespace.as_str()),
                (_, Some(name)) => class = Some(format!("{prefix}{}", name.as_str())),
                _ => classes.extend(class.take().map(suite_unit)),
            }
        }
    }
    classes
}

/// Returns NUnit's full name for a fixture or a case, or `None` for a case with no known fixture.
pub(super) fn full_name(test: &Test) -> Option<String> {
    match (&test.suite, &test.case) {
        (Some(suite), Some(case)) => Some(format!("{suite}.{case}")),
        (None, Some(_)) => None,
        (_, None) => Some(test.name.clone()),
    }
}

/// Returns the classes or methods that a filter must name to match this test, if it can be matched.
fn units_of(test: &Test) -> Vec<Unit> {
    let name = full_name(test).unwrap_or_else(|| test.name.clone());
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '+');
    let (plain, rest) = name.split_at(name.find(|c| !is_plain(c)).unwrap_or(name.len()));
    // A name that goes on with anything but arguments is a display name, which no filter matches.
    if plain.is_empty() || !(rest.is_empty() || rest.trim_start().starts_with('(')) {
        return Vec::new();
    }
    let class = Unit::Class(format!("{plain}."));
    let method = Unit::Method(plain.to_owned());
    match (&test.suite, &test.case) {
        (Some(_), None) if rest.is_empty() => vec![class],
        _ if !plain.contains('.') => vec![Unit::BareMethod(format!(".{plain}"))],
        // A line of the user's list may be either a method or a class.
        (None, None) if rest.is_empty() => vec![method, class],
        _ => vec![method],
    }
}

/// Returns the `dotnet test` filter expression that matches a class or method or, if negated,
/// everything else.
fn condition(unit: &Unit, is_negated: bool) -> String {
    let (not, or) = if is_negated { ("!", "&") } else { ("", "|") };
    match unit {
        Unit::Class(part) | Unit::BareMethod(part) => format!("{PROPERTY}{not}~{part}"),
        Unit::Method(name) => format!(r"{PROPERTY}{not}={name}{or}{PROPERTY}{not}~{name}\("),
    }
}

/// Removes from `units.left_out` every class or method whose exclusion could also match a test that
/// must run. A filter ignores case and has no "starts with", so `Shop.Cart.` also matches
/// `WebShop.Cart.Adds`.
fn protect_selected(units: &mut UnitSelection<Unit>) {
    let text = |unit: &Unit| match unit {
        Unit::Class(part) | Unit::BareMethod(part) => part.to_lowercase(),
        Unit::Method(name) => format!("{}(", name.to_lowercase()),
    };
    if units.only_listed || units.left_out.is_empty() {
        return;
    }
    let mut protected = HashSet::default();
    match AhoCorasick::new(units.left_out.iter().map(text)) {
        Ok(excluded) => {
            let selected = lines(units.selected().map(text));
            let found = excluded.find_overlapping_iter(&selected);
            protected.extend(found.map(|found| found.pattern().as_usize()));
        }
        Err(_) => protected.extend(0..units.left_out.len()),
    }
    // A selected method whose class is unknown could be in any excluded class.
    let may_be_anywhere = units.selected().any(Unit::is_bare);
    let before = units.left_out.len();
    let mut indices = 0..;
    units.left_out.retain(|unit| {
        let is_matched = indices.next().is_some_and(|index| protected.contains(&index));
        !(is_matched || may_be_anywhere && !unit.is_bare())
    });
    units.extra_tests += before - units.left_out.len();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::test_helpers::{
        HOSTILE, Project, case, listed, preview, selection, suite,
    };

    fn filter(selection: &Selection<'_>) -> String {
        Project::new().command(&RUNNER, selection).replace(PROPERTY, "N")
    }

    #[test]
    fn arguments_and_display_names_stay_out_of_a_filter() {
        let tests = [case("A.B", &format!("C({HOSTILE})")), case("A.B", HOSTILE), suite("A.D+E")];
        assert_eq!(
            filter(&preview(&tests)),
            r"--filter N=A.B.C|N~A.B.C\(|N~A.D+E. --results-directory out/preview"
        );
        assert_eq!(filter(&selection(&[], &tests)), r"--filter N!=A.B.C&N!~A.B.C\(&N!~A.D+E.");
    }

    #[test]
    fn an_exclusion_never_reaches_a_selected_test() {
        let left_out = [suite("Shop.Cart"), suite("Shop.Page")];
        let selected = [suite("Webshop.Cart")];
        assert_eq!(filter(&selection(&selected, &left_out)), "--filter N!~Shop.Page.");
        assert_eq!(filter(&selection(&[listed("Adds")], &left_out)), "");
    }

    #[test]
    fn classes_with_tests_are_found_in_the_sources() {
        let source =
            "\u{feff}namespace A.B;\nclass Helper {}\npublic sealed class C {\n[Fact] [Theory]}";
        let project = Project::new().with("T/C.cs", source).with("D.cs", "class D { [Test] }");
        assert_eq!(project.units(&RUNNER), ["A.B.C", "D"]);
    }
}
