//! Reads a table of results. Our layout, COLEMAN's and RETECS's differ only in what the columns
//! are called.

use failfirst_engine::history::{
    BuildId, Builder, Change, DEFAULT_VARIANT, JobStatus, TestId, TestResult, VariantId, Verdict,
    earliest,
};
use foldhash::HashMap;

use super::Error;
use super::coleman::Names;
use super::doubts::TotalsRow;
use super::format::Note;
use super::one_project::{self, OneProject};
use crate::common::table::{Cell, Column, Kind, Row, Snapshot, Table};

pub(super) const BUILD: usize = 0;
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
const BUILD_POSITION: usize = 18;
const ROW_ID: usize = 19;
const CHANGE: usize = 20;
const PROJECT: usize = 21;

/// A layout's columns, given how it names builds and tests.
pub(super) const fn columns(build: Column, test: Kind) -> [Column; 22] {
    [
        build,
        Column::required(&["test", "Name"], test),
        Column::required(&["verdict"], Kind::Integer),
        Column::required(&["seconds", "Duration"], Kind::Number),
        Column::optional(&["variant"], Kind::Text),
        Column::optional(&["started_at", "LastRun"], Kind::Time),
        Column::optional(&["count", "NumRan"], Kind::Integer),
        Column::optional(&["failures", "NumErrors"], Kind::Integer),
        Column::optional(&["flaky"], Kind::Flag),
        Column::optional(&["position"], Kind::Integer),
        Column::optional(&["job_status"], Kind::Text),
        Column::optional(&["commit"], Kind::Text),
        Column::optional(&["branch"], Kind::Text),
        Column::optional(&["pull_request"], Kind::Integer),
        Column::optional(&["suite"], Kind::Text),
        Column::optional(&["case"], Kind::Text),
        Column::optional(&["module"], Kind::Text),
        Column::optional(&["build_created_at"], Kind::Time),
        Column::optional(&["build_position"], Kind::Integer),
        Column::optional(&["Id"], Kind::Integer),
        Column::optional(&["code_change"], Kind::Text),
        one_project::COLUMN,
    ]
}

/// The columns that describe the job, and so repeat from row to row.
const JOB_COLUMNS: [usize; 11] = [
    BUILD,
    VARIANT,
    STARTED_AT,
    JOB_STATUS,
    COMMIT,
    BRANCH,
    PULL_REQUEST,
    BUILD_CREATED_AT,
    BUILD_POSITION,
    CHANGE,
    PROJECT,
];

pub(super) fn results(table: &Table, names: &Names, note: &Note<'_>) -> Result<Builder, Error> {
    let mut reader = Reader {
        names,
        builder: Builder::default(),
        job_cells: Snapshot::default(),
        job: None,
        project: OneProject::default(),
        numbered_tests: HashMap::default(),
        totals_row: TotalsRow::default(),
        scratch: String::new(),
    };
    table.read(|row| reader.add(row))?;
    reader.totals_row.doubt().into_iter().for_each(note);
    Ok(reader.builder)
}

