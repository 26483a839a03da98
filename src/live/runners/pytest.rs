//! The pytest runner, which follows the order through our plugin. Passing test ids as arguments
//! would order them too, but one stale id would abort the run.

use failfirst_engine::history::Test;
use failfirst_engine::history::test_name::{dotted_path, without_classes};
use serde_json::json;

use super::include_exclude_lists::UnitSelection;
use super::test_names::suite_unit;
use super::{Reordering, ResultSource, RunContext, RunSetup, Runner, Selection};

const PLUGIN: &str = include_str!("plugins/failfirst_order.py");

pub(super) const RUNNER: Runner = Runner {
    name: "pytest",
    description: "pytest",
    unit_of: |test| Some(suite_unit(module(test))),
    find_units: None,
    results: ResultSource::Plugin,
    prepare,
};

/// Sets up a pytest run with our plugin, which reads the tests to run and their order from
/// `pytest.json`.
fn prepare(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    // The plugin recognizes every spelling of a test, and uses the most specific match.
    let units = UnitSelection::of(selection, |test| match (&test.suite, &test.case) {
        // The history names `test_a.py::test_a` just `test_a`, which would match the whole file.
        (Some(suite), Some(case)) => Some(format!("{suite}::{case}")),
        _ => Some(test.name.clone()),
    });
    let mut setup = units.setup();
    setup.add_file(context, "failfirst_order.py", PLUGIN);
    let path = context.out.display().to_string();
    // Before 8.4, pytest loads a plugin before it applies `pythonpath`.
    setup.search_paths.insert("PYTHONPATH", path.clone());
    // pytest splits this setting as a shell would.
    let path = path.replace('\'', r"'\''");
    setup.arguments =
        vec![format!("--override-ini=pythonpath='{path}'"), "-pfailfirst_order".into()];
    setup.add_file(context, "pytest.json", units.into_json(json!({"arguments": setup.arguments})));
    setup.insert_before = context.end_of_options("pytest");
    RunSetup { reordering: Reordering::Full, ..setup }
}

/// Returns a test's file as a dotted module name. For example, both `tests/test_cart.py::test_adds`
/// and `tests.test_cart.TestCoupon::test_adds` give `tests.test_cart`.
fn module(test: &Test) -> String {
    let suite = test.suite.as_deref().or(test.name.split("::").next()).unwrap_or_default();
    let path = suite.split("::").next().unwrap_or(suite).replace('\\', "/");
    if path.contains('/') || path.ends_with(".py") {
        let file = path.trim_start_matches("./").trim_end_matches('/');
        return dotted_path(file, ".py");
    }
    without_classes(suite).to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::live::runners::test_helpers::{HOSTILE, Project, case, listed, selection};

    #[test]
    fn names_are_data() {
        let tests = [case("a.b", HOSTILE)];
        let left_out = [listed("a/b.py::c")];
        let setup = Project::new().prepare(&RUNNER, &selection(&tests, &left_out));
        let plan: Value = serde_json::from_str(setup.file("pytest.json")).unwrap();
        assert_eq!(plan["order"], json!([tests[0].name]));
        assert_eq!(plan["left_out"], json!(["a/b.py::c"]));
    }

    #[test]
    fn each_spelling_maps_to_the_file() {
        let lines = ["./t/a.py", "t/a.py::B::c[x/y]", r"t\a.py::c", "t.a.B::c", "t.a"].map(listed);
        for test in lines.into_iter().chain([case("t.a", "c[x.Y]"), case("t.a.TestB._C", "d")]) {
            assert_eq!(module(&test), "t.a", "{}", test.name);
        }
    }
}
