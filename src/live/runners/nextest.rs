//! nextest starts tests in descending priority, which a tool's configuration file can set.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use failfirst_engine::history::Test;
use foldhash::HashSet;
use serde_json::{Value, json};

use super::filter::ROOM;
use super::units::Units;
use super::{
    Context, Instructions, Purpose, Reach, Results, Runner, Selection, function_unit,
    is_identifier, literal_pattern, sources,
};

/// Priorities run from 100 to -100, and new tests have 0.
const HIGHEST_PRIORITY: i64 = 100;
/// The first tests get a priority each, and the other leading ones share the next.
const SINGLES: usize = 50;
/// A longer pattern could pass the size limit of nextest's regular expressions.
const NAMES_IN_A_PATTERN: usize = 200;

/// A test's binary and its name. With only one of them, it is every test that has it, in any module.
type Unit<'a> = (Option<&'a str>, Option<&'a str>);

pub(super) const RUNNER: Runner = Runner {
    name: "nextest",
    about: "cargo nextest run",
    unit: function,
    find_units: Some(find_functions),
    results: Results::Output { if_none_ran: &[" 0 tests run"] },
    instruct,
};

fn instruct(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    let binaries = binaries(context.project).unwrap_or_default();
    let units = Units::of(selection, |test| unit(test, &binaries));
    let any_of = |units: &[Unit<'_>]| any_of(units, &binaries);
    let mut given = units.instructions();

    let mut rules = Vec::new();
    if units.moves {
        let (leading, others) = units.order.split_at(units.leading);
        let (singles, rest) = leading.split_at(leading.len().min(SINGLES));
        let groups = singles.chunks(1).chain([rest, others]).filter(|group| !group.is_empty());
        for (group, place) in groups.zip(0..) {
            let is_failing = (place as usize) < units.failing.min(singles.len());
            let priority = if is_failing { HIGHEST_PRIORITY - place } else { -1 - place };
            rules.push(json!({"filter": any_of(group), "priority": priority}));
        }
        given.reach = Reach::Whole;
    }
    if units.leaves_any_out() {
        let mut filter = any_of(&units.selected().copied().collect::<Vec<_>>());
        if !units.only_listed {
            filter = format!("not ({}) | {filter}", any_of(&units.left_out));
        }
        let has_filterset = ["-E", "--filterset"].into_iter().any(|it| context.has_option(it));
        if !has_default_filter(context.project) {
            // A tool can set this only for a platform, and this one is every platform.
            rules.push(json!({"platform": "cfg(all())", "default-filter": filter}));
        } else if filter.len() <= ROOM && !has_filterset {
            given.arguments.push(format!("--filterset={filter}"));
        } else {
            return Instructions::as_usual("ours cannot be added to the project's own filter");
        }
        given.allows_no_tests = !context.has_option("--no-tests");
        given.arguments.extend(given.allows_no_tests.then(|| "--no-tests=pass".to_owned()));
    }
    if selection.purpose == Purpose::OrderedUntilFailure {
        // By default, nextest stops at the first failure.
        given.removed.extend(context.command.iter().position(|word| word == "--no-fail-fast"));
        given.stops_early = !given.removed.is_empty();
    }
    let Ok(settings) = toml::to_string(&json!({"profile": {"default": {"overrides": rules}}}))
    else {
        return Instructions::as_usual("nextest's configuration could not be written");
    };
    let file = given.add_file(context, "nextest.toml", settings);
    given.arguments.push(format!("--tool-config-file=failfirst:{file}"));
    Instructions { before: context.end_of_options("nextest"), ..given }
}

/// Each test has a process of its own, so any can move. A function's name is all that the sources
/// tell of a test, so the tests of one name are one unit.
fn function(test: &Test) -> Option<Test> {
    let path = test.case.as_deref().or(test.suite.is_none().then_some(&*test.name))?;
    path.rsplit([':', ' ']).next().filter(|name| is_identifier(name)).map(function_unit)
}

fn find_functions(context: &Context<'_>) -> Vec<Test> {
    let test = sources::pattern(r"#\[(?:\w+::)*test\b[^{;]*?\bfn\s+(\w+)");
    let files = sources::files(context.project, &[".rs"]);
    let names = files.iter().flat_map(|file| sources::captured(&test, &sources::text(file)));
    names.map(|name| function_unit(&name)).collect()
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
        let start = within.map_or("test(/(^|::)".to_owned(), |within| within + "test(/^");
        let set = |names: &[String]| format!("{start}({})$/)", names.join("|"));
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
    use super::*;
    use crate::live::runners::testing::{HOSTILE, Project, case, selection, suite};

    fn profile(given: &Instructions) -> toml::Value {
        let settings: toml::Value = toml::from_str(given.file("nextest.toml")).unwrap();
        settings["profile"]["default"].clone()
    }

    #[test]
    fn a_name_matches_only_itself() {
        let tests = [case("shop", HOSTILE), suite("gone")];
        let given = Project::new().instruct(&RUNNER, &selection(&tests, &[]));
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
        let profile = profile(&Project::new().instruct(&RUNNER, &selection(&tests, &[])));
        let last = profile["overrides"].as_array().unwrap().last().unwrap();
        assert_eq!(last["priority"].as_integer(), Some(-51));
        assert!(last["filter"].as_str().unwrap().ends_with("|t1049)$/)"));
    }

    #[test]
    fn test_functions_are_found_in_the_sources() {
        let source =
            "#[test]\n#[ignore]\nfn a() {}\nfn helper() {}\n#[tokio::test] async fn b() {}";
        assert_eq!(Project::new().with("src/lib.rs", source).units(&RUNNER), ["a", "b"]);
    }

    #[test]
    fn a_project_keeps_its_default_filter() {
        let project = Project::new().with(".config/nextest.toml", "default-filter = 'all()'");
        let tests = [case("shop", "a")];
        let left_out = [case("shop", "b")];
        let given = project.instruct(&RUNNER, &selection(&tests, &left_out));
        assert_eq!(given.arguments[0], "--filterset=not (test(/(^|::)(b)$/)) | test(/(^|::)(a)$/)");
        assert!(!given.file("nextest.toml").contains("default-filter"));
    }
}
