//! pytest follows the whole order, through a plugin. Ids as arguments would keep their order too,
//! but one stale id aborts the run.

use super::units::Units;
use super::{Folders, Instructions, Selection};

const PLUGIN: &str = include_str!("plugins/failfirst_order.py");

pub(super) fn instruct(selection: &Selection<'_>, folders: &Folders<'_>) -> Instructions {
    // The plugin knows each spelling of a test, and takes the most exact.
    let units = Units::of(selection, |test| Some(&test.name));
    let mut given = units.instructions();
    given.add_file(folders, "failfirst_order.py", PLUGIN);
    given.add_file(folders, "pytest.json", units.json());
    let path = folders.out.display().to_string();
    // Before 8.4, pytest loads a plugin before it applies `pythonpath`.
    given.search_paths.insert("PYTHONPATH", path.clone());
    // pytest splits this setting as a shell would.
    let path = path.replace('\'', r"'\''");
    given
        .runs
        .push(vec![format!("--override-ini=pythonpath='{path}'"), "-pfailfirst_order".into()]);
    given
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::testing::{HOSTILE, Project, case, listed, selection};

    #[test]
    fn names_are_data() {
        let (tests, left_out) = ([case("a.b", HOSTILE)], [listed("a/b.py::c")]);
        let given = Project::new().instruct(super::instruct, &selection(&tests, 1, &left_out));
        assert_eq!(
            serde_json::from_str::<Value>(given.file("pytest.json")).unwrap(),
            json!({"order": [tests[0].name], "left_out": ["a/b.py::c"], "only_listed": false})
        );
    }
}
