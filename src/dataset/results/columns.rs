//! The columns of failfirst's results table, each declared once.
//!
//! To add a column, append a [`Declaration`] to [`DECLARATIONS`]. The writers, the reader, the
//! table's schema and Python's `load` all follow from it.

use failfirst_engine::history::{
    Build, Change, Failure, Job, JobBuilder, JobStatus, ResultFlags, Test, TestList, TestResult,
    earliest,
};

use crate::common::table::ColumnKind::{Flag, Id, Integer, Label, Number, Text, Time};
use crate::common::table::{Cell, Column, Field, Row};
use crate::dataset::{labels, parse_test_result, single_project_check};

/// One column of failfirst's table of test results: its names, its description, and how its cells
/// are written and read.
pub(super) struct Declaration {
    /// The column's kind and names. The first name is written, and any of them is read.
    column: Column,
    /// The column's description in the table's schema.
    about: &'static str,
    pub(super) write: for<'a> fn(&RowValues<'a>) -> Cell<'a>,
    pub(super) read: Read,
}

/// The build, job, test and result that one row of the table of test results is written from.
pub(super) struct RowValues<'a> {
    pub(super) build: &'a Build,
    /// The build's position in the history, from 1. It is `None` if the builds' names and times
    /// alone give their order.
    pub(super) build_position: Option<u64>,
    /// The files and lines that the build changed, as JSON. It is set only in each job's first row.
    pub(super) change: Option<&'a str>,
    pub(super) job: &'a Job,
    pub(super) variant: &'a str,
    pub(super) test: &'a Test,
    pub(super) result: &'a TestResult,
    /// Why the test failed, if it did and that is known.
    pub(super) failure: Option<&'a Failure>,
    /// The names of the test's failed cases, as JSON.
    pub(super) failed_cases: Option<&'a str>,
    /// How the result compares with the test's other results, unless it was skipped.
    pub(super) flags: Option<ResultFlags>,
    /// What the source code says about the test and the build's change, as JSON.
    pub(super) source_evidence: Option<&'a str>,
    /// The test result's position among its job's results, from 1.
    pub(super) position: i64,
}

/// How a column of the results table is read: whether it describes a build, job, test or result,
/// with the function that stores its cell there.
#[derive(Clone, Copy)]
pub(super) enum Read {
    Build(ReadInto<Build>),
    Job(ReadInto<JobBuilder>),
    Test(ReadInto<Test>),
    Result(ReadInto<TestResult>),
    /// The column says why a test failed, and is read only for a failed or flaky result.
    Failure(ReadInto<Failure>),
    /// The column has the source evidence, which belongs to the row's test in the row's build.
    SourceEvidence,
    /// The column follows from the others, and is not read.
    Derived,
    /// The column says which build or job the row belongs to, or gives the builds' order. The
    /// table's reader handles it itself, so it has no function.
    JobKey,
    /// The column says which test the row is for, or gives its position in the job. The table's
    /// reader handles it itself, so it has no function.
    RowKey,
}

impl Read {
    /// Whether the column describes a whole job or build, and not one result.
    pub(super) fn is_of_job(self) -> bool {
        matches!(self, Self::Build(_) | Self::Job(_) | Self::JobKey)
    }
}

