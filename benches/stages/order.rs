//! Times `order` and `record` as whole processes, against a process that does nothing. Times are
//! wall-clock medians, since that is what a job waits for.

use std::fs;
use std::process::Command;

use crate::support::{Outcome, failfirst, measure, median, report, test_id, write_history};
use crate::{Inputs, TRIES, show};

const BUILDS: usize = 100;

pub fn run(inputs: &Inputs) -> Outcome<()> {
    let wall = |command: &mut Command| Ok(measure(command)?.wall_seconds);
    for tests in [500, 10_000] {
        let folder = &inputs.scratch.path().join(tests.to_string());
        write_history(&folder.join("reports"), BUILDS, 1, tests)?;
        let list = (0..=tests).map(|test| test_id(test) + "\n");
        fs::write(folder.join("tests.txt"), list.collect::<String>())?;
        measure(&mut failfirst(folder, "harvest reports"))?;
        let record = |build: usize| {
            fs::write(folder.join("report.xml"), report(build, 0, tests))?;
            wall(&mut failfirst(folder, &format!("record report.xml --variant v0 --build {build}")))
        };
        let nothing = median((0..TRIES).map(|_| wall(&mut Command::new("true"))))?;
        let recording = median((BUILDS + 1..).take(TRIES).map(record))?;
        for line in ["order", "order --tests tests.txt"] {
            let order = |_| wall(failfirst(folder, line).args(["--variant", "v0"]));
            show(
                &format!("`{line}`, {tests} tests"),
                median((0..TRIES).map(order))?,
                "`true`",
                nothing,
            );
        }
        show(&format!("`record`, {tests} tests"), recording, "`true`", nothing);
    }
    Ok(())
}
