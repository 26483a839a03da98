//! `go test` starts packages in the order of its command line, and a package's functions in the
//! order of a generated list, which an overlay of one test file can change. Its filters are one for
//! all packages, and a subtest cannot run without its parent, so a unit is a top-level function.
//!
//! Any change to a package's options or files makes Go test it again, where it would have used its
//! cache. So only suspects are moved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use failfirst_engine::history::{Test, test_name};
use indexmap::IndexMap;
use regex::Regex;
use serde_json::json;

use super::filter::Filter;
use super::go_command::GoCommand;
use super::units::Units;
use super::{
    Context, Instructions, Purpose, Reach, Results, Runner, Selection, function_unit,
    literal_pattern, sources,
};

const ORDERING: &str = include_str!("plugins/order.go.txt");
const TEST_FILE: &str = "_test.go";

static TEST_FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| sources::pattern(r"(?m)^func ((?:Test|Example|Fuzz)[^ \t\n(\[]*)\("));
static PACKAGE_CLAUSE: LazyLock<Regex> =
    LazyLock::new(|| sources::pattern(r"(?m)^package[ \t]+[^ \t\r\n;/]+"));

pub(super) const RUNNER: Runner = Runner {
    name: "go",
    about: "go test",
    unit: |test| function(test).map(function_unit),
    find_units: Some(find_functions),
    results: Results::Output { if_none_ran: &["[no tests to run]", "[no test files]"] },
    instruct,
};

fn instruct(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    let command = GoCommand::read(context);
    let mut units = Units::of(selection, |test| {
        let functions = match function(test) {
            Some(function) => vec![function.to_owned()],
            None => command.folder_of(&test.name).iter().flat_map(|it| functions_in(it)).collect(),
        };
        functions.into_iter().map(|function| literal_pattern(&function))
    });
    // A second `-run` or `-skip` would take the place of the user's.
    units.only_listed &= !command.has("run") || selection.purpose == Purpose::Preview;
    let filter = match units.short_filter(|pattern| pattern.len() + 1) {
        Some(Filter::AllBut(_)) if command.has("skip") => {
            return Instructions::as_usual("the command has a `-skip` of its own");
        }
        Some(Filter::AllBut(patterns)) => Some(format!("-skip=^({})$", patterns.join("|"))),
        Some(Filter::Only(patterns)) => Some(format!("-run=^({})$", patterns.join("|"))),
        None => None,
    };
    let mut given = units.instructions();
    given.arguments.extend(filter);
    let first_package = command.patterns.as_ref().and_then(|places| places.first().copied());
    given.before = first_package.or(context.end_of_options("go"));
    // A checked run must show its skips, and a second run must not add to a stream of events.
    let can_be_checked = command.has("v") && !command.has("json");
    if units.moves && (can_be_checked || selection.purpose != Purpose::OrderedUntilFailure) {
        move_suspects(selection, context, &command, &mut given);
    }
    given
}

fn move_suspects(
    selection: &Selection<'_>,
    context: &Context<'_>,
    command: &GoCommand<'_>,
    given: &mut Instructions,
) {
    let mut packages: IndexMap<(&str, PathBuf), Vec<&str>> = IndexMap::new();
    for test in &selection.suspects {
        let Some(package) = test.suite.as_deref() else { continue };
        let Some(folder) = command.folder_of(package) else { continue };
        packages.entry((package, folder)).or_default().extend(function(test));
    }
    packages.retain(|(_, folder), _| {
        command.tests(folder) != Some(false) && !test_files(folder).is_empty()
    });
    let Some(((_, first), _)) = packages.first() else { return };
    let is_understood = command.tests(first).is_some();
    let patterns = command.patterns.as_deref().filter(|_| is_understood).unwrap_or_default();

    if selection.purpose == Purpose::Preview {
        given.removed.extend(patterns);
    } else {
        let may_overlay = !command.has("overlay") && !command.has("shuffle");
        let mut replaced = BTreeMap::new();
        for ((_, folder), functions) in packages.iter().filter(|_| may_overlay) {
            if let Some((file, text)) = with_ordering(folder, functions) {
                let copy = given.add_file(context, &format!("go-{}.txt", replaced.len()), text);
                replaced.insert(file.display().to_string(), copy);
            }
        }
        given.reach = match is_understood && may_overlay {
            true => Reach::Whole,
            false if replaced.is_empty() && patterns.is_empty() => Reach::None,
            false => Reach::Partial,
        };
        if !replaced.is_empty() {
            let overlay = json!({"Replace": replaced}).to_string();
            let file = given.add_file(context, "go-overlay.json", overlay);
            given.arguments.push(format!("-overlay={file}"));
        }
        // With `-count`, Go uses no cached result that this option could make it miss.
        given.stops_early = selection.purpose == Purpose::OrderedUntilFailure
            && given.reach != Reach::None
            && command.has("count");
        given.arguments.extend(given.stops_early.then(|| "-failfast".to_owned()));
    }
    // Go tests a package once, where it is first named.
    let names = packages.keys().map(|&(package, _)| package.to_owned());
    given.arguments.extend(names.filter(|_| !patterns.is_empty()));
}

