//! pytest follows the whole order, through a plugin. Ids as arguments would keep their order too,
//! but one stale id aborts the run.

use failfirst_engine::history::Test;
use failfirst_engine::history::test_name::without_classes;
use serde_json::json;

use super::units::Units;
use super::{Context, Instructions, Reach, Results, Runner, Selection, suite_unit};

const PLUGIN: &str = include_str!("plugins/failfirst_order.py");

pub(super) const RUNNER: Runner = Runner {
    name: "pytest",
    about: "pytest",
    unit: |test| Some(suite_unit(module(test))),
    find_units: None,
    results: Results::Plugin,
    instruct,
};

fn instruct(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    // The plugin knows each spelling of a test, and takes the most exact.
    let units = Units::of(selection, |test| match (&test.suite, &test.case) {
        // The history calls `test_a.py::test_a` just `test_a`, which would be the whole file.
        (Some(suite), Some(case)) => Some(format!("{suite}::{case}")),
        _ => Some(test.name.clone()),
    });
    let mut given = units.instructions();
    given.add_file(context, "failfirst_order.py", PLUGIN);
    let path = context.out.display().to_string();
    // Before 8.4, pytest loads a plugin before it applies `pythonpath`.
    given.search_paths.insert("PYTHONPATH", path.clone());
    // pytest splits this setting as a shell would.
    let path = path.replace('\'', r"'\''");
    given.arguments =
        vec![format!("--override-ini=pythonpath='{path}'"), "-pfailfirst_order".into()];
    given.add_file(context, "pytest.json", units.json(json!({"arguments": given.arguments})));
    Instructions { before: context.end_of_options("pytest"), reach: Reach::Whole, ..given }
}

/// A test's file, as a dotted module: `tests.test_cart` for `tests/test_cart.py::test_adds` and for
/// `tests.test_cart.TestCoupon::test_adds`.
fn module(test: &Test) -> String {
    let holder = test.suite.as_deref().or(test.name.split("::").next()).unwrap_or_default();
    let path = holder.split("::").next().unwrap_or(holder).replace('\\', "/");
    if path.contains('/') || path.ends_with(".py") {
        let file = path.trim_start_matches("./").trim_end_matches('/');
        return file.strip_suffix(".py").unwrap_or(file).replace('/', ".");
    }
    without_classes(holder).to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::live::runners::testing::{HOSTILE, Project, case, listed, selection};

    #[test]
    fn names_are_data() {
        let tests = [case("a.b", HOSTILE)];
        let left_out = [listed("a/b.py::c")];
        let given = Project::new().instruct(&RUNNER, &selection(&tests, &left_out));
        let plan: Value = serde_json::from_str(given.file("pytest.json")).unwrap();
        assert_eq!(plan["order"], json!([tests[0].name]));
        assert_eq!(plan["left_out"], json!(["a/b.py::c"]));
    }

    #[test]
    fn each_spelling_gives_the_file() {
        let lines = ["./t/a.py", "t/a.py::B::c[x/y]", r"t\a.py::c", "t.a.B::c", "t.a"].map(listed);
        for test in lines.into_iter().chain([case("t.a", "c[x.Y]"), case("t.a.TestB._C", "d")]) {
            assert_eq!(module(&test), "t.a", "{}", test.name);
        }
    }
}