struct Reader<'a> {
    names: &'a Names,
    builder: Builder,
    /// The previous row's job, and the cells that it was read from.
    job: Option<(BuildId, VariantId)>,
    job_cells: Snapshot,
    project: OneProject,
    /// Saves spelling out a test's number on each row.
    numbered_tests: HashMap<i64, TestId>,
    totals_row: TotalsRow,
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

        let verdict = verdict(row, VERDICT, u64::MAX)
            .ok_or_else(|| row.complain(VERDICT, "0, 1, passed, failed or skipped"))?;
        let seconds = duration(row, SECONDS)?;
        let mut result = TestResult::new(self.read_test(row)?, verdict)
            .with_seconds(seconds)
            .with_counts(row.count(COUNT)?, row.count(FAILURES)?);
        result.flaky = row.flag(FLAKY)?.unwrap_or(false);
        self.totals_row.see(build, result.test, seconds.unwrap_or(0.0));
        // `Id` is a row number in published datasets, but need not be one.
        let position = row.count(POSITION)?.or_else(|| row.count(ROW_ID).ok().flatten());
        self.builder.job(build, variant).add(result, position);
        Ok(())
    }

    fn read_job(&mut self, row: &Row<'_>) -> Result<(BuildId, VariantId), String> {
        self.project.check(row, PROJECT)?;
        let number = row.needed_text(BUILD, &mut self.scratch)?;
        if row.is_unknown(BUILD) {
            return Err(row.complain(BUILD, "a build's number or name"));
        }
        let mapped = self.names.build(number);
        // COLEMAN's numbers keep the order, whatever names they stand for.
        let position = row.count(BUILD_POSITION)?.or(mapped.and(number.parse().ok()));
        let (name, commit) = mapped.unwrap_or((number, None));
        let (build, details) = self.builder.build(name);
        details.commit = details.commit.take().or_else(|| commit.map(str::to_owned));
        if !row.is_unknown(COMMIT) {
            fill(&mut details.commit, row, COMMIT);
        }
        fill(&mut details.branch, row, BRANCH);
        details.pull_request = details.pull_request.or(row.count(PULL_REQUEST)?);
        details.created_at = earliest(details.created_at, row.time(BUILD_CREATED_AT)?);
        if let Some(change) = change(row)?
            && details.change.replace(change.clone()).is_some_and(|other| other != change)
        {
            return Err(
                "an earlier row gives this build another code_change; remove one".to_owned()
            );
        }
        if let Some(position) = position {
            self.builder.position_build(build, position);
        }

        let variant =
            self.builder.variant(row.text(VARIANT, &mut self.scratch).unwrap_or(DEFAULT_VARIANT));
        let job = self.builder.job(build, variant);
        job.note_start(row.time(STARTED_AT)?);
        if let Some(text) = row.known_text(JOB_STATUS) {
            let named = JobStatus::ALL.into_iter().find(|s| s.as_str().eq_ignore_ascii_case(&text));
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

/// Where rows disagree the least value stands, so that their order does not matter.
fn fill(known: &mut Option<String>, row: &Row<'_>, column: usize) {
    if let Some(text) = row.text(column, &mut String::new())
        && known.as_deref().is_none_or(|known| text < known)
    {
        *known = Some(text.to_owned());
    }
}

fn change(row: &Row<'_>) -> Result<Option<Change>, String> {
    const CUT_OFF: &str = "code_change is cut off, as a spreadsheet cuts a long cell; export the dataset again, or empty the cell";
    let Some(json) = row.known_text(CHANGE) else { return Ok(None) };
    match serde_json::from_str(&json) {
        Ok(Change { base, files }) => Ok(Some(Change::new(base, files))),
        Err(cause) if cause.is_eof() => Err(CUT_OFF.to_owned()),
        Err(cause) => Err(format!("code_change is not a change as failfirst writes it: {cause}")),
    }
}

pub(super) fn duration(row: &Row<'_>, column: usize) -> Result<Option<f64>, String> {
    /// Far beyond any test, in any unit, and small enough that sums stay finite.
    const LONGEST: f64 = 1e15;
    match row.number(column)? {
        Some(duration) if !(0.0..=LONGEST).contains(&duration) => {
            Err(row.complain(column, "a duration"))
        }
        duration => Ok(duration),
    }
}

const VERDICT_WORDS: [(Verdict, &[&str]); 3] = [
    (Verdict::Passed, &["passed", "pass", "success", "successful", "succeeded", "ok"]),
    (Verdict::Failed, &["failed", "fail", "failure", "error", "errored", "timeout", "crashed"]),
    (Verdict::Skipped, &["skipped", "skip", "ignored", "disabled"]),
];

/// A word, or one of so many codes: 0 for a pass, and each kind of failure as a higher number.
pub(super) fn verdict(row: &Row<'_>, column: usize, codes: u64) -> Option<Verdict> {
    match row.cell(column) {
        Cell::Text(text) if text.starts_with(char::is_alphabetic) => {
            let names = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
            VERDICT_WORDS.iter().find(|(_, words)| names(words)).map(|&(verdict, _)| verdict)
        }
        _ => {
            let code = row.count(column).ok()?.filter(|&code| code < codes)?;
            Some(if code == 0 { Verdict::Passed } else { Verdict::Failed })
        }
    }
}
