//! Writes a history as the three tables of the TCP-CI dataset. Each build's jobs are merged into
//! one, since the dataset has one job for each build.

use std::path::Path;

use failfirst_engine::history::{BuildId, History, Job};

use super::read::{BUILDS_FILE, IDS_FILE, RESULTS_FILE};
use crate::common::files::{self, FileError};
use crate::common::table::ColumnKind::{Integer, Text};
use crate::common::table::{Cell, Field, TableWriter};
use crate::dataset::format::{self, ExportRequest};
use crate::dataset::{LossKind, Losses, flatten_history};

/// The columns of TCP-CI's table of results.
pub const FIELDS: &[Field] = &[
    Field::new("test", Integer).about("The test's id. See id_map.csv."),
    Field::new("build", Integer).about("The build's id. See builds.csv."),
    Field::new("job", Integer).about("The same as build."),
    Field::new("verdict", Integer).about("0 for a pass, 3 for a failure of any kind."),
    Field::new("duration", Integer).about("Milliseconds. Empty if unknown."),
];
/// The columns of TCP-CI's list of builds. `position` is written only if the builds' times and ids
/// would put them in the wrong order.
pub const BUILD_FIELDS: &[Field] = &[
    Field::new("id", Integer).about("The build's number."),
    Field::new("commits", Text).about("The commit that was built. Empty if unknown."),
    Field::new("started_at", Text).about("When it started, in UTC. Empty if unknown."),
    Field::new("position", Integer)
        .about("The build's place, from 1. Only there if times and ids would give another order."),
];
const ID_FIELDS: &[Field] = &[Field::new("key", Text), Field::new("value", Integer)];

/// TCP-CI's verdict code for a failure of unknown kind. A history does not tell an exception from a
/// failed assertion.
const UNKNOWN_FAILURE: i64 = 3;

/// The kinds of information that an export in TCP-CI's format loses, besides those that every
/// third-party format loses.
const LOST: &[LossKind] = &[
    LossKind::Variants,
    LossKind::SkippedResults,
    LossKind::SkippedBuilds,
    LossKind::CaseCounts,
    LossKind::FailureCounts,
    LossKind::DurationPrecision,
];
/// The kinds of value that a TCP-CI export leaves empty where they are unknown, although TCP-CI's
/// own tools expect a value.
const LEFT_EMPTY: &[LossKind] = &[LossKind::UnknownDurations, LossKind::UnknownStartTimes];

pub(super) fn write(request: &ExportRequest<'_>) -> Result<Losses, FileError> {
    let &ExportRequest { history, out, .. } = request;
    let own_files = [RESULTS_FILE, BUILDS_FILE, IDS_FILE];
    let has_all = own_files.iter().all(|file| out.join(file).is_file());
    files::check_replaceable(out, |file| has_all && own_files.contains(&file))?;

    let ran = flatten_history::jobs_that_ran(history);
    // The results are dropped, since they could take as much memory as the history itself.
    let jobs: Vec<_> =
        flatten_history::unions(&ran).map(|job| Job { results: Vec::new(), ..job }).collect();
    let builds: Vec<BuildId> = jobs.iter().map(|job| job.build).collect();
    let ids = flatten_history::own_numbers(history, &builds)
        .unwrap_or_else(|| flatten_history::new_numbers(&builds));
    format::publish_folder(out, |folder| {
        write_results(history, flatten_history::unions(&ran), &ids, folder)?;
        write_builds(history, &jobs, &ids, &folder.join(BUILDS_FILE))
    })?;
    let renamed = flatten_history::renamed(history, &builds, &ids);
    Ok(Losses::of_published(history, LOST, LEFT_EMPTY).with_renamed(renamed))
}

/// Writes TCP-CI's table of test results and its map from test names to ids, numbering the tests
/// from 1 by first appearance.
fn write_results(
    history: &History,
    jobs: impl Iterator<Item = Job>,
    ids: &[i64],
    folder: &Path,
) -> Result<(), FileError> {
    let mut results = TableWriter::csv(&folder.join(RESULTS_FILE), FIELDS, b',')?;
    let mut map = TableWriter::csv(&folder.join(IDS_FILE), ID_FIELDS, b',')?;
    let mut numbers = vec![0; history.tests().len()];
    let mut last = 0;
    for (job, &id) in jobs.zip(ids) {
        for result in &job.results {
            let number = &mut numbers[result.test.index()];
            if *number == 0 {
                last += 1;
                *number = last;
                map.write(&[Cell::Text(&history.test(result.test).name), Cell::Integer(last)])?;
            }
            results.write(&[
                Cell::Integer(*number),
                Cell::Integer(id),
                Cell::Integer(id),
                Cell::Integer(if result.faults() > 0 { UNKNOWN_FAILURE } else { 0 }),
                Cell::count(result.seconds().map(|seconds| (seconds * 1e3).round() as u64)),
            ])?;
        }
    }
    results.finish().and(map.finish())
}

fn write_builds(
    history: &History,
    jobs: &[Job],
    ids: &[i64],
    path: &Path,
) -> Result<(), FileError> {
    // A reader orders builds by time, or by id if a time is missing, which would move a restarted
    // build.
    let is_order_implied = if jobs.iter().all(|job| job.started_at.is_some()) {
        jobs.iter().map(|job| job.started_at).zip(ids).is_sorted()
    } else {
        ids.is_sorted()
    };
    let fields = &BUILD_FIELDS[..BUILD_FIELDS.len() - usize::from(is_order_implied)];
    let mut table = TableWriter::csv(path, fields, b',')?;
    let clock = flatten_history::clock(history);
    for ((job, &id), position) in jobs.iter().zip(ids).zip(1..) {
        let started_at = job.started_at.map(&clock);
        let row = [
            Cell::Integer(id),
            Cell::text(history.build(job.build).commit.as_deref()),
            Cell::text(started_at.as_deref()),
            Cell::Integer(position),
        ];
        table.write(&row[..fields.len()])?;
    }
    table.finish()
}
