//! The table of jobs: a row for every CI job in the store, used or not, with why it failed.

use std::path::Path;

use super::export::ExportFormat;
use crate::assemble::{Audit, JobAudit, Naming};
use crate::common::files::FileError;
use crate::common::table::ColumnKind::{Integer, Label, Text, Time};
use crate::common::table::{Cell, Field, TableWriter};

/// The columns of the table of jobs.
pub const FIELDS: &[Field] = &[
    Field::new("build", Label).about("The build's number or name in its source."),
    Field::new("variant", Text).about("The configuration that the job ran."),
    Field::new("job", Text).about("The job's id in its source."),
    Field::new("attempt", Integer).about("The number of this attempt at the job, if the source numbers them."),
    Field::new("shard", Text).about("The part of the variant's tests that the job ran."),
    Field::new("started_at", Time).about("When the job started, in UTC."),
    Field::new("finished_at", Time).about("When the job ended, in UTC."),
    Field::new("status", Text).about("passed, failed, or incomplete if the job was cut off."),
    Field::new("cause", Text).about("Why the job did not pass: tests, compilation, dependencies, infrastructure (including the network), timeout, cancelled, lint or unknown."),
    Field::new("tests", Integer).about("The cases that the runners counted, skipped ones included. Empty if they printed no count."),
    Field::new("failed", Integer).about("The cases that failed."),
    Field::new("skipped", Integer).about("The cases that were skipped."),
    Field::new("named_tests", Text).about("Which tests the job names: all, failures, none, or mixed if its runners differ. Empty if it ran none."),
    Field::new("fate", Text).about("used, or set-aside if the job is left out of the results."),
    Field::new("reason", Text).about("Why the job was set aside, as in the audit."),
];

/// Writes the table of an audit's jobs, as Parquet or JSON Lines if `path` is named so, and
/// otherwise as CSV.
pub fn write(audit: &Audit, path: &Path) -> Result<(), FileError> {
    let mut table = match ExportFormat::of(path).map(ExportFormat::name) {
        Some("parquet") => TableWriter::parquet(path, FIELDS)?,
        Some("jsonl") => TableWriter::json_lines(path, FIELDS)?,
        _ => TableWriter::csv(path, FIELDS, b',')?,
    };
    for job in &audit.jobs {
        let JobAudit { totals, .. } = job;
        let count = |count: u64| Cell::count((totals.tests > 0).then_some(count));
        let [fate, reason] = [serde_json::json!(job.fate), serde_json::json!(job.reason)];
        table.write(&[
            Cell::Text(&job.build),
            Cell::Text(&job.variant),
            Cell::Text(&job.job),
            Cell::count(job.attempt.map(u64::from)),
            Cell::text(job.shard.as_deref()),
            job.started_at.map_or(Cell::Empty, Cell::Time),
            job.finished_at.map_or(Cell::Empty, Cell::Time),
            Cell::Text(job.status.as_str()),
            Cell::text(job.cause_name()),
            count(totals.tests),
            count(totals.failed),
            count(totals.skipped),
            Cell::text(job.named_tests.map(Naming::as_str)),
            Cell::text(fate.as_str()),
            Cell::text(reason.as_str()),
        ])?;
    }
    table.finish()
}
