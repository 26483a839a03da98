//! NUnit 3's console only filters, so it gets batches, each a `--where` in a file of arguments.

use super::batches::Batch;
use super::dotnet::full_name;
use super::units::Units;
use super::{Folders, Instructions, Selection};

/// Where the first of two batches reports. The last reports as usual.
pub(super) const FIRST_REPORT: &str = "TestResult-first.xml";

pub(super) fn instruct(selection: &Selection<'_>, folders: &Folders<'_>) -> Instructions {
    let units = Units::of(selection, full_name);
    let mut given = units.instructions();
    let batches = units.batches();
    for (number, batch) in (1..).zip(&batches) {
        let mut run = Vec::new();
        if let Some(filter) = filter(batch) {
            let arguments = format!("--where\n\"{}\"\n", filter.replace('"', "\"\""));
            let file = given.add_file(folders, &format!("nunit-{number}.txt"), arguments);
            run.push(format!("@{file}"));
        }
        run.extend((number < batches.len()).then(|| format!("--result={FIRST_REPORT}")));
        given.runs.push(run);
    }
    given
}

fn filter(batch: &Batch<String>) -> Option<String> {
    let any_of = |names: &[String]| {
        let is =
            |name: &String| format!("test == '{}'", name.replace('\\', r"\\").replace('\'', r"\'"));
        names.iter().map(is).collect::<Vec<_>>().join(" || ")
    };
    match batch {
        // Naming an `[Explicit]` test would run it, but not in a filter with a negation.
        Batch::Only(names) => Some(format!("({}) && test != '-'", any_of(names))),
        Batch::AllBut(names) if names.is_empty() => None,
        Batch::AllBut(names) => Some(format!("!({})", any_of(names))),
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{Project, case, selection, suite};

    #[test]
    fn names_are_quoted_for_the_filter_and_for_the_file() {
        let (tests, left_out) = ([case("A.B", r#"C("\n' || !x")"#), suite("A.D")], [suite("A.E")]);
        let given = Project::new().instruct(super::instruct, &selection(&tests, 1, &left_out));
        let first = r#"test == 'A.B.C(""\\n\' || !x"")'"#;
        assert_eq!(given.file("nunit-1.txt"), format!("--where\n\"({first}) && test != '-'\"\n"));
        assert_eq!(
            given.file("nunit-2.txt"),
            format!("--where\n\"!({first} || test == 'A.E')\"\n")
        );
        assert_eq!(given.runs[0][1], "--result=TestResult-first.xml");
        assert_eq!(given.runs[1].len(), 1);
    }
}
