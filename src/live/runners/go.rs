//! The `go test` runner.
//!
//! Go starts packages in the order of its command line. It runs a package's functions in the order
//! of a generated list, which we change by overlaying one test file. Its filters apply to all
//! packages alike, and a subtest cannot run without its parent, so tests are moved and filtered as
//! whole top-level functions.
//!
//! Any change to a package's options or files makes Go test it again instead of using its cached
//! result. So only suspects are moved: tests that have failed before or are near the change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use failfirst_engine::history::{Test, test_name};
use indexmap::IndexMap;
use regex::Regex;
use serde_json::json;

use super::find_sources_and_reports::{entries, find_files, first_groups, read_text, regex};
use super::go_arguments::GoCommand;
use super::include_exclude_lists::{Filter, UnitSelection};
use super::test_names::{function_unit, literal_pattern};
use super::{Reordering, ResultSource, RunContext, RunMode, RunSetup, Runner, Selection};

const ORDERING_CODE: &str = include_str!("plugins/order.go.txt");
const TEST_FILE: &str = "_test.go";

static TEST_FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^func ((?:Test|Example|Fuzz)[^ \t\n(\[]*)\("));
static PACKAGE_CLAUSE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^package[ \t]+[^ \t\r\n;/]+"));

pub(super) const RUNNER: Runner = Runner {
    name: "go",
    description: "go test",
    unit_of: |test| function(test).map(function_unit),
    find_units: Some(find_functions),
    results: ResultSource::Output { if_none_ran: &["[no tests to run]", "[no test files]"] },
    prepare,
};

/// Sets up a `go test` run: a `-run` or `-skip` filter and, where that is safe, the tests that are
/// likely to fail moved to the front.
fn prepare(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    let command = GoCommand::read(context);
    let mut units = UnitSelection::of(selection, |test| {
        let functions = match function(test) {
            Some(function) => vec![function.to_owned()],
            None => command.folder_of(&test.name).as_deref().map_or(Vec::new(), functions_in),
        };
        functions.into_iter().map(|function| literal_pattern(&function))
    });
    // A second `-run` or `-skip` would replace the user's.
    units.only_listed &= !command.has("run") || units.is_preview;
    let filter = match units.bounded_filter(|pattern| pattern.len() + 1) {
        Some(Filter::AllBut(_)) if command.has("skip") => {
            return RunSetup::unchanged("the command has a `-skip` of its own");
        }
        Some(Filter::AllBut(patterns)) => Some(format!("-skip=^({})$", patterns.join("|"))),
        Some(Filter::Only(patterns)) => Some(format!("-run=^({})$", patterns.join("|"))),
        None => None,
    };
    let mut setup = units.setup();
    setup.arguments.extend(filter);
    let first_package = command.package_words.as_ref().and_then(|indices| indices.first().copied());
    setup.insert_before = first_package.or(context.end_of_options("go"));
    // Checking an ordered run needs `-v` to see its skips. It may also need a second run, which
    // would corrupt a `-json` stream.
    let can_be_checked = command.has("v") && !command.has("json");
    if units.moves && (can_be_checked || !units.stops_early) {
        move_suspects(selection, context, &command, &mut setup);
    }
    setup
}

/// Makes the tests that are likely to fail run first, by naming their packages first and replacing
/// a test file in each through `-overlay`. For an early run of just those tests (a preview), it
/// instead limits the command to their packages.
fn move_suspects(
    selection: &Selection<'_>,
    context: &RunContext<'_>,
    command: &GoCommand<'_>,
    setup: &mut RunSetup,
) {
    let mut packages: IndexMap<(&str, PathBuf), Vec<&str>> = IndexMap::new();
    for test in &selection.suspects {
        let Some(package) = test.suite.as_deref() else { continue };
        let Some(folder) = command.folder_of(package) else { continue };
        packages.entry((package, folder)).or_default().extend(function(test));
    }
    packages.retain(|(_, folder), _| {
        command.includes(folder) != Some(false) && !test_files(folder).is_empty()
    });
    let Some(((_, first), _)) = packages.first() else { return };
    let is_understood = command.includes(first).is_some();
    let package_words =
        command.package_words.as_deref().filter(|_| is_understood).unwrap_or_default();

    if selection.mode == RunMode::Preview {
        setup.removed.extend(package_words);
    } else {
        let may_overlay = !command.has("overlay") && !command.has("shuffle");
        let mut replaced = BTreeMap::new();
        for ((_, folder), functions) in packages.iter().filter(|_| may_overlay) {
            if let Some((file, text)) = overlay_for(folder, functions) {
                let copy = setup.add_file(context, &format!("go-{}.txt", replaced.len()), text);
                replaced.insert(file.display().to_string(), copy);
            }
        }
        setup.reordering = match is_understood && may_overlay {
            true => Reordering::Full,
            false if replaced.is_empty() && package_words.is_empty() => Reordering::None,
            false => Reordering::Partial,
        };
        if !replaced.is_empty() {
            let overlay = json!({"Replace": replaced}).to_string();
            let file = setup.add_file(context, "go-overlay.json", overlay);
            setup.arguments.push(format!("-overlay={file}"));
        }
        // `-failfast` would make Go miss its cached results, but `-count` disables those anyway.
        setup.stops_early = selection.mode == RunMode::OrderedUntilFailure
            && setup.reordering != Reordering::None
            && command.has("count");
        setup.arguments.extend(setup.stops_early.then(|| "-failfast".to_owned()));
    }
    // Go tests a package that is named twice only once, at its first position.
    let names = packages.keys().map(|&(package, _)| package.to_owned());
    setup.arguments.extend(names.filter(|_| !package_words.is_empty()));
}

/// Returns the test file that declares the first of these functions, and a copy of its text with
/// added code that moves them to the front. The copy keeps every line number.
fn overlay_for(folder: &Path, functions: &[&str]) -> Option<(PathBuf, String)> {
    let declaration = format!("\nfunc {}(", functions.first()?);
    let mut files = test_files(folder).into_iter().map(|file| (read_text(&file), file));
    let (text, file) = files.find(|(text, _)| text.contains(&declaration))?;
    let mut names: Vec<_> = functions.iter().map(|function| format!("\"{function}\"")).collect();
    names.dedup();
    let importing = PACKAGE_CLAUSE.replace(&text, r#"$0; import _ "unsafe""#);
    Some((file, format!("{importing}\n{}", ORDERING_CODE.replace("NAMES", &names.join(", ")))))
}

/// Returns the name of a test's top-level function, or `None` if the test is a whole package.
fn function(test: &Test) -> Option<&str> {
    let case = match (&test.suite, &test.case) {
        (_, Some(case)) => case,
        (Some(_), None) => return None,
        (None, None) => test.name.split_once("::").map_or(&*test.name, |(_, case)| case),
    };
    test_name::go_function(case)
}

/// Finds the test functions in the sources of the packages that the command may test.
fn find_functions(context: &RunContext<'_>) -> Vec<Test> {
    let command = GoCommand::read(context);
    let is_tested =
        |file: &PathBuf| file.parent().and_then(|dir| command.includes(dir)) != Some(false);
    let files = find_files(context.project, &[TEST_FILE]).into_iter().filter(is_tested);
    files.flat_map(|file| declared_in(&file)).map(|name| function_unit(&name)).collect()
}

/// Returns a package's `_test.go` files, sorted.
fn test_files(folder: &Path) -> Vec<PathBuf> {
    let is_test_file = |path: &PathBuf| path.to_string_lossy().ends_with(TEST_FILE);
    let mut files: Vec<_> = entries(folder).filter(is_test_file).collect();
    files.sort();
    files
}

/// Returns a package's test functions. A filter must name these, since it cannot name a package.
fn functions_in(folder: &Path) -> Vec<String> {
    test_files(folder).iter().flat_map(|file| declared_in(file)).collect()
}

/// Returns the names of the tests, examples and fuzz targets that a Go file declares.
fn declared_in(file: &Path) -> Vec<String> {
    let mut functions = first_groups(&TEST_FUNCTION, &read_text(file));
    functions.retain(|function| function != "TestMain");
    functions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::test_helpers::{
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
    fn a_package_is_filtered_by_its_functions() {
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
        let command =
            module().started_by("go test ./... -args -x").command(&RUNNER, &preview(&tests));
        assert_eq!(command, "go test -run=^(TestA|TestC)$ x.org/m/c -args -x");
    }

    #[test]
    fn a_checked_run_is_ordered_only_with_v_and_without_json() {
        let tests = [case("x.org/m/c", "TestC")];
        let mode = RunMode::OrderedUntilFailure;
        let checked =
            Selection { mode, suspects: tests.iter().collect(), ..selection(&tests, &[]) };
        let reordering = |own| module().started_by(own).prepare(&RUNNER, &checked).reordering;
        let commands = ["go test -v ./...", "go test ./...", "go test -v -json ./..."];
        let expected = [Reordering::Full, Reordering::None, Reordering::None];
        assert_eq!(commands.map(reordering), expected);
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
