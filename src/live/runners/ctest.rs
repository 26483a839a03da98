//! CTest starts tests in descending `COST`. A script sets it, and the build folder's generated
//! `CTestTestfile.cmake` is made to include that script.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use failfirst_engine::history::Test;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::filter::Filter;
use super::units::Units;
use super::{Context, Instructions, Purpose, Reach, Results, Runner, Selection, lines, read_list};
use crate::common::files::hex;

const SCRIPT: &str = include_str!("plugins/order.cmake");
const TEST_FILE: &str = "CTestTestfile.cmake";
const CACHE: &str = "CMakeCache.txt";
/// As deep as `out/build/debug`.
const SEARCH_DEPTH: usize = 3;
const TAKES_LISTS_FROM: (u32, u32) = (3, 29);
/// CTest compiles a regular expression into at most 32 K, with 7 bytes for each alternative.
const LONGEST_PATTERN: usize = 7_000;

/// With `-j`, CTest starts with the tests that this file says have failed.
const COST_DATA: &str = "Testing/Temporary/CTestCostData.txt";
/// Above any duration in seconds, which is a test's cost in a parallel run. CTest holds it in 24 bits.
const HIGHEST_COST: i64 = 1 << 23;

pub(super) const RUNNER: Runner = Runner {
    name: "ctest",
    about: "CTest",
    unit: |test| name(test).map(Test::named),
    find_units: Some(list_tests),
    results: Results::Output { if_none_ran: &["No tests were found", "Test project "] },
    instruct,
};

fn instruct(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    let builds = build_folders(context.project);
    if builds.is_empty() {
        return Instructions::as_usual("there is no CMake build folder with tests here or below");
    }
    let units = Units::of(selection, name);
    let mut given = units.instructions();
    let mut labelled = String::new();
    if let Some(filter) = units.filter() {
        let (names, by_list, by_label) = match &filter {
            Filter::Only(names) => (names, "--tests-from-file", "--label-regex"),
            Filter::AllBut(names) => (names, "--exclude-from-file", "--label-exclude"),
        };
        let has_own_pattern = ["-R", "--tests-regex"].into_iter().any(|it| context.has_option(it));
        if builds.iter().all(|(folder, _)| version(folder) >= Some(TAKES_LISTS_FROM)) {
            let list = given.add_file(context, "ctest-list.txt", lines(names));
            given.arguments = vec![by_list.into(), list];
        } else if let Some(pattern) =
            short_pattern(names).filter(|_| units.only_listed && !has_own_pattern)
        {
            // Unlike a label, this holds in a folder that does not include the script.
            given.arguments = vec!["--tests-regex".into(), pattern];
        } else {
            // Its own label keeps this filter apart from any other that the build folder includes.
            let names = encoded(names);
            let label = format!("failfirst-{}", hex(&Sha256::digest(&names)[..4]));
            labelled = format!("{label}\n{names}");
            given.arguments = vec![by_label.into(), label];
        }
        given.arguments.push("--no-tests=ignore".into());
        given.allows_no_tests = true;
    }
    given.stops_early = selection.purpose == Purpose::OrderedUntilFailure;
    given.arguments.extend(given.stops_early.then(|| "--stop-on-failure".to_owned()));
    given.reach = Reach::Whole;

    // A new test costs 0. In a serial run that puts it right after those that are failing.
    let (moved, first_cost) = match is_parallel(context) {
        _ if !units.moves => (0, 0),
        true => (units.leading, HIGHEST_COST),
        false => (units.order.len(), units.failing as i64),
    };
    let order = format!("{first_cost}\n{}", encoded(&units.order[..moved]));
    given.add_file(context, "ctest-order.txt", order);
    given.add_file(context, "ctest-labelled.txt", labelled);

    let script = given.add_file(context, "order.cmake", SCRIPT);
    let script = script.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$");
    let include = format!("include(\"{script}\" OPTIONAL)");
    for (folder, text) in builds {
        given.runner_caches.push(folder.join(COST_DATA));
        let others = text.lines().filter(|line| *line != include);
        given.files.push((folder.join(TEST_FILE), lines(others.chain([include.as_str()]))));
    }
    given
}

fn is_parallel(context: &Context<'_>) -> bool {
    let mut words = context.command.iter().flat_map(|word| word.split_whitespace());
    std::env::var_os("CTEST_PARALLEL_LEVEL").is_some()
        || words.any(|word| ["-j", "--parallel", "--preset"].iter().any(|it| word.starts_with(it)))
}