/// The file that declares the first of these functions, and its text with code that moves them. No
/// line changes its number.
fn with_ordering(folder: &Path, functions: &[&str]) -> Option<(PathBuf, String)> {
    let declaration = format!("\nfunc {}(", functions.first()?);
    let mut files = test_files(folder).into_iter().map(|file| (sources::text(&file), file));
    let (text, file) = files.find(|(text, _)| text.contains(&declaration))?;
    let mut names: Vec<_> = functions.iter().map(|function| format!("\"{function}\"")).collect();
    names.dedup();
    let importing = PACKAGE_CLAUSE.replace(&text, r#"$0; import _ "unsafe""#);
    Some((file, format!("{importing}\n{}", ORDERING.replace("NAMES", &names.join(", ")))))
}

/// None for a package.
fn function(test: &Test) -> Option<&str> {
    let case = match (&test.suite, &test.case) {
        (_, Some(case)) => case,
        (Some(_), None) => return None,
        (None, None) => test.name.split_once("::").map_or(&*test.name, |(_, case)| case),
    };
    test_name::go_function(case)
}

fn find_functions(context: &Context<'_>) -> Vec<Test> {
    let command = GoCommand::read(context);
    let is_tested = |file: &PathBuf| file.parent().and_then(|it| command.tests(it)) != Some(false);
    let files = sources::files(context.project, &[TEST_FILE]).into_iter().filter(is_tested);
    files.flat_map(|file| declared_in(&file)).map(|name| function_unit(&name)).collect()
}

fn test_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut files: Vec<_> = paths.filter(|it| it.to_string_lossy().ends_with(TEST_FILE)).collect();
    files.sort();
    files
}

/// The test functions in a package's sources, since `go test` has no filter for packages.
fn functions_in(folder: &Path) -> Vec<String> {
    test_files(folder).iter().flat_map(|file| declared_in(file)).collect()
}

fn declared_in(file: &Path) -> Vec<String> {
    let mut functions = sources::captured(&TEST_FUNCTION, &sources::text(file));
    functions.retain(|function| function != "TestMain");
    functions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::testing::{
        HOSTILE, Project, case, listed, preview, selection, suite,
    };

    fn module() -> Project {
        let source = "package a\nfunc TestMain(m *M) {}\nfunc TestB(t *T) {}\nfunc Example() {}";
        let project = Project::new().with("go.mod", "module x.org/m\n");
        project.with("a/a_test.go", source).with("c/c_test.go", "package c\nfunc TestC(t *T) {}")
    }

    #[test]
    fn filters_name_top_level_functions() {
        let tests = [case("m/a", &format!("TestÉ/{HOSTILE}")), listed(HOSTILE), listed("TestB")];
        let left_out = [case("m/b", "TestB"), case("m/b", "TestC")];
        let project = Project::new();
        assert_eq!(project.command(&RUNNER, &selection(&tests, &left_out)), "-skip=^(TestC)$");
        assert_eq!(project.command(&RUNNER, &preview(&tests)), r"-run=^(Test\x{c9}|TestB)$");
    }

    #[test]
    fn a_package_stands_for_its_functions() {
        let tests = [suite("x.org/m/a"), suite("x.org/m/gone"), suite("x.org/ma")];
        assert_eq!(module().command(&RUNNER, &preview(&tests)), "-run=^(TestB|Example)$");
        assert_eq!(module().units(&RUNNER), ["Example", "TestB", "TestC"]);
        assert_eq!(module().started_by("go test -tags ./a ./c").units(&RUNNER), ["TestC"]);
    }

    #[test]
    fn a_suspects_package_is_named_first_if_the_command_tests_it() {
        let tests = [case("x.org/m/gone", "TestA"), case("x.org/m/c", "TestC/row")];
        let ordered = Selection { suspects: tests.iter().collect(), ..selection(&tests, &[]) };
        let overlay = "-overlay=out/go-overlay.json";
        for (own, expected) in [
            (
                "go test -v -p 1 ./... -race",
                format!("go test -v -p 1 {overlay} x.org/m/c ./... -race"),
            ),
            ("gotestsum -- x.org/m/...", format!("gotestsum -- {overlay} x.org/m/c x.org/m/...")),
            ("go test ./a/...", "go test ./a/...".to_owned()),
            ("./test.sh", format!("./test.sh {overlay}")),
        ] {
            assert_eq!(module().started_by(own).command(&RUNNER, &ordered), expected);
        }
        assert_eq!(
            module().started_by("go test ./... -args -x").command(&RUNNER, &preview(&tests)),
            "go test -run=^(TestA|TestC)$ x.org/m/c -args -x"
        );
    }

    #[test]
    fn nothing_moves_where_a_skip_would_not_show_or_a_second_run_would() {
        let tests = [case("x.org/m/c", "TestC")];
        let purpose = Purpose::OrderedUntilFailure;
        let checked =
            Selection { purpose, suspects: tests.iter().collect(), ..selection(&tests, &[]) };
        let reach = |own| module().started_by(own).instruct(&RUNNER, &checked).reach;
        let commands = ["go test -v ./...", "go test ./...", "go test -v -json ./..."];
        assert_eq!(commands.map(reach), [Reach::Whole, Reach::None, Reach::None]);
    }

    #[test]
    fn the_users_own_filter_is_never_replaced() {
        let tests = [listed("TestB")];
        let left_out = [listed("TestC")];
        let shard = Selection { only_listed: true, ..selection(&tests, &left_out) };
        let command = |own: &str| module().started_by(own).command(&RUNNER, &shard);
        assert_eq!(command("go test -run=X"), "go test -run=X -skip=^(TestC)$");
        assert_eq!(command("go test -run X --skip Y"), "go test -run X --skip Y");
    }
}
