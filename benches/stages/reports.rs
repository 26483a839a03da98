//! Times the parsing of JUnit XML, against Python's junitparser. Both read each case's names,
//! verdict and time.

use std::fs::{self, File};
use std::path::PathBuf;

use failfirst_extractors::extract;

use crate::support::{Outcome, report};
use crate::{Inputs, TRIES, least, python, show, timed};

const GENERATED_CASES: usize = 100_000;

pub fn run(inputs: &Inputs) -> Outcome<()> {
    let all = inputs.ending(&[".xml", ".xml.gz"], "extractors/tests/fixtures")?;
    let is_junit = |path: &PathBuf| {
        let read = File::open(path).ok().and_then(|file| extract("report.xml", file).ok());
        read.is_some_and(|read| read.formats == ["junit"])
    };
    let real: Vec<_> = inputs.unpacked(&all, "xml")?.into_iter().filter(is_junit).collect();
    let generated = inputs.scratch.path().join("generated.xml");
    fs::write(&generated, report(1, 0, GENERATED_CASES))?;
    for (paths, kind) in [(real, "real"), (vec![generated], "generated")] {
        // Reports that junitparser cannot read are left out of both timings.
        let (_, paths): (f64, Vec<PathBuf>) = python("junitparser", &paths)?;
        let read = |path: &PathBuf| Ok(extract("report.xml", File::open(path)?)?.results.len());
        let read_all = || paths.iter().map(read).sum::<Outcome<usize>>();
        let [ours, theirs] = least(
            TRIES / 3,
            [&mut || timed(read_all), &mut || {
                Ok(python::<(f64, Vec<PathBuf>)>("junitparser", &paths)?.0)
            }],
        )?;
        show(&format!("JUnit XML, {} {kind} cases", read_all()?), ours, "junitparser", theirs);
    }
    Ok(())
}
