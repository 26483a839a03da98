//! The dataset format of RETECS, a reinforcement learner for test prioritization: one CSV file, in
//! which a build is a `Cycle`.
//!
//! RETECS's own reader wants cycles numbered from 1 with no gaps, and one row for each test in a
//! cycle.

use std::collections::VecDeque;
use std::io;

use failfirst_engine::history::History;

use super::format::{ExportRequest, Format, Importer};
use super::results::{self, NameMaps};
use super::{LossKind, Losses, flatten_history};
use crate::common::files::{AtPath, FileError};
use crate::common::table::ColumnKind::{Integer, Number, Text};
use crate::common::table::{Cell, Field, TableWriter};

pub(super) static FORMAT: Format =
    Format { name: "retecs", extensions: &[], write, importer: &IMPORTER };

static IMPORTER: Importer = Importer {
    columns: &results::numbered_columns(&["Cycle"]),
    recognizes: |_| true,
    main_files: |_| Vec::new(),
    read: |table, note| results::read(table, NameMaps::default(), note),
};

/// The columns of a RETECS file.
pub const FIELDS: &[Field] = &[
    Field::new("Id", Integer).about("The row's number, from 1."),
    Field::new("Name", Text).about("The test's name."),
    Field::new("Duration", Number).about("Seconds. Empty if unknown."),
    Field::new("CalcPrio", Integer).about("Always 0."),
    Field::new("LastRun", Text).about("When the build started, in UTC. Empty if unknown."),
    Field::new("LastResults", Text).about("The test's earlier verdicts, latest first."),
    Field::new("Verdict", Integer).about("1 for a failure, else 0."),
    Field::new("Cycle", Integer).about("The build's number, from 1 with no gaps."),
];

/// The kinds of information that an export in RETECS's format loses, besides those that every
/// third-party format loses.
const LOST: &[LossKind] = &[
    LossKind::Variants,
    LossKind::SkippedResults,
    LossKind::SkippedBuilds,
    LossKind::Commits,
    LossKind::CaseCounts,
    LossKind::FailureCounts,
];
/// The kinds of value that a RETECS export leaves empty where they are unknown, although RETECS's
/// own tools expect a value.
const LEFT_EMPTY: &[LossKind] = &[LossKind::UnknownDurations, LossKind::UnknownStartTimes];

/// Writes a history as a RETECS CSV file. Each build becomes one `Cycle`, with the union of its
/// jobs' tests.
fn write(&ExportRequest { history, out, .. }: &ExportRequest<'_>) -> Result<Losses, FileError> {
    check_size(history).at("write", out)?;
    let mut table = TableWriter::csv(out, FIELDS, b';')?;
    let clock = flatten_history::clock(history);
    let mut earlier = vec![VecDeque::new(); history.tests().len()];
    let mut id = 0;
    let mut builds = Vec::new();
    let mut list = String::new();
    for (job, cycle) in flatten_history::unions(&flatten_history::jobs_that_ran(history)).zip(1..) {
        builds.push(job.build);
        let started_at = job.started_at.map(&clock);
        for result in &job.results {
            let earlier = &mut earlier[result.test.index()];
            let failed = result.faults() > 0;
            format_verdicts(earlier, &mut list);
            earlier.push_front(failed);
            id += 1;
            table.write(&[
                Cell::Integer(id),
                Cell::Text(&history.test(result.test).name),
                Cell::number(result.seconds()),
                Cell::Integer(0),
                Cell::text(started_at.as_deref()),
                Cell::Text(&list),
                Cell::Integer(failed.into()),
                Cell::Integer(cycle),
            ])?;
        }
    }
    table.finish()?;
    let renamed =
        flatten_history::renamed(history, &builds, &flatten_history::new_numbers(&builds));
    Ok(Losses::of_published(history, LOST, LEFT_EMPTY).with_renamed(renamed))
}

/// Refuses a history whose RETECS file would be too large. Each row repeats its test's earlier
/// verdicts, so the file grows with the square of the number of builds.
fn check_size(history: &History) -> io::Result<()> {
    const MAX_GIBIBYTES: u64 = 16;
    let mut runs = vec![0; history.tests().len()];
    let mut bytes = 0;
    for result in flatten_history::unions(&flatten_history::jobs_that_ran(history))
        .flat_map(|job| job.results)
    {
        bytes += "0, ".len() as u64 * runs[result.test.index()];
        runs[result.test.index()] += 1;
    }
    if bytes <= MAX_GIBIBYTES << 30 {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "RETECS's LastResults would take {} GiB, and the limit is {MAX_GIBIBYTES}; export fewer builds, or another format",
        bytes.div_ceil(1 << 30)
    )))
}

/// Replaces the text in `list` with a test's verdicts as a JSON list in which 1 is a failure, such
/// as `[1, 0, 0]`.
fn format_verdicts(verdicts: &VecDeque<bool>, list: &mut String) {
    list.clear();
    list.push('[');
    list.extend(verdicts.iter().map(|&failed| if failed { "1, " } else { "0, " }));
    list.truncate(list.trim_end_matches(", ").len());
    list.push(']');
}
