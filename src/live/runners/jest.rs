//! Jest runs files in the order that a sequencer gives. The cases of a file keep their own order.

use failfirst_engine::history::Test;
use serde_json::{Value, json};

use super::units::Units;
use super::{
    Context, Instructions, Purpose, Reach, Results, Runner, Selection, sources, suite_unit,
};

const SEQUENCER: &str = include_str!("plugins/sequencer.cjs");
const CASE_FILTER: &str = include_str!("plugins/case-filter.cjs");
const SEQUENCER_OPTION: &str = "--testSequencer";
/// Before this version, `--bail` skips the project's `globalTeardown`.
const BAILS_CLEANLY_FROM: u32 = 30;

pub(super) const RUNNER: Runner = Runner {
    name: "jest",
    about: "Jest",
    unit: |test| Some(suite_unit(file_and_case(test)?.0.trim_start_matches("./").to_owned())),
    find_units: None,
    results: Results::PluginOrOutput,
    instruct,
};

fn instruct(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    // A second run would add to the document on standard output.
    let prints_json = context.has_option("--json") && !context.has_option("--outputFile");
    if prints_json && selection.purpose == Purpose::OrderedUntilFailure {
        return Instructions::default();
    }
    let units = Units::of(selection, file_and_case);
    let mut given = units.instructions();
    if selection.tests.iter().any(|test| file_and_case(test).is_none()) {
        let advice = "tests that were recorded without their file cannot be ordered; \
                      give jest-junit JEST_JUNIT_CLASSNAME={filepath}";
        given.warnings.push(advice.to_owned());
    }
    given.add_file(context, "case-filter.cjs", CASE_FILTER);
    let sequencer = given.add_file(context, "sequencer.cjs", SEQUENCER);
    given.arguments.push(format!("{SEQUENCER_OPTION}={sequencer}"));

    // Jest takes one sequencer, so ours calls the project's.
    let own = value_of(context, &[SEQUENCER_OPTION]);
    given.removed.extend(own.iter().flat_map(|(places, _)| places.clone()));
    let config = value_of(context, &["--config", "-c"]).map(|(_, value)| value);

    given.allows_no_tests = units.leaves_any_out();
    given.arguments.extend(given.allows_no_tests.then(|| "--passWithNoTests".to_owned()));
    given.stops_early = selection.purpose == Purpose::OrderedUntilFailure
        && !["--bail", "-b"].into_iter().any(|option| context.has_option(option))
        && major_version(context).is_none_or(|version| version >= BAILS_CLEANLY_FROM);
    given.arguments.extend(given.stops_early.then(|| "--bail".to_owned()));
    let sequencer = own.map(|(_, value)| value);
    let more = json!({"sequencer": sequencer, "config": config, "arguments": given.arguments});
    given.add_file(context, "jest.json", units.json(more));
    Instructions { before: context.end_of_options("jest"), reach: Reach::Whole, ..given }
}

/// The places of an option's words in the command, and its value.
fn value_of<'a>(
    context: &Context<'a>,
    spellings: &[&str],
) -> Option<(std::ops::Range<usize>, &'a str)> {
    let words = context.command;
    let jest = words.iter().position(|word| word.ends_with("jest") || word == "--")?;
    (jest..words.len()).find_map(|at| match words[at].split_once('=') {
        Some((option, value)) => spellings.contains(&option).then_some((at..at + 1, value)),
        None if spellings.contains(&&*words[at]) => Some((at..at + 2, &**words.get(at + 1)?)),
        None => None,
    })
}

fn major_version(context: &Context<'_>) -> Option<u32> {
    let manifests = context.project.ancestors().map(|it| it.join("node_modules/jest/package.json"));
    let manifest = manifests.into_iter().find(|file| file.is_file())?;
    let manifest: Value = serde_json::from_str(&sources::text(&manifest)).ok()?;
    manifest["version"].as_str()?.split('.').next()?.parse().ok()
}

fn file_and_case(test: &Test) -> Option<(&str, Option<&str>)> {
    match (test.suite.as_deref(), test.case.as_deref()) {
        // By default, jest-junit puts the titles in both.
        (Some(file), case) => (Some(file) != case).then_some((file, case)),
        (None, Some(_)) => None,
        (None, None) => {
            let parts = test.name.split_once("::");
            Some(parts.map_or((&test.name, None), |(file, case)| (file, Some(case))))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::live::runners::testing::{HOSTILE, Project, case, listed, selection};

    #[test]
    fn names_are_data() {
        let tests = [case("a.test.js", HOSTILE), listed("/b.test.js"), case("adds", "adds")];
        let given = Project::new().instruct(&super::RUNNER, &selection(&tests, &[]));
        let plan: Value = serde_json::from_str(given.file("jest.json")).unwrap();
        assert_eq!(plan["order"], json!([["a.test.js", HOSTILE], ["/b.test.js", null]]));
        assert!(given.warnings[0].contains("JEST_JUNIT_CLASSNAME"));
    }

    #[test]
    fn the_commands_own_sequencer_is_called_by_ours() {
        let project = Project::new().started_by("jest --testSequencer own.js -c=j.js");
        let tests = [listed("a.test.js")];
        let command = project.command(&super::RUNNER, &selection(&tests, &[]));
        assert_eq!(command, "jest -c=j.js --testSequencer=out/sequencer.cjs");
        let given = project.instruct(&super::RUNNER, &selection(&tests, &[]));
        let settings: Value = serde_json::from_str(given.file("jest.json")).unwrap();
        assert_eq!([&settings["sequencer"], &settings["config"]], ["own.js", "j.js"]);
    }
}
