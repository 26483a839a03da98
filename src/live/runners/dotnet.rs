//! `dotnet test` only filters. A filter passes through MSBuild and each test framework, which all
//! have escapes of their own, so it names no more than classes and methods.

use aho_corasick::AhoCorasick;
use failfirst_engine::history::Test;
use foldhash::HashSet;

use super::filter::Filter;
use super::units::Units;
use super::{Context, Instructions, Purpose, Results, Runner, Selection, sources, suite_unit};

const PROPERTY: &str = "FullyQualifiedName";

pub(super) const RUNNER: Runner = Runner {
    name: "dotnet",
    about: "dotnet test",
    unit: class,
    find_units: Some(find_classes),
    results: Results::Output { if_none_ran: &["No test matches"] },
    instruct,
};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Unit {
    /// The start of its tests' full names.
    Class(String),
    /// Its full name, which NUnit's adapter follows with the arguments.
    Method(String),
    /// The end of a full name, from a log that names no class.
    BareMethod(String),
}

fn instruct(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    let is_preview = selection.purpose == Purpose::Preview;
    let mut units = Units::of(selection, units_of);
    // A bare name may be a display name, whose test only a run of the unlisted reaches.
    units.only_listed &= is_preview || !units.selected().any(Unit::is_bare);
    spare_the_selected(&mut units);
    let (named, is_negated, joint) = match units.short_filter(|it| condition(it, true).len() + 1) {
        None => return units.instructions(),
        Some(_) if context.has_option("--filter") => {
            return Instructions::as_usual("the command has a `--filter` of its own");
        }
        Some(Filter::Only(named)) => (named, false, "|"),
        Some(Filter::AllBut(named)) => (named, true, "&"),
    };
    let conditions: Vec<_> = named.iter().map(|unit| condition(unit, is_negated)).collect();
    let mut arguments = vec!["--filter".to_owned(), conditions.join(joint)];
    // Each run's reports have names of their own, so a preview's would lie beside the job's.
    if is_preview && !context.has_option("--results-directory") {
        let folder = context.out.join("preview").display().to_string();
        arguments.extend(["--results-directory".to_owned(), folder]);
    }
    Instructions { arguments, before: context.end_of_options("dotnet"), ..units.instructions() }
}

impl Unit {
    fn is_bare(&self) -> bool {
        matches!(self, Self::BareMethod(_))
    }
}

/// A test's class, where the history has it apart from the method.
pub(super) fn class(test: &Test) -> Option<Test> {
    test.suite.clone().map(suite_unit)
}

/// The classes that declare a test in the project's C# sources.
pub(super) fn find_classes(context: &Context<'_>) -> Vec<Test> {
    let parts = sources::pattern(
        r"(?m)^\s*namespace\s+(?<namespace>[\w.]+)|^[\w \t\[\]]*\bclass\s+(?<class>\w+)|\[\s*(?:Fact|Theory|Test|TestCase|TestCaseSource|TestMethod|DataTestMethod)\b",
    );
    let mut classes = Vec::new();
    for file in sources::files(context.project, &[".cs"]) {
        let text = sources::text(&file);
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

/// As NUnit spells a fixture or a case.
pub(super) fn full_name(test: &Test) -> Option<String> {
    match (&test.suite, &test.case) {
        (Some(suite), Some(case)) => Some(format!("{suite}.{case}")),
        (None, Some(_)) => None,
        (_, None) => Some(test.name.clone()),
    }
}

fn units_of(test: &Test) -> Vec<Unit> {
    let name = full_name(test).unwrap_or_else(|| test.name.clone());
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '+');
    let (plain, rest) = name.split_at(name.find(|c| !is_plain(c)).unwrap_or(name.len()));
    // Anything but arguments makes it a display name, which says nothing of the full name.
    if plain.is_empty() || !(rest.is_empty() || rest.trim_start().starts_with('(')) {
        return Vec::new();
    }
    let class = Unit::Class(format!("{plain}."));
    let method = Unit::Method(plain.to_owned());
    match (&test.suite, &test.case) {
        (Some(_), None) if rest.is_empty() => vec![class],
        _ if !plain.contains('.') => vec![Unit::BareMethod(format!(".{plain}"))],
        // A listed name may be either.
        (None, None) if rest.is_empty() => vec![method, class],
        _ => vec![method],
    }
}

fn condition(unit: &Unit, is_negated: bool) -> String {
    let (not, or) = if is_negated { ("!", "&") } else { ("", "|") };
    match unit {
        Unit::Class(part) | Unit::BareMethod(part) => format!("{PROPERTY}{not}~{part}"),
        Unit::Method(name) => format!(r"{PROPERTY}{not}={name}{or}{PROPERTY}{not}~{name}\("),
    }
}

/// A filter has no "starts with" and ignores case, so `Shop.Cart.` also matches `WebShop.Cart.Adds`.
/// Whatever may match a selected test is not excluded.
fn spare_the_selected(units: &mut Units<Unit>) {
    let text = |unit: &Unit| match unit {
        Unit::Class(part) | Unit::BareMethod(part) => part.to_lowercase(),
        Unit::Method(name) => format!("{}(", name.to_lowercase()),
    };
    if units.only_listed || units.left_out.is_empty() {
        return;
    }
    let mut spared = HashSet::default();
    match AhoCorasick::new(units.left_out.iter().map(text)) {
        Ok(excluded) => {
            let selected = crate::live::runners::lines(units.selected().map(text));
            let found = excluded.find_overlapping_iter(&selected);
            spared.extend(found.map(|found| found.pattern().as_usize()));
        }
        Err(_) => spared.extend(0..units.left_out.len()),
    }
    // A selected method of no known class may be in any class.
    let may_be_anywhere = units.selected().any(Unit::is_bare);
    let before = units.left_out.len();
    let mut places = 0..;
    units.left_out.retain(|unit| {
        let is_matched = places.next().is_some_and(|place| spared.contains(&place));
        !(is_matched || may_be_anywhere && !unit.is_bare())
    });
    units.surplus += before - units.left_out.len();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::testing::{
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
        assert_eq!(
            filter(&selection(&[suite("Webshop.Cart")], &left_out)),
            "--filter N!~Shop.Page."
        );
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
