//! The cargo-nextest runner. nextest starts tests in descending order of priority, and we set the
//! priorities and the filter in a tool configuration file.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use failfirst_engine::history::Test;
use foldhash::HashSet;
use serde_json::{Value, json};

use super::find_sources_and_reports::{find_files, first_groups, read_text, regex};
use super::include_exclude_lists::{MAX_FILTER_BYTES, UnitSelection};
use super::test_names::{function_unit, is_identifier, literal_pattern};
use super::{Reordering, ResultSource, RunContext, RunSetup, Runner, Selection};

/// nextest's highest priority. The lowest is -100, and a test with none, such as a new test, has 0.
const HIGHEST_PRIORITY: i64 = 100;
/// How many of the top-ranked tests each get a nextest priority of their own. The rest of the tests
/// that are moved to the front share the next lower priority.
const RANKED_SINGLY: usize = 50;
/// How many test names go in one regular expression of a nextest filter. More could exceed
/// nextest's size limit.
const NAMES_PER_PATTERN: usize = 200;

/// What a nextest filter can name: a test binary's id and a test's name. A binary alone means all
/// its tests. A name alone means every test with that name, in any binary and module.
type Unit<'a> = (Option<&'a str>, Option<&'a str>);

pub(super) const RUNNER: Runner = Runner {
    name: "nextest",
    description: "cargo nextest run",
    unit_of: function,
    find_units: Some(find_functions),
    results: ResultSource::Output { if_none_ran: &[" 0 tests run"] },
    prepare,
};

/// Sets up a nextest run, with priorities for the order and a filterset for the selection.
fn prepare(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    let binaries = binaries(context.project).unwrap_or_default();
    let units = UnitSelection::of(selection, |test| unit(test, &binaries));
    let filterset = |units: &[Unit<'_>]| filterset(units, &binaries);
    let mut setup = units.setup();

    let mut rules = Vec::new();
    if units.moves {
        let (leading, others) = units.order.split_at(units.leading);
        let (singles, rest) = leading.split_at(leading.len().min(RANKED_SINGLY));
        let groups = singles.chunks(1).chain([rest, others]).filter(|group| !group.is_empty());
        for (group, rank) in groups.zip(0..) {
            let is_failing = (rank as usize) < units.failing.min(singles.len());
            let priority = if is_failing { HIGHEST_PRIORITY - rank } else { -1 - rank };
            rules.push(json!({"filter": filterset(group), "priority": priority}));
        }
        setup.reordering = Reordering::Full;
    }
    if units.leaves_any_out() {
        let mut filter = filterset(&units.selected().copied().collect::<Vec<_>>());
        if !units.only_listed {
            filter = format!("not ({}) | {filter}", filterset(&units.left_out));
        }
        let has_filterset = context.has_option("-E") || context.has_option("--filterset");
        if !has_default_filter(context.project) {
            // A tool may set a default filter only for a platform. `cfg(all())` matches them all.
            rules.push(json!({"platform": "cfg(all())", "default-filter": filter}));
        } else if filter.len() <= MAX_FILTER_BYTES && !has_filterset {
            setup.arguments.push(format!("--filterset={filter}"));
        } else {
            return RunSetup::unchanged(
                "failfirst's filter cannot be added to the `default-filter`",
            );
        }
        setup.allows_no_tests = !context.has_option("--no-tests");
        setup.arguments.extend(setup.allows_no_tests.then(|| "--no-tests=pass".to_owned()));
    }
    if units.stops_early {
        // nextest stops at the first failure unless it is told not to.
        setup.removed.extend(context.command.iter().position(|word| word == "--no-fail-fast"));
        setup.stops_early = !setup.removed.is_empty();
    }
    let settings = json!({"profile": {"default": {"overrides": rules}}});
    let Ok(settings) = toml::to_string(&settings) else {
        return RunSetup::unchanged("nextest's configuration could not be written");
    };
    let file = setup.add_file(context, "nextest.toml", settings);
    setup.arguments.push(format!("--tool-config-file=failfirst:{file}"));
    RunSetup { insert_before: context.end_of_options("nextest"), ..setup }
}

/// Returns the group that a test is ranked and sharded with: all the test functions that have its
/// name, in any module. nextest could move any single test, since each has its own process, but a
/// function's name is all that shards can find in the sources.
fn function(test: &Test) -> Option<Test> {
    let path = test.case.as_deref().or(test.suite.is_none().then_some(&*test.name))?;
    path.rsplit([':', ' ']).next().filter(|name| is_identifier(name)).map(function_unit)
}

/// Finds the functions with a `#[test]` attribute, or one like `#[tokio::test]`, in the sources.
fn find_functions(context: &RunContext<'_>) -> Vec<Test> {
    let test = regex(r"#\[(?:\w+::)*test\b[^{;]*?\bfn\s+(\w+)");
    let files = find_files(context.project, &[".rs"]);
    let names = files.iter().flat_map(|file| first_groups(&test, &read_text(file)));
    names.map(|name| function_unit(&name)).collect()
}

/// Returns the binary and the name by which a filterset can match this test, if either is known.
fn unit<'a>(test: &'a Test, binaries: &HashSet<String>) -> Option<Unit<'a>> {
    let (binary, name) = match (test.suite.as_deref(), test.case.as_deref()) {
        // A listed line is a binary, a test's name, or both with a space between.
        (None, None) => match test.name.split_once(' ') {
            Some((binary, name)) if binaries.contains(binary) => (Some(binary), Some(name)),
            Some(_) => return None,
            None if binaries.contains(&test.name) => (Some(&*test.name), None),
            None => (None, Some(&*test.name)),
        },
        recorded => recorded,
    };
    // Results from `cargo test` name binaries differently, and never with colons. Those names are
    // not nextest's ids, so they are ignored.
    let is_id = |id: &&str| binaries.contains(*id) || !binaries.is_empty() && id.contains("::");
    let binary = binary.filter(is_id);
    binary.or(name).map(|_| (binary, name))
}

