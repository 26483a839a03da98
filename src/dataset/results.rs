//! Our own dataset format: a row for each result. It lacks only coverage and deferred tests.

use failfirst_engine::history::{History, JobStatus, place_builds};

use super::format::{self, Format, Layout};
use super::{Detail, Omissions, read};
use crate::common::files::FileError;
use crate::common::table::{Cell, Column, Field, Kind, TableFile};

pub static PARQUET: Format = Format {
    name: "parquet",
    extensions: &["parquet"],
    write: |export| {
        write(export.history, TableFile::parquet(export.out, FIELDS)?)?;
        Ok(Omissions::of(export.history, &[Detail::TimePrecision], &[]))
    },
    layout: &LAYOUT,
};

pub static CSV: Format = Format {
    name: "csv",
    extensions: &["csv"],
    write: |export| {
        write(export.history, TableFile::csv(export.out, FIELDS, b',')?)?;
        Ok(Omissions::of(export.history, &[], &[]))
    },
    layout: &LAYOUT,
};

pub static JSON_LINES: Format = Format {
    name: "jsonl",
    extensions: &["jsonl", "ndjson"],
    write: |export| {
        write(export.history, TableFile::json_lines(export.out, FIELDS)?)?;
        Ok(Omissions::of(export.history, &[], &[]))
    },
    layout: &LAYOUT,
};

static LAYOUT: Layout = Layout {
    columns: &read::columns(Column::required(&["build", "BuildId"], Kind::Label), Kind::Text),
    // With a `BuildId` it is COLEMAN's.
    fits: |table| !table.uses_alias(read::BUILD),
    main_files: |folder| {
        format::first_of(folder, &["results.parquet", "results.csv", "results.jsonl"])
    },
    read: |table, note| read::results(table, &Default::default(), note),
};

pub const FIELDS: &[Field] = &[
    Field::new("build", Kind::Text).about("The build's number or name in its source."),
    Field::new("commit", Kind::Text).about("The commit that was built."),
    Field::new("started_at", Kind::Time).about("When the job started, in UTC."),
    Field::new("variant", Kind::Text).about("The configuration that the job ran."),
    Field::new("test", Kind::Text).about("The suite, or suite::case."),
    Field::new("verdict", Kind::Text).about("passed, failed or skipped."),
    Field::new("seconds", Kind::Number).about("The test's duration. Empty if unknown."),
    Field::new("count", Kind::Integer).about("The cases behind the result, skipped ones included."),
    Field::new("failures", Kind::Integer).about("The cases that failed."),
    Field::new("flaky", Kind::Flag)
        .about("The test both failed and passed, in retries within this job."),
    Field::new("position", Kind::Integer).about("The test's place in the job, from 1."),
    Field::new("job_status", Kind::Text)
        .about("passed, failed, or incomplete if the job was cut off."),
    Field::new("branch", Kind::Text).about("The branch that was built."),
    Field::new("pull_request", Kind::Integer).about("The number of the pull or merge request."),
    Field::new("build_created_at", Kind::Time).about("When the build was asked for, in UTC."),
    Field::new("module", Kind::Text).about("The Maven module or .NET assembly."),
    Field::new("suite", Kind::Text).about("The test's suite."),
    Field::new("case", Kind::Text).about("The test's case. Empty for a whole suite."),
    Field::new("build_position", Kind::Integer)
        .about("The build's place, from 1. Empty where names and times give the builds' order."),
    Field::new("code_change", Kind::Text).about(
        "The build's changed files and lines, as JSON, in each job's first row. Empty if unknown.",
    ),
];

/// `table` must have been created with [`FIELDS`].
pub fn write(history: &History, mut table: TableFile) -> Result<(), FileError> {
    rows(history, |row| table.write(row))?;
    table.finish()
}

/// Shows each row, with a cell for each of [`FIELDS`].
pub fn rows(
    history: &History,
    mut take: impl FnMut(&[Cell<'_>]) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let (in_order, unplaced) = place_builds(&history.build_starts());
    let order_shows = unplaced.is_empty() && in_order.is_sorted();
    for job in history.jobs() {
        let build_position = (!order_shows).then_some(job.build.index() as u64 + 1);
        let build = history.build(job.build);
        let change = build
            .change
            .as_ref()
            .map(|change| serde_json::to_string(change).expect("it is plain data"));
        for (result, position) in job.results.iter().zip(1..) {
            let test = history.test(result.test);
            take(&[
                Cell::Text(&build.name),
                Cell::text(build.commit.as_deref()),
                job.started_at.map_or(Cell::Empty, Cell::Time),
                Cell::Text(history.variant_name(job.variant)),
                Cell::Text(&test.name),
                Cell::Text(result.verdict.as_str()),
                Cell::number(result.seconds()),
                Cell::count(result.count()),
                Cell::count(result.failures()),
                Cell::Flag(result.flaky),
                Cell::Integer(position),
                Cell::text(job.status.map(JobStatus::as_str)),
                Cell::text(build.branch.as_deref()),
                Cell::count(build.pull_request),
                build.created_at.map_or(Cell::Empty, Cell::Time),
                Cell::text(test.module.as_deref()),
                Cell::text(test.suite.as_deref()),
                Cell::text(test.case.as_deref()),
                Cell::count(build_position),
                Cell::text(change.as_deref().filter(|_| position == 1)),
            ])?;
        }
    }
    Ok(())
}
