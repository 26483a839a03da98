//! nextest starts tests in descending priority, which a tool's configuration file can set.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::batches::ROOM;
use super::units::Units;
use super::{Folders, Instructions, Selection, literal_pattern};
use crate::history::Test;

/// Priorities run from -1 to -100, which leaves new tests first, at 0.
const PRIORITIES: usize = 100;
/// The first tests get a priority each, and the others share what is left.
const SINGLES: usize = 50;
/// A longer pattern could pass the size limit of nextest's regular expressions.
const NAMES_IN_A_PATTERN: usize = 200;

/// A test's binary and its name. With only one of them, it is every test that has it.
type Unit<'a> = (Option<&'a str>, Option<&'a str>);

pub(super) fn instruct(selection: &Selection<'_>, folders: &Folders<'_>) -> Instructions {
    let binaries = binaries(folders.project).unwrap_or_default();
    let units = Units::of(selection, |test| unit(test, &binaries));
    let any_of = |units: &[Unit<'_>]| any_of(units, &binaries);
    let mut given = units.instructions();

    let (singles, others) = units.order.split_at(units.order.len().min(SINGLES));
    let share = others.len().div_ceil(PRIORITIES - SINGLES).max(1);
    let groups = singles.chunks(1).chain(others.chunks(share));
    let rule = |(rank, group): (i32, _)| json!({"filter": any_of(group), "priority": -rank});
    let mut rules: Vec<_> = (1..).zip(groups).map(rule).collect();

    let mut run = Vec::new();
    if units.leaves_any_out() {
        let mut filter = any_of(&units.order);
        if !units.only_listed {
            filter = format!("not ({}) | {filter}", any_of(&units.left_out));
        }
        if !has_default_filter(folders.project) {
            // A tool can set this only for a platform, and this one is every platform.
            rules.push(json!({"platform": "cfg(all())", "default-filter": filter}));
        } else if filter.len() <= ROOM {
            run.push(format!("--filterset={filter}"));
        } else {
            let warning = "the project has its own default-filter, and ours is too long for a \
                           command line, so the tests that are left out run too";
            given.warnings.push(warning.to_owned());
        }
        run.push("--no-tests=pass".to_owned());
    }
    let Ok(settings) = toml::to_string(&json!({"profile": {"default": {"overrides": rules}}}))
    else {
        return Instructions::as_usual("nextest's configuration could not be written");
    };
    let file = given.add_file(folders, "nextest.toml", settings);
    run.push(format!("--tool-config-file=failfirst:{file}"));
    given.runs.push(run);
    given
}

fn unit<'a>(test: &'a Test, binaries: &HashSet<String>) -> Option<Unit<'a>> {
    let (binary, name) = match (test.suite.as_deref(), test.case.as_deref()) {
        // A line is a binary, a test's name, or both with a space between.
        (None, None) => match test.name.split_once(' ') {
            Some((binary, name)) => {
                return binaries.get(binary).and(Some((Some(binary), Some(name))));
            }
            None if binaries.contains(&test.name) => (Some(&*test.name), None),
            None => (None, Some(&*test.name)),
        },
        recorded => recorded,
    };
    // `cargo test` spells its programs otherwise, and never with colons.
    let is_id = |id: &&str| binaries.contains(*id) || !binaries.is_empty() && id.contains("::");
    let binary = binary.filter(is_id);
    binary.or(name).map(|_| (binary, name))
}

fn any_of(units: &[Unit<'_>], binaries: &HashSet<String>) -> String {
    let mut by_binary: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (binary, name) in units {
        by_binary.entry(binary).or_default().push(name.map_or(".*".to_owned(), literal_pattern));
    }
    // nextest refuses a filter that names a binary which is gone.
    by_binary.retain(|binary, _| binary.is_none_or(|binary| binaries.contains(binary)));
    let mut sets = Vec::new();
    for (binary, names) in by_binary {
        let within = binary.map(|binary| format!("binary_id(/^{}$/) & ", literal_pattern(binary)));
        let within = within.unwrap_or_default();
        let set = |names: &[String]| format!("{within}test(/^({})$/)", names.join("|"));
        sets.extend(names.chunks(NAMES_IN_A_PATTERN).map(set));
    }
    if sets.is_empty() { "none()".to_owned() } else { sets.join(" | ") }
}

/// Ours would take its place, and run what the project leaves out.
fn has_default_filter(project: &Path) -> bool {
    let read = |folder: &Path| fs::read_to_string(folder.join(".config/nextest.toml")).ok();
    project.ancestors().filter_map(read).any(|settings| settings.contains("default-filter"))
}

/// nextest's ids for the binaries of the workspace.
fn binaries(project: &Path) -> Option<HashSet<String>> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new("cargo").args(arguments).current_dir(project).output().ok()?;
    let workspace: Value = serde_json::from_slice(&output.stdout).ok()?;
    let mut ids = HashSet::default();
    for package in workspace["packages"].as_array()? {
        let owner = package["name"].as_str()?;
        for target in package["targets"].as_array()? {
            let name = target["name"].as_str()?;
            ids.insert(match target["kind"][0].as_str()? {
                "test" => format!("{owner}::{name}"),
                kind @ ("bin" | "example" | "bench") => format!("{owner}::{kind}/{name}"),
                "custom-build" => continue,
                _ => owner.to_owned(),
            });
        }
    }
    Some(ids)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{HOSTILE, Project, case, selection, suite};
    use super::*;

    fn profile(given: &Instructions) -> toml::Value {
        let settings: toml::Value = toml::from_str(given.file("nextest.toml")).unwrap();
        settings["profile"]["default"].clone()
    }

    #[test]
    fn a_name_matches_only_itself() {
        let tests = [case("shop", HOSTILE), suite("gone")];
        let given = Project::new().instruct(instruct, &selection(&tests, 1, &[]));
        let rules = profile(&given)["overrides"].as_array().unwrap().clone();
        assert_eq!(rules.len(), 1);
        let filter = rules[0]["filter"].as_str().unwrap();
        let pattern = filter.strip_prefix("test(/").unwrap().strip_suffix("/)").unwrap();
        assert!(!pattern.contains('/'));
        let pattern = regex::Regex::new(pattern).unwrap();
        assert!(pattern.is_match(HOSTILE) && !pattern.is_match(&format!("{HOSTILE}s")));
    }

    #[test]
    fn priorities_stay_in_range() {
        let tests: Vec<_> = (0..1050).map(|n| case("shop", &format!("t{n}"))).collect();
        let profile = profile(&Project::new().instruct(instruct, &selection(&tests, 1, &[])));
        let last = profile["overrides"].as_array().unwrap().last().unwrap();
        assert_eq!(last["priority"].as_integer(), Some(-100));
        assert!(last["filter"].as_str().unwrap().ends_with("|t1049)$/)"));
    }

    #[test]
    fn a_project_keeps_its_default_filter() {
        let project = Project::new().with(".config/nextest.toml", "default-filter = 'all()'");
        let (tests, left_out) = ([case("shop", "a")], [case("shop", "b")]);
        let given = project.instruct(instruct, &selection(&tests, 1, &left_out));
        assert_eq!(given.runs[0][0], "--filterset=not (test(/^(b)$/)) | test(/^(a)$/)");
        assert!(!given.file("nextest.toml").contains("default-filter"));
    }
}
