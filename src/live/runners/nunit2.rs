//! NUnit 2's console can only be told which tests to run, not which to leave. So the job that
//! reaches new tests runs them all.

use super::dotnet::{class, full_name};
use super::nunit::PREVIEW_REPORT;
use super::units::Units;
use super::{Context, Instructions, Purpose, Results, Runner, Selection, lines};

pub(super) const RUNNER: Runner = Runner {
    name: "nunit2",
    about: "NUnit 2.6's console",
    unit: class,
    // The first shard runs everything, so the others have nothing to do.
    find_units: Some(|_| Vec::new()),
    results: Results::Output { if_none_ran: &["Tests run: 0,"] },
    instruct,
};

fn instruct(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    // Such a line would be a comment.
    let units = Units::of(selection, |test| full_name(test).filter(|name| !name.starts_with('#')));
    if !units.only_listed {
        return match selection.leaves_any_out() {
            true => Instructions::as_usual("NUnit 2 cannot exclude tests by name"),
            false => Instructions::default(),
        };
    }
    let mut given = units.instructions();
    let file = given.add_file(context, "nunit2.txt", lines(units.selected()));
    given.arguments.push(format!("-runlist={file}"));
    if selection.purpose == Purpose::Preview {
        given.arguments.push(format!("-result={}", context.out.join(PREVIEW_REPORT).display()));
    }
    given
}

#[cfg(test)]
mod tests {
    use super::RUNNER;
    use crate::live::runners::testing::{HOSTILE, Project, case, listed, preview, selection};

    #[test]
    fn a_name_is_a_line_and_nothing_can_be_left_out() {
        let tests = [case("A.B", HOSTILE), listed("#A.C")];
        let given = Project::new().instruct(&RUNNER, &preview(&tests));
        assert_eq!(given.file("nunit2.txt"), format!("A.B.{HOSTILE}\n"));
        let open = Project::new().instruct(&RUNNER, &selection(&tests[..1], &tests[1..]));
        assert!(open.arguments.is_empty() && open.warnings[0].contains("every test runs"));
    }
}