/// A function that reads a row's cell, given its column's index, into a build, job, test or result.
/// An error says what is wrong with the cell.
pub(super) type ReadInto<T> = fn(&mut T, &Row<'_>, usize) -> Result<(), String>;

/// The columns of failfirst's table of test results, in the order in which they are written.
pub(super) const DECLARATIONS: &[Declaration] = &[
    Declaration {
        column: Column::required(&["build", "BuildId"], Label),
        about: "The build's number or name in its source.",
        write: |values| Cell::Text(&values.build.name),
        read: Read::JobKey,
    },
    Declaration {
        column: Column::optional(&["commit"], Text),
        about: "The commit that was built.",
        write: |values| Cell::text(values.build.commit.as_deref()),
        read: Read::Build(|build, row, column| match row.is_unknown(column) {
            true => Ok(()),
            false => keep_least(&mut build.commit, row, column),
        }),
    },
    Declaration {
        column: Column::optional(&["started_at", "LastRun"], Time),
        about: "When the job started, in UTC.",
        write: |values| values.job.started_at.map_or(Cell::Empty, Cell::Time),
        read: Read::Job(|job, row, column| row.time(column).map(|time| job.record_start(time))),
    },
    Declaration {
        column: Column::optional(&["variant"], Text),
        about: "The configuration that the job ran.",
        write: |values| Cell::Text(values.variant),
        read: Read::JobKey,
    },
    Declaration {
        column: Column::required(&["test", "Name"], Text),
        about: "The suite, or suite::case.",
        write: |values| Cell::Text(&values.test.name),
        read: Read::RowKey,
    },
    Declaration {
        column: Column::required(&["verdict"], Text),
        about: "passed, failed or skipped.",
        write: |values| Cell::Text(values.result.verdict.as_str()),
        read: Read::Result(|result, row, column| {
            result.verdict = parse_test_result::verdict(row, column, u64::MAX)
                .ok_or_else(|| row.unexpected_value(column, "0, 1, passed, failed or skipped"))?;
            Ok(())
        }),
    },
    Declaration {
        column: Column::required(&["seconds", "Duration"], Number),
        about: "The test's duration. Empty if unknown.",
        write: |values| Cell::number(values.result.seconds()),
        read: Read::Result(|result, row, column| {
            parse_test_result::duration(row, column)
                .map(|seconds| *result = result.with_seconds(seconds))
        }),
    },
    Declaration {
        column: Column::optional(&["count", "NumRan"], Integer),
        about: "The cases behind the result, skipped ones included.",
        write: |values| Cell::count(values.result.count()),
        read: Read::Result(|result, row, column| {
            row.count(column).map(|count| *result = result.with_counts(count, result.failures()))
        }),
    },
    Declaration {
        column: Column::optional(&["failures", "NumErrors"], Integer),
        about: "The cases that failed.",
        write: |values| Cell::count(values.result.failures()),
        read: Read::Result(|result, row, column| {
            row.count(column).map(|failures| *result = result.with_counts(result.count(), failures))
        }),
    },
    Declaration {
        column: Column::optional(&["flaky"], Flag),
        about: "The test both failed and passed, in retries within this job.",
        write: |values| Cell::Flag(values.result.flaky),
        read: Read::Result(|result, row, column| {
            row.flag(column).map(|flaky| result.flaky = flaky.unwrap_or(false))
        }),
    },
    Declaration {
        column: Column::optional(&["position"], Integer),
        about: "The test's place in the job, from 1.",
        write: |values| Cell::Integer(values.position),
        read: Read::RowKey,
    },
    Declaration {
        column: Column::optional(&["job_status"], Text),
        about: "passed, failed, or incomplete if the job was cut off.",
        write: |values| Cell::text(values.job.status.map(JobStatus::as_str)),
        read: Read::Job(|job, row, column| {
            one_of(&JobStatus::ALL, JobStatus::as_str, row, column)
                .map(|status| job.record_status(status))
        }),
    },
    Declaration {
        column: Column::optional(&["branch"], Text),
        about: "The branch that was built.",
        write: |values| Cell::text(values.build.branch.as_deref()),
        read: Read::Build(|build, row, column| keep_least(&mut build.branch, row, column)),
    },
    Declaration {
        column: Column::optional(&["pull_request"], Integer),
        about: "The number of the pull or merge request.",
        write: |values| Cell::count(values.build.pull_request),
        read: Read::Build(|build, row, column| {
            row.count(column).map(|number| build.pull_request = build.pull_request.or(number))
        }),
    },
    Declaration {
        column: Column::optional(&["build_created_at"], Time),
        about: "When the build was asked for, in UTC.",
        write: |values| values.build.created_at.map_or(Cell::Empty, Cell::Time),
        read: Read::Build(|build, row, column| {
            row.time(column).map(|time| build.created_at = earliest(build.created_at, time))
        }),
    },
    Declaration {
        column: Column::optional(&["module"], Text),
        about: "The Maven module or .NET assembly.",
        write: |values| Cell::text(values.test.module.as_deref()),
        read: Read::Test(|test, row, column| keep_least(&mut test.module, row, column)),
    },
    Declaration {
        column: Column::optional(&["suite"], Text),
        about: "The test's suite.",
        write: |values| Cell::text(values.test.suite.as_deref()),
        read: Read::Test(|test, row, column| keep_least(&mut test.suite, row, column)),
    },
    Declaration {
        column: Column::optional(&["case"], Text),
        about: "The test's case. Empty for a whole suite.",
        write: |values| Cell::text(values.test.case.as_deref()),
        read: Read::Test(|test, row, column| keep_least(&mut test.case, row, column)),
    },
    Declaration {
        column: Column::optional(&["build_position"], Integer),
        about: "The build's place, from 1. Empty where names and times give the builds' order.",
        write: |values| Cell::count(values.build_position),
        read: Read::JobKey,
    },
    Declaration {
        column: Column::optional(&["code_change"], Text),
        about: "The build's changed files and lines, as JSON, in each job's first row. Empty if unknown.",
        write: |values| Cell::text(values.change),
        read: Read::Build(read_change),
    },
    Declaration {
        column: Column::optional(&["evidence"], Text),
        about: "observed, or inferred for a pass that the runner did not name.",
        write: |values| Cell::Text(evidence(values.result.inferred)),
        read: Read::Result(|result, row, column| {
            let read = one_of(&[false, true], evidence, row, column)?;
            result.inferred = read.unwrap_or(false);
            Ok(())
        }),
    },
    Declaration {
        column: Column::optional(&["test_list"], Text),
        about: "complete; partial if the job ran tests that have no row; or later if its passes were inferred from a later job. Only a complete job is scored.",
        write: |values| Cell::Text(values.job.test_list.as_str()),
        read: Read::Job(|job, row, column| {
            let read = one_of(&TestList::ALL, TestList::as_str, row, column)?;
            job.record_test_list(read.unwrap_or_default());
            Ok(())
        }),
    },
    Declaration {
        column: Column::optional(&["failure_kind"], Text),
        about: "assertion, error, timeout, crash or setup. Empty if unknown.",
        write: |values| Cell::text(values.failure.and_then(|failure| failure.kind.as_deref())),
        read: Read::Failure(|failure, row, column| keep_least(&mut failure.kind, row, column)),
    },
    Declaration {
        column: Column::optional(&["failure_exception"], Text),
        about: "The type of the exception.",
        write: |values| Cell::text(values.failure.and_then(|failure| failure.exception.as_deref())),
        read: Read::Failure(|failure, row, column| keep_least(&mut failure.exception, row, column)),
    },
    Declaration {
        column: Column::optional(&["failure_signature"], Text),
        about: "A hash that is the same for failures with one cause, in any test or build.",
        write: |values| Cell::text(values.failure.and_then(|failure| failure.signature.as_deref())),
        read: Read::Failure(|failure, row, column| keep_least(&mut failure.signature, row, column)),
    },
    Declaration {
        column: Column::optional(&["failure_message"], Text),
        about: "The start of the failure's message, with credentials masked. Empty without --messages.",
        write: |values| Cell::text(values.failure.and_then(|failure| failure.message.as_deref())),
        read: Read::Failure(|failure, row, column| keep_least(&mut failure.message, row, column)),
    },
    Declaration {
        column: Column::optional(&["failed_cases"], Text),
        about: "The names of a whole suite's failed cases, as a JSON list.",
        write: |values| Cell::text(values.failed_cases),
        read: Read::Failure(|failure, row, column| {
            let Some(json) = row.known_text(column) else { return Ok(()) };
            // A spreadsheet cuts a long cell short, which must not lose the rest of the table.
            failure.cases = serde_json::from_str(&json).unwrap_or_else(|_| vec![json]);
            Ok(())
        }),
    },
    Declaration {
        column: Column::optional(&["first_failure"], Flag),
        about: labels::FIRST_FAILURE,
        write: |values| Cell::Flag(values.flags.is_some_and(ResultFlags::is_first_failure)),
        read: Read::Derived,
    },
    Declaration {
        column: Column::optional(&["flaky_failure"], Flag),
        about: labels::FLAKY_FAILURE,
        write: |values| Cell::Flag(values.flags.is_some_and(|flags| flags.is_flaky_failure)),
        read: Read::Derived,
    },
    Declaration {
        column: Column::optional(&["mass_failure"], Flag),
        about: labels::MASS_FAILURE,
        write: |values| Cell::Flag(values.flags.is_some_and(|flags| flags.is_mass_failure)),
        read: Read::Failure(|failure, row, column| {
            row.flag(column).map(|flag| failure.is_mass = flag.unwrap_or(false))
        }),
    },
    Declaration {
        column: Column::optional(&["source_evidence"], Text),
        about: "What the source code says about the test and the build's change, as a JSON list of thousandths. Empty if unknown.",
        write: |values| Cell::text(values.source_evidence),
        read: Read::SourceEvidence,
    },
];

/// The name, kind and description of each column that a results table is written with.
pub const FIELDS: &[Field] = &{
    let mut fields = [Field::new("", Text); DECLARATIONS.len()];
    let mut index = 0;
    while index < fields.len() {
        let Declaration { column, about, .. } = &DECLARATIONS[index];
        fields[index] = Field::new(column.names[0], column.kind).about(about);
        index += 1;
    }
    fields
};

/// The columns to look for when a table of test results is read: those in [`DECLARATIONS`], then a
/// project name and a row number, which failfirst never writes.
pub(super) const COLUMNS: [Column; DECLARATIONS.len() + 2] = {
    let mut columns = [single_project_check::COLUMN; DECLARATIONS.len() + 2];
    *columns.last_mut().unwrap() = Column::optional(&["Id"], Integer);
    let mut index = 0;
    while index < DECLARATIONS.len() {
        columns[index] = DECLARATIONS[index].column;
        index += 1;
    }
    columns
};

/// Returns the columns to look for in a third-party table of test results that numbers its builds
/// and tests, and calls its build column one of `build_names`.
pub(in crate::dataset) const fn numbered_columns(
    build_names: &'static [&'static str],
) -> [Column; COLUMNS.len()] {
    let mut columns = COLUMNS;
    columns[Column::index(&COLUMNS, "build")] = Column::required(build_names, Id);
    columns[Column::index(&COLUMNS, "test")].kind = Id;
    columns
}

