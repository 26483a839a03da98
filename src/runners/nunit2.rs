//! NUnit 2's console can only be told which tests to run, not which to leave. So the batch that
//! reaches new tests runs them all.

use super::batches::Batch;
use super::dotnet::full_name;
use super::nunit::FIRST_REPORT;
use super::units::Units;
use super::{Folders, Instructions, Selection, lines};

pub(super) fn instruct(selection: &Selection<'_>, folders: &Folders<'_>) -> Instructions {
    // Such a line would be a comment.
    let units = Units::of(selection, |test| full_name(test).filter(|name| !name.starts_with('#')));
    let mut given = Instructions::default();
    if !units.only_listed && !selection.left_out.is_empty() {
        let warning = "NUnit 2 cannot exclude tests by name, so those that are left out run too";
        given.warnings.push(warning.to_owned());
    }
    let batches = units.batches();
    for (number, batch) in (1..).zip(&batches) {
        let mut run = Vec::new();
        if let Batch::Only(names) = batch {
            let file = given.add_file(folders, &format!("nunit2-{number}.txt"), lines(names));
            run.push(format!("-runlist={file}"));
        }
        run.extend((number < batches.len()).then(|| format!("-result={FIRST_REPORT}")));
        given.runs.push(run);
    }
    given
}

#[cfg(test)]
mod tests {
    use super::super::testing::{HOSTILE, Project, case, listed, selection};

    #[test]
    fn a_name_is_a_line_and_the_last_batch_runs_everything() {
        let tests = [case("A.B", HOSTILE), listed("#A.C")];
        let given = Project::new().instruct(super::instruct, &selection(&tests, 2, &[]));
        assert_eq!(given.file("nunit2-1.txt"), format!("A.B.{HOSTILE}\n"));
        assert!(given.runs[1].is_empty());
    }
}
