//! Reads a table of results. Our layout and COLEMAN's differ only in what the columns are called.

use std::path::Path;

use foldhash::HashMap;

use super::Error;
use super::coleman::Names;
use super::table::{self, Cell, Column, Kind, Row, Snapshot};
use crate::history::{
    BuildId, Builder, DEFAULT_VARIANT, History, JobStatus, TestId, TestResult, VariantId, Verdict,
};

const BUILD: usize = 0;
const TEST: usize = 1;
const VERDICT: usize = 2;
const SECONDS: usize = 3;
const VARIANT: usize = 4;
const STARTED_AT: usize = 5;
const COUNT: usize = 6;
const FAILURES: usize = 7;
const FLAKY: usize = 8;
const POSITION: usize = 9;
const JOB_STATUS: usize = 10;
const COMMIT: usize = 11;
const BRANCH: usize = 12;
const PULL_REQUEST: usize = 13;
const SUITE: usize = 14;
const CASE: usize = 15;
const MODULE: usize = 16;
const BUILD_CREATED_AT: usize = 17;

const COLUMNS: &[Column] = &[
    Column::required(&["build", "BuildId"], Kind::Text),
    Column::required(&["test", "Name"], Kind::Text),
    Column::required(&["verdict"], Kind::Text),
    Column::required(&["seconds", "Duration"], Kind::Number),
    Column::optional(&["variant"], Kind::Text),
    Column::optional(&["started_at", "LastRun"], Kind::Time),
    Column::optional(&["count", "NumRan"], Kind::Integer),
    Column::optional(&["failures", "NumErrors"], Kind::Integer),
    Column::optional(&["flaky"], Kind::Flag),
    Column::optional(&["position", "Id"], Kind::Integer),
    Column::optional(&["job_status"], Kind::Text),
    Column::optional(&["commit"], Kind::Text),
    Column::optional(&["branch"], Kind::Text),
    Column::optional(&["pull_request"], Kind::Integer),
    Column::optional(&["suite"], Kind::Text),
    Column::optional(&["case"], Kind::Text),
    Column::optional(&["module"], Kind::Text),
    Column::optional(&["build_created_at"], Kind::Time),
];

/// The columns that describe the job, and so repeat from row to row.
const JOB_COLUMNS: [usize; 8] =
    [BUILD, VARIANT, STARTED_AT, JOB_STATUS, COMMIT, BRANCH, PULL_REQUEST, BUILD_CREATED_AT];

pub(super) fn history(path: &Path, names: &Names) -> Result<History, Error> {
    let mut reader = Reader {
        names,
        builder: Builder::default(),
        job_cells: Snapshot::default(),
        job: None,
        numbered_tests: HashMap::default(),
        scratch: String::new(),
    };
    table::read(path, COLUMNS, |row| reader.add(row))?;
    let unordered = |cause| Error::Unordered { path: path.to_owned(), cause };
    let history = reader.builder.finish().map_err(unordered)?;
    if history.jobs().is_empty() { Err(Error::Empty(path.to_owned())) } else { Ok(history) }
}

struct Reader<'a> {
    names: &'a Names,
    builder: Builder,
    /// The previous row's job, and the cells that it was read from.
    job: Option<(BuildId, VariantId)>,
    job_cells: Snapshot,
    /// Saves spelling out a test's number on each row.
    numbered_tests: HashMap<i64, TestId>,
    scratch: String,
}

impl Reader<'_> {
    fn add(&mut self, row: &Row<'_>) -> Result<(), String> {
        let same_job = self.job_cells.update(row, &JOB_COLUMNS);
        let (build, variant) = match self.job {
            Some(job) if same_job => job,
            _ => self.read_job(row)?,
        };
        self.job = Some((build, variant));

        let verdict = verdict(row.cell(VERDICT))
            .ok_or_else(|| row.complain(VERDICT, "0, 1, passed, failed or skipped"))?;
        let seconds = row.number(SECONDS)?;
        if seconds.is_some_and(|seconds| !(0.0..=MAX_SECONDS).contains(&seconds)) {
            return Err(row.complain(SECONDS, "a duration"));
        }
        let mut result = TestResult::new(self.read_test(row)?, verdict)
            .with_seconds(seconds)
            .with_counts(row.count(COUNT)?, row.count(FAILURES)?);
        result.flaky = row.flag(FLAKY)?.unwrap_or(false);
        // `Id` is a row number in published datasets, but need not be one.
        self.builder.job(build, variant).add(result, row.cell(POSITION).as_count());
        Ok(())
    }

    fn read_job(&mut self, row: &Row<'_>) -> Result<(BuildId, VariantId), String> {
        let (name, commit) = self.names.build(row.needed_text(BUILD, &mut self.scratch)?);
        let (build, details) = self.builder.build(name);
        details.commit = details.commit.take().or_else(|| commit.map(str::to_owned));
        fill(&mut details.commit, row, COMMIT);
        fill(&mut details.branch, row, BRANCH);
        details.pull_request = details.pull_request.or(row.count(PULL_REQUEST)?);
        details.created_at = details.created_at.or(row.time(BUILD_CREATED_AT)?);

        let variant =
            self.builder.variant(row.text(VARIANT, &mut self.scratch).unwrap_or(DEFAULT_VARIANT));
        let job = self.builder.job(build, variant);
        job.note_start(row.time(STARTED_AT)?);
        if let Some(text) = row.text(JOB_STATUS, &mut self.scratch) {
            let named = JobStatus::ALL.into_iter().find(|s| s.as_str().eq_ignore_ascii_case(text));
            let unknown = || row.complain(JOB_STATUS, "passed, failed or incomplete");
            job.note_status(Some(named.ok_or_else(unknown)?));
        }
        Ok((build, variant))
    }

    fn read_test(&mut self, row: &Row<'_>) -> Result<TestId, String> {
        if let Cell::Integer(number) = row.cell(TEST)
            && let Some(&test) = self.numbered_tests.get(&number)
        {
            return Ok(test);
        }
        let (test, details) =
            self.builder.test(self.names.test(row.needed_text(TEST, &mut self.scratch)?));
        fill(&mut details.suite, row, SUITE);
        fill(&mut details.case, row, CASE);
        fill(&mut details.module, row, MODULE);
        if let Cell::Integer(number) = row.cell(TEST) {
            self.numbered_tests.insert(number, test);
        }
        Ok(test)
    }
}

/// The first value that a row gives stands.
fn fill(known: &mut Option<String>, row: &Row<'_>, column: usize) {
    if known.is_none() {
        *known = row.text(column, &mut String::new()).map(str::to_owned);
    }
}

/// Far beyond any test, in any unit, and small enough that sums stay finite.
const MAX_SECONDS: f64 = 1e15;

/// Datasets write a pass as 0, and each kind of failure as a higher number.
fn verdict(cell: Cell<'_>) -> Option<Verdict> {
    let is_one_of =
        |text: &str, words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    match cell {
        Cell::Text(text) if is_one_of(text, &["passed", "pass", "success", "ok"]) => {
            Some(Verdict::Passed)
        }
        Cell::Text(text) if is_one_of(text, &["failed", "fail", "failure", "error"]) => {
            Some(Verdict::Failed)
        }
        Cell::Text(text) if is_one_of(text, &["skipped", "skip", "ignored"]) => {
            Some(Verdict::Skipped)
        }
        _ => cell.as_count().map(|code| if code == 0 { Verdict::Passed } else { Verdict::Failed }),
    }
}
