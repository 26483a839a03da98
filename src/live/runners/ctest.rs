//! The CTest runner.
//!
//! CTest starts tests in descending order of their `COST` property. Our script, `order.cmake`, sets
//! the costs, and the build folder's generated `CTestTestfile.cmake` is edited to include it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use failfirst_engine::history::Test;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::include_exclude_lists::{Filter, UnitSelection};
use super::test_names::lines;
use super::{Reordering, ResultSource, RunContext, RunSetup, Runner, Selection, parse_test_list};
use crate::common::files::hex;

const SCRIPT: &str = include_str!("plugins/order.cmake");
const TEST_FILE: &str = "CTestTestfile.cmake";
const CACHE: &str = "CMakeCache.txt";
/// How many levels of folders below the project are searched for a CMake build folder: enough for
/// `out/build/debug`.
const SEARCH_DEPTH: usize = 3;
/// The first version of CTest with `--tests-from-file` and `--exclude-from-file`.
const LIST_FILES_SINCE: (u32, u32) = (3, 29);
/// The length in bytes of the longest regular expression that is given to CTest. CTest compiles one
/// into at most 32 K, and needs 7 bytes for each alternative.
const MAX_PATTERN_BYTES: usize = 7_000;

/// CTest's record of earlier runs. With `-j`, CTest starts with the tests that it lists as failed.
const COST_DATA: &str = "Testing/Temporary/CTestCostData.txt";
/// The top-ranked test's cost in a parallel run. It must exceed the other tests' costs, which are
/// their durations in seconds, and fit in the 24 bits that CTest keeps of a cost.
const HIGHEST_COST: i64 = 1 << 23;

pub(super) const RUNNER: Runner = Runner {
    name: "ctest",
    description: "CTest",
    unit_of: |test| name(test).map(Test::named),
    find_units: Some(list_tests),
    results: ResultSource::Output { if_none_ran: &["No tests were found", "Test project "] },
    prepare,
};

/// Sets up a CTest run: a filter of tests in the best form that the installed CTest accepts, and
/// `COST` properties that put the tests in order.
fn prepare(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    let builds = build_folders(context.project);
    if builds.is_empty() {
        return RunSetup::unchanged("there is no CMake build folder with tests here or below");
    }
    let units = UnitSelection::of(selection, name);
    let mut setup = units.setup();
    let mut labelled = String::new();
    if let Some(filter) = units.filter() {
        let (names, by_list, by_label) = match &filter {
            Filter::Only(names) => (names, "--tests-from-file", "--label-regex"),
            Filter::AllBut(names) => (names, "--exclude-from-file", "--label-exclude"),
        };
        let has_own_pattern = context.has_option("-R") || context.has_option("--tests-regex");
        if builds.iter().all(|(folder, _)| cmake_version(folder) >= Some(LIST_FILES_SINCE)) {
            let list = setup.add_file(context, "ctest-list.txt", lines(names));
            setup.arguments = vec![by_list.into(), list];
        } else if let Some(pattern) =
            short_pattern(names).filter(|_| units.only_listed && !has_own_pattern)
        {
            // Unlike a label, a pattern also works in a folder that does not include our script.
            setup.arguments = vec!["--tests-regex".into(), pattern];
        } else {
            // The label has a hash of the names, to keep it apart from that of any other filter
            // whose script the build folder includes.
            let names = percent_encoded(names);
            let label = format!("failfirst-{}", hex(&Sha256::digest(&names)[..4]));
            labelled = format!("{label}\n{names}");
            setup.arguments = vec![by_label.into(), label];
        }
        setup.arguments.push("--no-tests=ignore".into());
        setup.allows_no_tests = true;
    }
    setup.stops_early = units.stops_early;
    setup.arguments.extend(setup.stops_early.then(|| "--stop-on-failure".to_owned()));
    setup.reordering = Reordering::Full;

    // A new test has cost 0. In a serial run only failing tests get more, so it follows them.
    let (moved, first_cost) = match is_parallel(context) {
        _ if !units.moves => (0, 0),
        true => (units.leading, HIGHEST_COST),
        false => (units.order.len(), units.failing as i64),
    };
    let order = format!("{first_cost}\n{}", percent_encoded(&units.order[..moved]));
    setup.add_file(context, "ctest-order.txt", order);
    setup.add_file(context, "ctest-labelled.txt", labelled);

    let script = setup.add_file(context, "order.cmake", SCRIPT);
    let script = script.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$");
    let include = format!("include(\"{script}\" OPTIONAL)");
    for (folder, text) in builds {
        setup.runner_caches.push(folder.join(COST_DATA));
        let others = text.lines().filter(|line| *line != include);
        setup.files.push((folder.join(TEST_FILE), lines(others.chain([include.as_str()]))));
    }
    setup
}

