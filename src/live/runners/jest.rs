//! The Jest runner. Our test sequencer orders and filters files, and cases keep their order in a
//! file.

use std::ops::Range;
use std::path::Path;

use failfirst_engine::history::Test;
use serde_json::{Value, json};

use super::find_sources_and_reports::read_text;
use super::include_exclude_lists::UnitSelection;
use super::test_names::suite_unit;
use super::{Reordering, ResultSource, RunContext, RunMode, RunSetup, Runner, Selection};

const SEQUENCER: &str = include_str!("plugins/sequencer.cjs");
const CASE_FILTER: &str = include_str!("plugins/case-filter.cjs");
const SEQUENCER_OPTION: &str = "--testSequencer";
/// The first major version of Jest whose `--bail` still runs the project's `globalTeardown`.
const CLEAN_BAIL_SINCE: u32 = 30;

pub(super) const RUNNER: Runner = Runner {
    name: "jest",
    description: "Jest",
    unit_of: |test| Some(suite_unit(file_and_case(test)?.0.trim_start_matches("./").to_owned())),
    find_units: None,
    results: ResultSource::Plugin,
    prepare,
};

/// Sets up a Jest run with our test sequencer, which reads the tests to run and their order from
/// `jest.json`.
fn prepare(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    // Checking a failure takes a second run, which would corrupt the JSON on standard output.
    let prints_json = context.has_option("--json") && !context.has_option("--outputFile");
    if prints_json && selection.mode == RunMode::OrderedUntilFailure {
        return RunSetup::default();
    }
    let units = UnitSelection::of(selection, file_and_case);
    let mut setup = units.setup();
    if selection.tests.iter().any(|test| file_and_case(test).is_none()) {
        let advice = "tests that were recorded without their file cannot be ordered; \
                      give jest-junit JEST_JUNIT_CLASSNAME={filepath}";
        setup.warnings.push(advice.to_owned());
    }
    setup.add_file(context, "case-filter.cjs", CASE_FILTER);
    let sequencer = setup.add_file(context, "sequencer.cjs", SEQUENCER);
    setup.arguments.push(format!("{SEQUENCER_OPTION}={sequencer}"));

    // Jest accepts only one sequencer, so the user's is removed, and ours calls it.
    let own = find_option(context.command, &[SEQUENCER_OPTION]);
    setup.removed.extend(own.iter().flat_map(|(indices, _)| indices.clone()));
    let config = find_option(context.command, &["--config", "-c"]).map(|(_, value)| value);

    setup.allows_no_tests = units.leaves_any_out();
    setup.arguments.extend(setup.allows_no_tests.then(|| "--passWithNoTests".to_owned()));
    setup.stops_early = units.stops_early
        && !["--bail", "-b"].into_iter().any(|option| context.has_option(option))
        && major_version(context).is_none_or(|version| version >= CLEAN_BAIL_SINCE);
    setup.arguments.extend(setup.stops_early.then(|| "--bail".to_owned()));
    let sequencer = own.map(|(_, value)| value);
    let settings = json!({"sequencer": sequencer, "config": config, "arguments": setup.arguments});
    setup.add_file(context, "jest.json", units.into_json(settings));
    setup.insert_before = context.end_of_options("jest");
    RunSetup { reordering: Reordering::Full, ..setup }
}

/// Finds a Jest option in the command by any of its spellings. Returns the range of words that it
/// takes up, and its value.
fn find_option<'a>(words: &'a [String], spellings: &[&str]) -> Option<(Range<usize>, &'a str)> {
    let jest = words.iter().position(|word| word.ends_with("jest") || word == "--")?;
    (jest..words.len()).find_map(|at| match words[at].split_once('=') {
        Some((option, value)) => spellings.contains(&option).then_some((at..at + 1, value)),
        None if spellings.contains(&&*words[at]) => Some((at..at + 2, &**words.get(at + 1)?)),
        None => None,
    })
}

/// Returns the major version of the Jest in the nearest `node_modules`.
fn major_version(context: &RunContext<'_>) -> Option<u32> {
    let manifest_in = |folder: &Path| folder.join("node_modules/jest/package.json");
    let manifest = context.project.ancestors().map(manifest_in).find(|file| file.is_file())?;
    let manifest: Value = serde_json::from_str(&read_text(&manifest)).ok()?;
    manifest["version"].as_str()?.split('.').next()?.parse().ok()
}

/// Returns a test's file and, for a single case, its title. Returns `None` if the file is unknown.
fn file_and_case(test: &Test) -> Option<(&str, Option<&str>)> {
    match (test.suite.as_deref(), test.case.as_deref()) {
        // By default, jest-junit reports the title as both the suite and the case, with no file.
        (Some(file), case) => (Some(file) != case).then_some((file, case)),
        (None, Some(_)) => None,
        (None, None) => match test.name.split_once("::") {
            Some((file, case)) => Some((file, Some(case))),
            None => Some((&test.name, None)),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::test_helpers::{HOSTILE, Project, case, listed, selection};

    #[test]
    fn names_are_data() {
        let tests = [case("a.test.js", HOSTILE), listed("/b.test.js"), case("adds", "adds")];
        let setup = Project::new().prepare(&RUNNER, &selection(&tests, &[]));
        let plan: Value = serde_json::from_str(setup.file("jest.json")).unwrap();
        assert_eq!(plan["order"], json!([["a.test.js", HOSTILE], ["/b.test.js", null]]));
        assert!(setup.warnings[0].contains("JEST_JUNIT_CLASSNAME"));
    }

    #[test]
    fn the_commands_own_sequencer_is_called_by_ours() {
        let project = Project::new().started_by("jest --testSequencer own.js -c=j.js");
        let tests = [listed("a.test.js")];
        let command = project.command(&RUNNER, &selection(&tests, &[]));
        assert_eq!(command, "jest -c=j.js --testSequencer=out/sequencer.cjs");
        let setup = project.prepare(&RUNNER, &selection(&tests, &[]));
        let settings: Value = serde_json::from_str(setup.file("jest.json")).unwrap();
        assert_eq!([&settings["sequencer"], &settings["config"]], ["own.js", "j.js"]);
    }
}
