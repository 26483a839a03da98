//! Hands an order to a test runner.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{self, Path};
use std::process::Command;

use super::{Ordered, Step};
use crate::files::{AtPath, FileError, write_whole};
use crate::prioritize::auto::Constants;
use crate::runners::{Folders, Instructions, Runner, Selection};
use crate::workflow::Error;

/// With no chances to go by, the first batch is this share of the tests.
const FIRST_BATCH: f64 = 0.1;

/// Writes the files that the runner needs, most of them into `out`, and says how to start it in
/// the working folder.
pub fn hand_over(
    ordered: &Ordered,
    runner: &Runner,
    out: &Path,
) -> Result<Instructions, FileError> {
    let (chosen, deferred) = ordered.split();
    let selection = Selection {
        tests: chosen.iter().map(|step| &step.test).collect(),
        likeliest: first_batch(&chosen),
        left_out: deferred.iter().map(|step| &step.test).chain(&ordered.elsewhere).collect(),
        only_listed: ordered.only_listed,
    };
    let absolute = |folder: &Path| path::absolute(folder).at("find", folder);
    let folders = Folders { project: &absolute(Path::new("."))?, out: &absolute(out)? };
    let instructions = (runner.instruct)(&selection, &folders);
    for (path, content) in &instructions.files {
        write_whole(path, |file| file.write_all(content.as_bytes()))?;
    }
    Ok(instructions)
}

/// A run that fails does not stop the later ones, so that no test is lost. Gives the status of
/// the first that failed.
pub fn start_runner(
    program: &OsString,
    own: &[OsString],
    instructions: &Instructions,
) -> Result<Option<u8>, Error> {
    let refused = |cause| Error::Start { program: program.display().to_string(), cause };
    let mut variables = Vec::new();
    for (name, folder) in &instructions.search_paths {
        let others =
            env::var_os(name).into_iter().flat_map(|list| Vec::from_iter(env::split_paths(&list)));
        let list = env::join_paths(others.chain([folder.into()]));
        variables.push((name, list.map_err(|cause| refused(io::Error::other(cause)))?));
    }
    let mut failure = None;
    for run in &instructions.runs {
        let status = Command::new(program)
            .args(own)
            .args(run)
            .envs(variables.clone())
            .status()
            .map_err(refused)?;
        if !status.success() {
            let code = status.code().and_then(|code| u8::try_from(code).ok());
            failure = failure.or(code).or(Some(1));
        }
    }
    Ok(failure)
}

/// The cut at which the share of the expected failures is furthest ahead of the share of the time.
/// With two batches, each run in any order, that brings failures soonest.
fn first_batch(steps: &[&Step]) -> usize {
    let Some(chances) = Option::<Vec<f64>>::from_iter(steps.iter().map(|step| step.chance)) else {
        return (steps.len() as f64 * FIRST_BATCH).ceil() as usize;
    };
    let seconds = Vec::from_iter(steps.iter().map(|step| step.expected_seconds.unwrap_or(1.0)));
    let total = |values: &[f64]| values.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let overhead = Constants::default().overhead * total(&seconds) / steps.len() as f64;
    let costs = Vec::from_iter(seconds.iter().map(|seconds| seconds + overhead));
    let (all_chances, all_costs) = (total(&chances), total(&costs));
    let leads = chances.iter().zip(&costs).scan(0.0, |lead: &mut f64, (chance, cost)| {
        *lead += chance / all_chances - cost / all_costs;
        Some(*lead)
    });
    leads.zip(1..).max_by(|one, other| one.0.total_cmp(&other.0)).map_or(0, |(_, count)| count)
}