/// Whether CTest may run tests in parallel. A preset is assumed to.
fn is_parallel(context: &RunContext<'_>) -> bool {
    let mut words = context.command.iter().flat_map(|word| word.split_whitespace());
    let options = ["-j", "--parallel", "--preset"];
    std::env::var_os("CTEST_PARALLEL_LEVEL").is_some()
        || words.any(|word| options.iter().any(|option| word.starts_with(option)))
}

/// Lists the project's tests by running `ctest -N` in each build folder, with the CTest that made
/// the folder. Reading the files is not enough, since tests can be declared by running a program.
fn list_tests(context: &RunContext<'_>) -> Vec<Test> {
    let mut tests = Vec::new();
    for (folder, _) in build_folders(context.project) {
        let program =
            cache_entry(&folder, "CMAKE_CTEST_COMMAND").unwrap_or_else(|| "ctest".to_owned());
        if let Ok(output) = Command::new(program).arg("-N").current_dir(&folder).output() {
            let listing = String::from_utf8_lossy(&output.stdout);
            tests.extend(parse_test_list(&listing).into_iter().map(Test::named));
        }
    }
    tests.retain(|test| name(test).is_some());
    tests
}

/// Returns a test's name in CTest, or `None` if it is a CMake keyword, which our `order.cmake`
/// script cannot refer to.
fn name(test: &Test) -> Option<&str> {
    // `set_tests_properties` treats these as keywords however they are quoted.
    Some(test.name.as_str()).filter(|name| !matches!(*name, "PROPERTIES" | "DIRECTORY"))
}

/// Returns a regular expression for exactly these names, or `None` if it is too long for CTest.
fn short_pattern(names: &[&str]) -> Option<String> {
    let escaped: Vec<_> = names.iter().map(|name| regex::escape(name)).collect();
    Some(format!("^({})$", escaped.join("|"))).filter(|pattern| pattern.len() <= MAX_PATTERN_BYTES)
}

/// Returns the names one per line, with the characters that are special in a CMake list encoded.
fn percent_encoded(names: &[&str]) -> String {
    let codes = [("%", "%25"), (";", "%3B"), ("[", "%5B"), ("]", "%5D"), ("\\", "%5C")];
    codes.iter().fold(lines(names), |text, (sign, code)| text.replace(sign, code))
}

/// Returns each folder in which CTest may be started, with the text of its `CTestTestfile.cmake`.
fn build_folders(project: &Path) -> Vec<(PathBuf, String)> {
    let is_searched = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || entry.path().is_dir() && !is_hidden
    };
    let walk = WalkDir::new(project).max_depth(SEARCH_DEPTH).sort_by_file_name();
    let is_build = |entry: &DirEntry| entry.depth() == 0 || entry.path().join(CACHE).is_file();
    let folders = walk.into_iter().filter_entry(is_searched).flatten().filter(is_build);
    let read =
        |folder: PathBuf| Some((folder.clone(), fs::read_to_string(folder.join(TEST_FILE)).ok()?));
    folders.map(DirEntry::into_path).filter_map(read).collect()
}

/// Returns the major and minor version of the CMake that made this build folder.
fn cmake_version(folder: &Path) -> Option<(u32, u32)> {
    let number = |part| cache_entry(folder, &format!("CMAKE_CACHE_{part}_VERSION"))?.parse().ok();
    number("MAJOR").zip(number("MINOR"))
}

/// Returns the value of an `INTERNAL` entry in a build folder's `CMakeCache.txt`.
fn cache_entry(folder: &Path, key: &str) -> Option<String> {
    let cache =
        folder.ancestors().find_map(|folder| fs::read_to_string(folder.join(CACHE)).ok())?;
    let start = format!("{key}:INTERNAL=");
    cache.lines().find_map(|line| Some(line.strip_prefix(&start)?.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::test_helpers::{Project, listed, selection};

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
        let old = built_by(28).prepare(&RUNNER, &selection);
        assert_eq!(old.file("ctest-order.txt"), "0\na%3Bb %5B%253B%5D%5C\n");
        assert_eq!(old.arguments[0], "--label-exclude");
        assert_eq!(old.file("ctest-labelled.txt"), format!("{}\n${{c}}%3B\n", old.arguments[1]));
        let new = built_by(29).prepare(&RUNNER, &selection);
        assert_eq!(new.arguments[0], "--exclude-from-file");
        assert_eq!(new.file("ctest-list.txt"), "${c};\n");
    }

    #[test]
    fn the_script_is_included_once() {
        let tests = [listed("a")];
        let project = built_by(25);
        let first = project.prepare(&RUNNER, &selection(&tests, &[]));
        let project = project.with("build/CTestTestfile.cmake", first.file(TEST_FILE));
        let second = project.prepare(&RUNNER, &selection(&tests, &[]));
        assert!(first.file(TEST_FILE).starts_with("add_test(a b)\ninclude("));
        assert_eq!(first.file(TEST_FILE), second.file(TEST_FILE));
    }
}
