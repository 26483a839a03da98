//! CTest starts tests in descending `COST`. A script sets it, and the build folder's generated
//! `CTestTestfile.cmake` is made to include that script.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::units::Units;
use super::{Folders, Instructions, Selection, lines};
use crate::files::hex;
use crate::history::Test;

const SCRIPT: &str = include_str!("plugins/order.cmake");
const TEST_FILE: &str = "CTestTestfile.cmake";
const CACHE: &str = "CMakeCache.txt";
/// As deep as `out/build/debug`.
const SEARCH_DEPTH: usize = 3;
const TAKES_LISTS_FROM: (u32, u32) = (3, 29);
/// CTest compiles a regular expression into at most 32 K, with 7 bytes for each alternative.
const LONGEST_PATTERN: usize = 7_000;

pub(super) fn instruct(selection: &Selection<'_>, folders: &Folders<'_>) -> Instructions {
    let builds = build_folders(folders.project);
    if builds.is_empty() {
        return Instructions::as_usual("there is no CMake build folder with tests here or below");
    }
    let units = Units::of(selection, name);
    let mut given = units.instructions();
    let filtered = if units.only_listed { &units.order } else { &units.left_out };
    let (by_list, by_label) = match units.only_listed {
        true => ("--tests-from-file", "--label-regex"),
        false => ("--exclude-from-file", "--label-exclude"),
    };
    let mut labelled = String::new();
    let mut run = Vec::new();
    if units.leaves_any_out() {
        if builds.iter().all(|(folder, _)| version(folder) >= Some(TAKES_LISTS_FROM)) {
            run = vec![by_list.into(), given.add_file(folders, "ctest-list.txt", lines(filtered))];
        } else if let Some(pattern) = short_pattern(filtered).filter(|_| units.only_listed) {
            // Unlike a label, this holds in a folder that does not include the script.
            run = vec!["--tests-regex".into(), pattern];
        } else {
            // Its own label keeps this filter apart from any other that the build folder includes.
            let names = encoded(filtered);
            let label = format!("failfirst-{}", hex(&Sha256::digest(&names)[..4]));
            labelled = format!("{label}\n{names}");
            run = vec![by_label.into(), label];
        }
        run.push("--no-tests=ignore".into());
    }
    given.runs.push(run);
    given.add_file(folders, "ctest-order.txt", encoded(&units.order));
    given.add_file(folders, "ctest-labelled.txt", labelled);

    let script = given.add_file(folders, "order.cmake", SCRIPT);
    let script = script.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$");
    let include = format!("include(\"{script}\" OPTIONAL)");
    for (folder, text) in builds {
        let others = text.lines().filter(|line| *line != include);
        given.files.push((folder.join(TEST_FILE), lines(others.chain([include.as_str()]))));
    }
    given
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
    let cache =
        folder.ancestors().find_map(|folder| fs::read_to_string(folder.join(CACHE)).ok())?;
    let number = |part: &str| {
        let key = format!("CMAKE_CACHE_{part}_VERSION:INTERNAL=");
        cache.lines().find_map(|line| line.strip_prefix(&key)?.parse().ok())
    };
    number("MAJOR").zip(number("MINOR"))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{Project, listed, selection};
    use super::*;

    fn built_by(minor: u32) -> Project {
        let cache = format!(
            "CMAKE_CACHE_MAJOR_VERSION:INTERNAL=3\nCMAKE_CACHE_MINOR_VERSION:INTERNAL={minor}\n"
        );
        let project = Project::new().with("build/CMakeCache.txt", &cache);
        project.with("build/CTestTestfile.cmake", "add_test(a b)\n")
    }

    #[test]
    fn names_are_data() {
        let (tests, left_out) = ([listed(r"a;b [%3B]\"), listed("PROPERTIES")], [listed("${c};")]);
        let selection = selection(&tests, 1, &left_out);
        let old = built_by(28).instruct(instruct, &selection);
        assert_eq!(old.file("ctest-order.txt"), "a%3Bb %5B%253B%5D%5C\n");
        assert_eq!(old.runs[0][0], "--label-exclude");
        assert_eq!(old.file("ctest-labelled.txt"), format!("{}\n${{c}}%3B\n", old.runs[0][1]));
        let new = built_by(29).instruct(instruct, &selection);
        assert_eq!(new.runs[0][0], "--exclude-from-file");
        assert_eq!(new.file("ctest-list.txt"), "${c};\n");
    }

    #[test]
    fn the_script_is_included_once() {
        let (tests, project) = ([listed("a")], built_by(25));
        let first = project.instruct(instruct, &selection(&tests, 1, &[]));
        let project = project.with("build/CTestTestfile.cmake", first.file(TEST_FILE));
        let second = project.instruct(instruct, &selection(&tests, 1, &[]));
        assert!(first.file(TEST_FILE).starts_with("add_test(a b)\ninclude("));
        assert_eq!(first.file(TEST_FILE), second.file(TEST_FILE));
    }
}
