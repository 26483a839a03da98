//! The NUnit 3 console runner, which can filter tests but not order them. The filter is a `--where`
//! expression, passed in a file of arguments.

use super::dotnet::{class, find_classes, full_name};
use super::include_exclude_lists::{Filter, UnitSelection};
use super::{ResultSource, RunContext, RunSetup, Runner, Selection};

/// The name of the report, in the `--out` folder, of an early run of a few tests whose result does
/// not count. It is kept apart so that it is not mistaken for the job's report.
pub(super) const PREVIEW_REPORT: &str = "preview.xml";

pub(super) const RUNNER: Runner = Runner {
    name: "nunit",
    description: "NUnit 3's console",
    unit_of: class,
    find_units: Some(find_classes),
    results: ResultSource::Output { if_none_ran: &["Test Count: 0,"] },
    prepare,
};

/// Sets up an NUnit 3 run with a `--where` filter for the selection.
fn prepare(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    let units = UnitSelection::of(selection, full_name);
    let mut setup = units.setup();
    let Some(filter) = units.filter() else { return setup };
    if context.has_option("--where") {
        return RunSetup::unchanged("the command has a `--where` of its own");
    }
    let arguments = format!("--where\n\"{}\"\n", expression(&filter).replace('"', "\"\""));
    let file = setup.add_file(context, "nunit.txt", arguments);
    setup.arguments.push(format!("@{file}"));
    if units.is_preview {
        setup.arguments.push(format!("--result={}", context.out.join(PREVIEW_REPORT).display()));
    }
    setup
}

/// Returns a filter in NUnit's test selection language.
fn expression(filter: &Filter<String>) -> String {
    let (Filter::Only(names) | Filter::AllBut(names)) = filter;
    let is =
        |name: &String| format!("test == '{}'", name.replace('\\', r"\\").replace('\'', r"\'"));
    let any_of = names.iter().map(is).collect::<Vec<_>>().join(" || ");
    match filter {
        // NUnit runs an `[Explicit]` test that a filter names, unless the filter has a negation.
        Filter::Only(_) => format!("({any_of}) && test != '-'"),
        Filter::AllBut(_) => format!("!({any_of})"),
    }
}

#[cfg(test)]
mod tests {
    use super::RUNNER;
    use crate::live::runners::test_helpers::{Project, case, preview, selection, suite};

    #[test]
    fn names_are_quoted_for_the_filter_and_for_the_file() {
        let tests = [case("A.B", r#"C("\n' || !x")"#), suite("A.E")];
        let any_of = r#"(test == 'A.B.C(""\\n\' || !x"")' || test == 'A.E')"#;
        let project = Project::new();
        let first = project.prepare(&RUNNER, &preview(&tests));
        assert_eq!(first.file("nunit.txt"), format!("--where\n\"{any_of} && test != '-'\"\n"));
        let others = project.prepare(&RUNNER, &selection(&[], &tests));
        assert_eq!(others.file("nunit.txt"), format!("--where\n\"!{any_of}\"\n"));
        let command = project.command(&RUNNER, &preview(&tests));
        assert_eq!(command, "@out/nunit.txt --result=out/preview.xml");
    }
}
