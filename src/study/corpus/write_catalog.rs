//! The catalogue of a corpus (a dataset of many projects): a row for each project, whether or not
//! it could be mined.
//!
//! It has no time of mining and no count of requests, so that the same histories give the same
//! bytes.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::common::files::FileError;
use crate::common::table::ColumnKind::{Integer, Text, Time};
use crate::common::table::{Cell, Field, TableWriter};

/// One project's row in a corpus's catalog, which is also a line of `mine --corpus --json`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CatalogEntry {
    pub project: String,
    /// The error from the project's last mining, if that failed. What an earlier mining wrote is
    /// kept.
    pub problem: Option<String>,
    /// A summary of the project's Parquet file of test results. Left out if it has none.
    #[serde(flatten)]
    pub contents: Option<PartitionSummary>,
}

/// A summary of one project's Parquet partition. The catalog's table schema describes each field.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PartitionSummary {
    pub path: String,
    pub hash: String,
    pub failfirst: String,
    pub bytes: u64,
    pub builds: usize,
    pub failing_builds: usize,
    pub variants: usize,
    pub tests: usize,
    pub results: usize,
    pub failed_results: usize,
    pub jobs_used: usize,
    pub jobs_set_aside: usize,
    pub unfetched: usize,
    pub warnings: usize,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub first_start: Option<Timestamp>,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub last_start: Option<Timestamp>,
}

/// The columns of `catalog.parquet`.
pub const CATALOG_FIELDS: &[Field] = &[
    Field::new("project", Text).about("The project's source in lower case, or its folder's name."),
    Field::new("problem", Text)
        .about("Why the project's last mining failed. Empty if it succeeded."),
    Field::new("path", Text).about(
        "The project's partition file. If it has none, this and the later columns are empty.",
    ),
    Field::new("hash", Text).about("The partition's checksum."),
    Field::new("failfirst", Text).about("The version of failfirst that wrote the partition."),
    Field::new("bytes", Integer).about("The partition's size."),
    Field::new("builds", Integer).about("The number of builds that have results."),
    Field::new("failing_builds", Integer).about("The number of builds in which a test failed."),
    Field::new("variants", Integer).about("The number of variants."),
    Field::new("tests", Integer).about("The number of distinct tests, skipped ones included."),
    Field::new("results", Integer).about("The number of rows in the partition."),
    Field::new("failed_results", Integer).about("The number of failed results."),
    Field::new("jobs_used", Integer).about("The number of jobs whose results were used."),
    Field::new("jobs_set_aside", Integer).about("The number of jobs left out. The audit says why."),
    Field::new("unfetched", Integer)
        .about("The number of logs and runs that could not be downloaded."),
    Field::new("warnings", Integer).about("The number of warnings in the audit."),
    Field::new("first_start", Time).about("When the first job started, in UTC."),
    Field::new("last_start", Time).about("When the last job started, in UTC."),
];

/// Writes the catalog as Parquet.
pub(super) fn write(entries: &[CatalogEntry], path: &Path) -> Result<(), FileError> {
    let mut file = TableWriter::parquet(path, CATALOG_FIELDS)?;
    for CatalogEntry { project, problem, contents } in entries {
        let mut row = vec![Cell::Text(project), Cell::text(problem.as_deref())];
        row.extend(contents.iter().flat_map(PartitionSummary::cells));
        row.resize(CATALOG_FIELDS.len(), Cell::Empty);
        file.write(&row)?;
    }
    file.finish()
}

impl PartitionSummary {
    /// Returns the summary's cells, in the order of the catalog's columns.
    fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let Self { builds, failing_builds, variants, tests, results, failed_results, .. } = *self;
        let of_history = [builds, failing_builds, variants, tests, results, failed_results];
        let of_audit = [self.jobs_used, self.jobs_set_aside, self.unfetched, self.warnings];
        let counts = of_history.into_iter().chain(of_audit).map(|count| count as u64);
        let counts = [self.bytes].into_iter().chain(counts);
        let texts = [&self.path, &self.hash, &self.failfirst].map(|text| Cell::Text(text));
        let times =
            [self.first_start, self.last_start].map(|at| at.map_or(Cell::Empty, Cell::Time));
        texts.into_iter().chain(counts.map(|count| Cell::count(Some(count)))).chain(times)
    }
}
