//! failfirst's own dataset format: a row for each test result, in Parquet, CSV or JSON Lines.
//!
//! It holds all of a history except code coverage and which tests a job left out to fit its budget.
//! [`columns`] declares each column once, and both the writer here and the reader in [`mod@read`]
//! follow that.

pub mod card;
mod columns;
mod read;

use failfirst_engine::history::{History, ResultClassifier, order_builds};
use foldhash::HashMap;

pub use columns::FIELDS;
pub(super) use columns::numbered_columns;
use columns::{COLUMNS, DECLARATIONS, RowValues};
pub(super) use read::{NameMaps, read};

use super::format::{self, Format, Importer};
use super::{LossKind, Losses};
use crate::common::files::FileError;
use crate::common::table::{Cell, TableWriter};

pub(super) static PARQUET: Format = Format {
    name: "parquet",
    extensions: &["parquet"],
    write: |export| {
        write(export.history, TableWriter::parquet(export.out, FIELDS)?)?;
        Ok(Losses::of(export.history, &[LossKind::TimePrecision], &[]))
    },
    importer: &IMPORTER,
};

pub(super) static CSV: Format = Format {
    name: "csv",
    extensions: &["csv"],
    write: |export| {
        write(export.history, TableWriter::csv(export.out, FIELDS, b',')?)?;
        Ok(Losses::of(export.history, &[], &[]))
    },
    importer: &IMPORTER,
};

pub(super) static JSON_LINES: Format = Format {
    name: "jsonl",
    extensions: &["jsonl", "ndjson"],
    write: |export| {
        write(export.history, TableWriter::json_lines(export.out, FIELDS)?)?;
        Ok(Losses::of(export.history, &[], &[]))
    },
    importer: &IMPORTER,
};

static IMPORTER: Importer = Importer {
    columns: &COLUMNS,
    // A table whose build column is called `BuildId` is in COLEMAN's format.
    recognizes: |table| !table.uses_alias(read::BUILD),
    main_files: |folder| {
        format::first_of(folder, &["results.parquet", "results.csv", "results.jsonl"])
    },
    read: |table, note| read(table, NameMaps::default(), note),
};

/// Writes a row for each result to `table`, which must have been created with [`FIELDS`].
pub(super) fn write(history: &History, mut table: TableWriter) -> Result<(), FileError> {
    for_each_row(history, |row| table.write(row))?;
    table.finish()
}

/// Calls `visit` with each result's row, which has a cell for each of [`FIELDS`].
pub(super) fn for_each_row(
    history: &History,
    mut visit: impl FnMut(&[Cell<'_>]) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let (in_order, unordered) = order_builds(&history.build_starts());
    let is_order_implied = unordered.is_empty() && in_order.is_sorted();
    let all_columns: Vec<_> = (0..FIELDS.len()).collect();
    let mut row_columns = all_columns.clone();
    row_columns.retain(|&index| !DECLARATIONS[index].read.is_of_job());
    let mut classifiers: Vec<_> =
        history.variants().map(|variant| ResultClassifier::new(history, variant)).collect();
    for job in history.jobs() {
        let mut flags = classifiers[job.variant.index()].classify(job).into_iter();
        let cases = job.failures.iter().filter(|(_, failure)| !failure.cases.is_empty());
        let failed_cases: HashMap<_, _> = cases
            .map(|(test, failure)| (test, serde_json::json!(failure.cases).to_string()))
            .collect();
        let build = history.build(job.build);
        let change = build.change.as_ref();
        let change = change.map(|change| serde_json::to_string(change).expect("it is plain data"));
        let evidence = job.results.iter().map(|result| build.source_evidence.get(&result.test));
        let to_json = |evidence| serde_json::to_string(evidence).expect("it is plain data");
        let evidence: Vec<_> = evidence.map(|evidence| evidence.map(to_json)).collect();
        let mut row = [Cell::Empty; FIELDS.len()];
        for ((result, evidence), position) in job.results.iter().zip(&evidence).zip(1..) {
            let failure = job.failure(result);
            let values = RowValues {
                failure,
                failed_cases: failure
                    .and_then(|_| failed_cases.get(&result.test))
                    .map(String::as_str),
                flags: result.is_candidate().then(|| Some(flags.next()?.1)).flatten(),
                build,
                build_position: (!is_order_implied).then_some(job.build.index() as u64 + 1),
                change: change.as_deref().filter(|_| position == 1),
                job,
                variant: history.variant_name(job.variant),
                test: history.test(result.test),
                result,
                source_evidence: evidence.as_deref(),
                position,
            };
            // After a job's first two rows, the cells of its build and job no longer change.
            let columns = if position <= 2 { &all_columns } else { &row_columns };
            for &index in columns {
                row[index] = (DECLARATIONS[index].write)(&values);
            }
            visit(&row)?;
        }
    }
    Ok(())
}
