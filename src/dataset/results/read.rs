//! Reads a table with a row for each result. failfirst's format, COLEMAN's and RETECS's share this
//! reader, since they differ only in what the columns are called.

use failfirst_engine::history::{
    BuildId, DEFAULT_VARIANT, Failure, HistoryBuilder, Test, TestId, TestResult, VariantId, Verdict,
};
use foldhash::HashMap;

use super::columns::{COLUMNS, DECLARATIONS, Read, ReadInto};
use crate::common::table::{Cell, Column, RepeatDetector, Row, Table};
use crate::dataset::Error;
use crate::dataset::format::NoteSink;
use crate::dataset::import_warnings::TotalsRow;
use crate::dataset::single_project_check::SingleProjectCheck;

pub(super) const BUILD: usize = Column::index(&COLUMNS, "build");
const BUILD_POSITION: usize = Column::index(&COLUMNS, "build_position");
const VARIANT: usize = Column::index(&COLUMNS, "variant");
const TEST: usize = Column::index(&COLUMNS, "test");
const POSITION: usize = Column::index(&COLUMNS, "position");
const SOURCE_EVIDENCE: usize = Column::index(&COLUMNS, "source_evidence");
const PROJECT: usize = Column::index(&COLUMNS, "project");
const ROW_ID: usize = Column::index(&COLUMNS, "Id");

/// Maps the numbers by which a table names its tests and builds to their real names. A number with
/// no entry is used as the name.
#[derive(Default)]
pub(in crate::dataset) struct NameMaps {
    pub(in crate::dataset) tests: HashMap<String, String>,
    /// Each build's real name and commit, by its number in the table.
    pub(in crate::dataset) builds: HashMap<String, (String, Option<String>)>,
}

/// Reads every row of a results table into a history builder.
pub(in crate::dataset) fn read(
    table: &Table,
    names: NameMaps,
    note: &NoteSink<'_>,
) -> Result<HistoryBuilder, Error> {
    let mut reader = Reader { names, job_columns: vec![PROJECT], ..Reader::default() };
    for (column, declaration) in DECLARATIONS.iter().enumerate() {
        match declaration.read {
            Read::JobKey | Read::Build(_) | Read::Job(_) => reader.job_columns.push(column),
            Read::Test(read) => reader.test_columns.push((column, read)),
            Read::Result(read) => reader.result_columns.push((column, read)),
            Read::Failure(read) => reader.failure_columns.push((column, read)),
            Read::RowKey | Read::SourceEvidence | Read::Derived => {}
        }
    }
    table.read(|row| reader.add(row))?;
    reader.totals_row.warning().into_iter().for_each(note);
    Ok(reader.builder)
}

#[derive(Default)]
struct Reader {
    names: NameMaps,
    builder: HistoryBuilder,
    /// The columns that describe the build or the job. They repeat from row to row, so they are
    /// read only when one of them changes.
    job_columns: Vec<usize>,
    test_columns: Vec<(usize, ReadInto<Test>)>,
    result_columns: Vec<(usize, ReadInto<TestResult>)>,
    failure_columns: Vec<(usize, ReadInto<Failure>)>,
    /// The build and variant (job configuration) that identify the previous row's job.
    job: Option<(BuildId, VariantId)>,
    /// The previous row's cells in `job_columns`.
    job_cells: RepeatDetector,
    project: SingleProjectCheck,
    /// The id of each test that the table names by a number, so that reading a row need not turn
    /// that number into text.
    numbered_tests: HashMap<i64, TestId>,
    totals_row: TotalsRow,
    scratch: String,
}

impl Reader {
    fn add(&mut self, row: &Row<'_>) -> Result<(), String> {
        let same_job = self.job_cells.update(row, &self.job_columns);
        let (build, variant) = match self.job {
            Some(job) if same_job => job,
            _ => self.read_job(row)?,
        };
        self.job = Some((build, variant));

        // The verdict's column is required, so it always replaces `Passed`.
        let mut result = TestResult::new(self.read_test(row)?, Verdict::Passed);
        for &(column, read) in &self.result_columns {
            read(&mut result, row, column)?;
        }
        self.totals_row.add(build, result.test, result.seconds().unwrap_or(0.0));
        if !row.is_unknown(SOURCE_EVIDENCE)
            && let Some(json) = row.text(SOURCE_EVIDENCE, &mut self.scratch)
        {
            let evidence = serde_json::from_str(json).map_err(|cause| {
                format!("source_evidence is not as failfirst writes it: {cause}")
            })?;
            self.builder.set_source_evidence(build, result.test, evidence);
        }
        // `Id` is a row number in published datasets, but need not be one.
        let position = row.count(POSITION)?.or_else(|| row.count(ROW_ID).ok().flatten());
        let job = self.builder.job(build, variant);
        job.add(result, position);
        if result.has_failed_attempt() {
            let mut failure = Failure::default();
            for &(column, read) in &self.failure_columns {
                read(&mut failure, row, column)?;
            }
            job.record_failure(result.test, failure);
        }
        Ok(())
    }

    fn read_job(&mut self, row: &Row<'_>) -> Result<(BuildId, VariantId), String> {
        self.project.check(row, PROJECT)?;
        let key = row.required_text(BUILD, &mut self.scratch)?;
        if row.is_unknown(BUILD) {
            return Err(row.unexpected_value(BUILD, "a build's number or name"));
        }
        let mapped = self.names.builds.get(key);
        // COLEMAN's numbers give the order of the builds, whatever names they map to.
        let position = row.count(BUILD_POSITION)?.or(mapped.and(key.parse().ok()));
        let (build, details) = self.builder.build(mapped.map_or(key, |(name, _)| name));
        details.commit = details.commit.take().or_else(|| mapped?.1.clone());
        for (column, declaration) in DECLARATIONS.iter().enumerate() {
            if let Read::Build(read) = declaration.read {
                read(details, row, column)?;
            }
        }
        if let Some(position) = position {
            self.builder.set_build_position(build, position);
        }

        let variant =
            self.builder.variant(row.text(VARIANT, &mut self.scratch).unwrap_or(DEFAULT_VARIANT));
        let job = self.builder.job(build, variant);
        for (column, declaration) in DECLARATIONS.iter().enumerate() {
            if let Read::Job(read) = declaration.read {
                read(job, row, column)?;
            }
        }
        Ok((build, variant))
    }

    fn read_test(&mut self, row: &Row<'_>) -> Result<TestId, String> {
        if let Cell::Integer(number) = row.cell(TEST)
            && let Some(&test) = self.numbered_tests.get(&number)
        {
            return Ok(test);
        }
        let key = row.required_text(TEST, &mut self.scratch)?;
        let (test, details) = self.builder.test(self.names.tests.get(key).map_or(key, |name| name));
        for &(column, read) in &self.test_columns {
            read(details, row, column)?;
        }
        if let Cell::Integer(number) = row.cell(TEST) {
            self.numbered_tests.insert(number, test);
        }
        Ok(test)
    }
}
