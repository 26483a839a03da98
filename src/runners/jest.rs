//! Jest runs files in the order that a sequencer gives. The cases of a file keep their own order.

use super::units::Units;
use super::{Folders, Instructions, Selection};
use crate::history::Test;

const SEQUENCER: &str = include_str!("plugins/sequencer.cjs");
const CASE_FILTER: &str = include_str!("plugins/case-filter.cjs");

pub(super) fn instruct(selection: &Selection<'_>, folders: &Folders<'_>) -> Instructions {
    let units = Units::of(selection, file_and_case);
    let mut given = units.instructions();
    if selection.tests.iter().any(|test| file_and_case(test).is_none()) {
        let advice = "tests that were recorded without their file cannot be ordered; \
                      give jest-junit JEST_JUNIT_CLASSNAME={filepath}";
        given.warnings.push(advice.to_owned());
    }
    given.add_file(folders, "jest.json", units.json());
    given.add_file(folders, "case-filter.cjs", CASE_FILTER);
    let sequencer = given.add_file(folders, "sequencer.cjs", SEQUENCER);
    let mut run = vec![format!("--testSequencer={sequencer}")];
    run.extend(units.leaves_any_out().then(|| "--passWithNoTests".to_owned()));
    given.runs.push(run);
    given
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

    use super::super::testing::{HOSTILE, Project, case, listed, selection};

    #[test]
    fn names_are_data() {
        let tests = [case("a.test.js", HOSTILE), listed("/b.test.js"), case("adds", "adds")];
        let given = Project::new().instruct(super::instruct, &selection(&tests, 1, &[]));
        let plan: Value = serde_json::from_str(given.file("jest.json")).unwrap();
        assert_eq!(plan["order"], json!([["a.test.js", HOSTILE], ["/b.test.js", null]]));
        assert!(given.warnings[0].contains("JEST_JUNIT_CLASSNAME"));
    }
}
