//! Reads a table of results. Our layout and COLEMAN's differ only in what the columns are called.

use std::path::Path;

use super::Error;
use super::coleman::Names;
use super::table::{self, Cell, Column, Kind, Row};
use crate::history::{Builder, DEFAULT_VARIANT, History, JobStatus, TestResult, Verdict};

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
];

pub(super) fn history(path: &Path, names: &Names) -> Result<History, Error> {
    let mut builder = Builder::default();
    let mut scratch = String::new();
    table::read(path, COLUMNS, |row| add(row, names, &mut builder, &mut scratch))?;
    let history =
        builder.finish().map_err(|cause| Error::Unordered { path: path.to_owned(), cause })?;
    if history.jobs().is_empty() { Err(Error::Empty(path.to_owned())) } else { Ok(history) }
}

fn add(
    row: &Row<'_>,
    names: &Names,
    builder: &mut Builder,
    scratch: &mut String,
) -> Result<(), String> {
    let fill = |known: &mut Option<String>, column: usize| {
        if known.is_none() {
            *known = row.text(column, &mut String::new()).map(str::to_owned);
        }
    };
    let (name, commit) = names.build(row.needed_text(BUILD, scratch)?);
    let (build, details) = builder.build(name);
    fill(&mut details.commit, COMMIT);
    fill(&mut details.branch, BRANCH);
    details.commit = details.commit.take().or_else(|| commit.map(str::to_owned));
    details.pull_request = details.pull_request.or(row.count(PULL_REQUEST)?);

    let (test, details) = builder.test(names.test(row.needed_text(TEST, scratch)?));
    fill(&mut details.suite, SUITE);
    fill(&mut details.case, CASE);
    fill(&mut details.module, MODULE);

    let verdict = verdict(row.cell(VERDICT))
        .ok_or_else(|| row.complain(VERDICT, "0, 1, passed, failed or skipped"))?;
    let seconds = row.number(SECONDS)?;
    if seconds.is_some_and(|seconds| !(0.0..=MAX_SECONDS).contains(&seconds)) {
        return Err(row.complain(SECONDS, "a duration"));
    }
    let mut result = TestResult::new(test, verdict)
        .with_seconds(seconds)
        .with_counts(row.count(COUNT)?, row.count(FAILURES)?);
    result.flaky = row.flag(FLAKY)?.unwrap_or(false);

    let variant = builder.variant(row.text(VARIANT, scratch).unwrap_or(DEFAULT_VARIANT));
    let job = builder.job(build, variant);
    // `Id` is a row number in published datasets, but need not be one.
    job.add(result, row.count(POSITION).unwrap_or(None));
    job.note_start(row.time(STARTED_AT)?);
    if let Some(text) = row.text(JOB_STATUS, scratch) {
        let status =
            JobStatus::ALL.into_iter().find(|status| status.as_str().eq_ignore_ascii_case(text));
        job.note_status(Some(
            status.ok_or_else(|| row.complain(JOB_STATUS, "passed, failed or incomplete"))?,
        ));
    }
    Ok(())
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
