//! The NUnit 2 console runner, which accepts a list of tests to run but none to exclude. So a job
//! that must also run new tests runs every test.

use super::dotnet::{class, full_name};
use super::include_exclude_lists::UnitSelection;
use super::nunit::PREVIEW_REPORT;
use super::test_names::lines;
use super::{ResultSource, RunContext, RunSetup, Runner, Selection};

pub(super) const RUNNER: Runner = Runner {
    name: "nunit2",
    description: "NUnit 2.6's console",
    unit_of: class,
    // The first shard runs everything, so the others have nothing to do.
    find_units: Some(|_| Vec::new()),
    results: ResultSource::Output { if_none_ran: &["Tests run: 0,"] },
    prepare,
};

/// Sets up an NUnit 2 run with a `-runlist`, if only the tests that `selection` names are to run.
/// Otherwise every test runs, since NUnit 2 cannot exclude tests by name.
fn prepare(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    // In a run list, a line that starts with `#` is a comment.
    let units =
        UnitSelection::of(selection, |test| full_name(test).filter(|name| !name.starts_with('#')));
    if !units.only_listed {
        return match selection.leaves_any_out() {
            true => RunSetup::unchanged("NUnit 2 cannot exclude tests by name"),
            false => RunSetup::default(),
        };
    }
    let mut setup = units.setup();
    let file = setup.add_file(context, "nunit2.txt", lines(units.selected()));
    setup.arguments.push(format!("-runlist={file}"));
    if units.is_preview {
        setup.arguments.push(format!("-result={}", context.out.join(PREVIEW_REPORT).display()));
    }
    setup
}

#[cfg(test)]
mod tests {
    use super::RUNNER;
    use crate::live::runners::test_helpers::{HOSTILE, Project, case, listed, preview, selection};

    #[test]
    fn a_name_is_a_line_and_nothing_can_be_left_out() {
        let tests = [case("A.B", HOSTILE), listed("#A.C")];
        let setup = Project::new().prepare(&RUNNER, &preview(&tests));
        assert_eq!(setup.file("nunit2.txt"), format!("A.B.{HOSTILE}\n"));
        let open = Project::new().prepare(&RUNNER, &selection(&tests[..1], &tests[1..]));
        assert!(open.arguments.is_empty() && open.warnings[0].contains("every test runs"));
    }
}