/// Copies a cell's text to `stored`, unless that holds a text that sorts before it. So where rows
/// disagree, the value that is kept does not depend on their order.
fn keep_least(stored: &mut Option<String>, row: &Row<'_>, column: usize) -> Result<(), String> {
    if let Some(text) = row.text(column, &mut String::new())
        && stored.as_deref().is_none_or(|stored| text < stored)
    {
        *stored = Some(text.to_owned());
    }
    Ok(())
}

fn evidence(is_inferred: bool) -> &'static str {
    if is_inferred { "inferred" } else { "observed" }
}

/// Reads a cell that must be empty, or name one of `choices` in any letter case.
fn one_of<T: Copy>(
    choices: &[T],
    name: fn(T) -> &'static str,
    row: &Row<'_>,
    column: usize,
) -> Result<Option<T>, String> {
    let mut scratch = String::new();
    let Some(text) = row.text(column, &mut scratch) else { return Ok(None) };
    match choices.iter().find(|&&choice| name(choice).eq_ignore_ascii_case(text)) {
        None if !row.is_unknown(column) => {
            let mut names: Vec<_> = choices.iter().map(|&choice| name(choice)).collect();
            let last = names.pop().unwrap_or_default();
            Err(row.unexpected_value(column, &format!("{} or {last}", names.join(", "))))
        }
        found => Ok(found.copied()),
    }
}

fn read_change(build: &mut Build, row: &Row<'_>, column: usize) -> Result<(), String> {
    const CUT_OFF: &str = "code_change is cut off, as a spreadsheet cuts a long cell; export the dataset again, or empty the cell";
    let Some(json) = row.known_text(column) else { return Ok(()) };
    let Change { base, files } = serde_json::from_str(&json).map_err(|cause| match cause {
        _ if cause.is_eof() => CUT_OFF.to_owned(),
        _ => format!("code_change is not a change as failfirst writes it: {cause}"),
    })?;
    let change = Change::new(base, files);
    if build.change.as_ref().is_some_and(|earlier| *earlier != change) {
        return Err("an earlier row gives this build another code_change; remove one".to_owned());
    }
    build.change = Some(change);
    Ok(())
}