/// Asks the `ctest` that made each build folder, since tests can be declared by running a program.
fn list_tests(context: &Context<'_>) -> Vec<Test> {
    let mut tests = Vec::new();
    for (folder, _) in build_folders(context.project) {
        let program = cached(&folder, "CMAKE_CTEST_COMMAND").unwrap_or_else(|| "ctest".to_owned());
        if let Ok(output) = Command::new(program).arg("-N").current_dir(&folder).output() {
            tests.extend(
                read_list(&String::from_utf8_lossy(&output.stdout)).into_iter().map(Test::named),
            );
        }
    }
    tests.retain(|test| name(test).is_some());
    tests
}

fn name(test: &Test) -> Option<&str> {
    // No quoting keeps `set_tests_properties` from reading its keywords.
    Some(test.name.as_str()).filter(|name| !matches!(*name, "PROPERTIES" | "DIRECTORY"))
}

fn short_pattern(names: &[&str]) -> Option<String> {
    let escaped: Vec<_> = names.iter().map(|name| regex::escape(name)).collect();
    Some(format!("^({})$", escaped.join("|"))).filter(|pattern| pattern.len() <= LONGEST_PATTERN)
}

/// A name a line, without the characters that divide or join the items of a CMake list.
fn encoded(names: &[&str]) -> String {
    let codes = [("%", "%25"), (";", "%3B"), ("[", "%5B"), ("]", "%5D"), ("\\", "%5C")];
    codes.iter().fold(lines(names), |text, (sign, code)| text.replace(sign, code))
}

/// Each folder in which CTest may be started, with its test file's text.
fn build_folders(project: &Path) -> Vec<(PathBuf, String)> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || entry.path().is_dir() && !is_hidden
    };
    let walk = WalkDir::new(project).max_depth(SEARCH_DEPTH).sort_by_file_name();
    walk.into_iter()
        .filter_entry(is_searched)
        .flatten()
        .filter(|entry| entry.depth() == 0 || entry.path().join(CACHE).is_file())
        .filter_map(|entry| {
            let text = fs::read_to_string(entry.path().join(TEST_FILE)).ok()?;
            Some((entry.into_path(), text))
        })
        .collect()
}

/// Of the CMake that made this build folder.
fn version(folder: &Path) -> Option<(u32, u32)> {
    let number = |part| cached(folder, &format!("CMAKE_CACHE_{part}_VERSION"))?.parse().ok();
    number("MAJOR").zip(number("MINOR"))
}

/// One of CMake's own entries in a build folder's cache.
fn cached(folder: &Path, key: &str) -> Option<String> {
    let cache =
        folder.ancestors().find_map(|folder| fs::read_to_string(folder.join(CACHE)).ok())?;
    let start = format!("{key}:INTERNAL=");
    cache.lines().find_map(|line| Some(line.strip_prefix(&start)?.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::testing::{Project, listed, selection};

    fn built_by(minor: u32) -> Project {
        let cache = format!(
            "CMAKE_CACHE_MAJOR_VERSION:INTERNAL=3\nCMAKE_CACHE_MINOR_VERSION:INTERNAL={minor}\n"
        );
        let project = Project::new().with("build/CMakeCache.txt", &cache);
        project.with("build/CTestTestfile.cmake", "add_test(a b)\n")
    }

    #[test]
    fn names_are_data() {
        let tests = [listed(r"a;b [%3B]\"), listed("PROPERTIES")];
        let left_out = [listed("${c};")];
        let selection = selection(&tests, &left_out);
        let old = built_by(28).instruct(&RUNNER, &selection);
        assert_eq!(old.file("ctest-order.txt"), "0\na%3Bb %5B%253B%5D%5C\n");
        assert_eq!(old.arguments[0], "--label-exclude");
        assert_eq!(old.file("ctest-labelled.txt"), format!("{}\n${{c}}%3B\n", old.arguments[1]));
        let new = built_by(29).instruct(&RUNNER, &selection);
        assert_eq!(new.arguments[0], "--exclude-from-file");
        assert_eq!(new.file("ctest-list.txt"), "${c};\n");
    }

    #[test]
    fn the_script_is_included_once() {
        let tests = [listed("a")];
        let project = built_by(25);
        let first = project.instruct(&RUNNER, &selection(&tests, &[]));
        let project = project.with("build/CTestTestfile.cmake", first.file(TEST_FILE));
        let second = project.instruct(&RUNNER, &selection(&tests, &[]));
        assert!(first.file(TEST_FILE).starts_with("add_test(a b)\ninclude("));
        assert_eq!(first.file(TEST_FILE), second.file(TEST_FILE));
    }
}
