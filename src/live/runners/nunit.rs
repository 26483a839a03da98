//! NUnit 3's console only filters, by a `--where` in a file of arguments.

use super::dotnet::{class, find_classes, full_name};
use super::filter::Filter;
use super::units::Units;
use super::{Context, Instructions, Purpose, Results, Runner, Selection};

/// Where a preview reports, so that the job's own report is the only one.
pub(super) const PREVIEW_REPORT: &str = "preview.xml";

pub(super) const RUNNER: Runner = Runner {
    name: "nunit",
    about: "NUnit 3's console",
    unit: class,
    find_units: Some(find_classes),
    results: Results::Output { if_none_ran: &["Test Count: 0,"] },
    instruct,
};

fn instruct(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    let units = Units::of(selection, full_name);
    let mut given = units.instructions();
    let Some(filter) = units.filter() else { return given };
    if context.has_option("--where") {
        return Instructions::as_usual("the command has a `--where` of its own");
    }
    let arguments = format!("--where\n\"{}\"\n", expression(&filter).replace('"', "\"\""));
    let file = given.add_file(context, "nunit.txt", arguments);
    given.arguments.push(format!("@{file}"));
    if selection.purpose == Purpose::Preview {
        given.arguments.push(format!("--result={}", context.out.join(PREVIEW_REPORT).display()));
    }
    given
}

fn expression(filter: &Filter<String>) -> String {
    let any_of = |names: &[String]| {
        let is =
            |name: &String| format!("test == '{}'", name.replace('\\', r"\\").replace('\'', r"\'"));
        names.iter().map(is).collect::<Vec<_>>().join(" || ")
    };
    match filter {
        // Naming an `[Explicit]` test would run it, but not in a filter with a negation.
        Filter::Only(names) => format!("({}) && test != '-'", any_of(names)),
        Filter::AllBut(names) => format!("!({})", any_of(names)),
    }
}

#[cfg(test)]
mod tests {
    use super::RUNNER;
    use crate::live::runners::testing::{Project, case, preview, selection, suite};

    #[test]
    fn names_are_quoted_for_the_filter_and_for_the_file() {
        let tests = [case("A.B", r#"C("\n' || !x")"#), suite("A.E")];
        let any_of = r#"(test == 'A.B.C(""\\n\' || !x"")' || test == 'A.E')"#;
        let project = Project::new();
        let first = project.instruct(&RUNNER, &preview(&tests));
        assert_eq!(first.file("nunit.txt"), format!("--where\n\"{any_of} && test != '-'\"\n"));
        let others = project.instruct(&RUNNER, &selection(&[], &tests));
        assert_eq!(others.file("nunit.txt"), format!("--where\n\"!{any_of}\"\n"));
        let command = project.command(&RUNNER, &preview(&tests));
        assert_eq!(command, "@out/nunit.txt --result=out/preview.xml");
    }
}