/// Returns a nextest filterset expression that matches any of these tests or whole test binaries.
fn filterset(units: &[Unit<'_>], binaries: &HashSet<String>) -> String {
    let mut by_binary: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (binary, name) in units {
        by_binary.entry(binary).or_default().push(name.map_or(".*".to_owned(), literal_pattern));
    }
    // nextest rejects a filter that names a binary which no longer exists.
    by_binary.retain(|binary, _| binary.is_none_or(|binary| binaries.contains(binary)));
    let mut sets = Vec::new();
    for (binary, names) in by_binary {
        let in_binary = |binary| format!("binary_id(/^{}$/) & test(/^", literal_pattern(binary));
        let start = binary.map_or("test(/(^|::)".to_owned(), in_binary);
        let set = |names: &[String]| format!("{start}({})$/)", names.join("|"));
        sets.extend(names.chunks(NAMES_PER_PATTERN).map(set));
    }
    if sets.is_empty() { "none()".to_owned() } else { sets.join(" | ") }
}

/// Whether the project's nextest configuration sets a `default-filter`. Ours would replace it, and
/// so run tests that the project excludes.
fn has_default_filter(project: &Path) -> bool {
    let read = |folder: &Path| fs::read_to_string(folder.join(".config/nextest.toml")).ok();
    project.ancestors().filter_map(read).any(|settings| settings.contains("default-filter"))
}

/// Returns nextest's ids for the workspace's binaries, worked out from `cargo metadata`.
fn binaries(project: &Path) -> Option<HashSet<String>> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new("cargo").args(arguments).current_dir(project).output().ok()?;
    let workspace: Value = serde_json::from_slice(&output.stdout).ok()?;
    let mut ids = HashSet::default();
    for package in workspace["packages"].as_array()? {
        let package_name = package["name"].as_str()?;
        for target in package["targets"].as_array()? {
            let name = target["name"].as_str()?;
            ids.insert(match target["kind"][0].as_str()? {
                "test" => format!("{package_name}::{name}"),
                kind @ ("bin" | "example" | "bench") => format!("{package_name}::{kind}/{name}"),
                "custom-build" => continue,
                _ => package_name.to_owned(),
            });
        }
    }
    Some(ids)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::test_helpers::{HOSTILE, Project, case, selection, suite};

    fn profile(setup: &RunSetup) -> toml::Value {
        let settings: toml::Value = toml::from_str(setup.file("nextest.toml")).unwrap();
        settings["profile"]["default"].clone()
    }

    #[test]
    fn a_name_matches_only_itself() {
        let tests = [case("shop", HOSTILE), suite("gone")];
        let setup = Project::new().prepare(&RUNNER, &selection(&tests, &[]));
        let rules = profile(&setup)["overrides"].as_array().unwrap().clone();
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
        let profile = profile(&Project::new().prepare(&RUNNER, &selection(&tests, &[])));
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
        let setup = project.prepare(&RUNNER, &selection(&tests, &left_out));
        assert_eq!(setup.arguments[0], "--filterset=not (test(/(^|::)(b)$/)) | test(/(^|::)(a)$/)");
        assert!(!setup.file("nextest.toml").contains("default-filter"));
    }
}
