//! The dataset format of RTPTorrent, a published collection of test results: a row for each run of
//! a class in a Travis job, with maps from jobs to commits and from commits to changed paths.
//!
//! It says nothing of builds, variants or times, so each job is a build, in the order of its id.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{
    BuildId, Change, DEFAULT_VARIANT, History, HistoryBuilder, TestResult, Verdict,
};
use foldhash::HashMap;

use super::format::{self, ExportRequest, Format, Importer, NoteSink};
use super::single_project_check::{self, SingleProjectCheck};
use super::{Error, LossKind, Losses, flatten_history, parse_test_result};
use crate::common::files::{self, FileError, UniqueFileNames};
use crate::common::table::ColumnKind::{Id, Integer, Number, Text};
use crate::common::table::{self, Cell, Column, Field, Row, Table, TableWriter};

pub(super) static FORMAT: Format =
    Format { name: "rtptorrent", extensions: &[], write, importer: &IMPORTER };

static IMPORTER: Importer =
    Importer { columns: COLUMNS, recognizes: |_| true, main_files, read: read_jobs };

const COMMITS_FILE: &str = "tr_all_built_commits.csv";

/// The columns of RTPTorrent's table of results.
pub const FIELDS: &[Field] = &[
    Field::new("travisJobId", Integer).about("The job's number. Later jobs have higher ones."),
    Field::new("testName", Text).about("The test's name."),
    Field::new("index", Integer).about("The test's place in the job, from 0."),
    Field::new("duration", Number).about("Seconds. Empty if unknown."),
    Field::new("count", Integer).about("The number of test cases in the result. Empty if unknown."),
    Field::new("failures", Integer).about("The number of failed cases, errors included."),
    Field::new("errors", Integer).about("Always 0."),
    Field::new("skipped", Integer)
        .about("The number of cases if the whole test was skipped, else 0."),
];
const COMMIT_FIELDS: &[Field] =
    &[Field::new("tr_job_id", Integer), Field::new("git_commit_id", Text)];

const JOB: usize = Column::index(COLUMNS, "travisJobId");
const TEST: usize = Column::index(COLUMNS, "testName");
const INDEX: usize = Column::index(COLUMNS, "index");
const DURATION: usize = Column::index(COLUMNS, "duration");
const COUNT: usize = Column::index(COLUMNS, "count");
const FAILURES: usize = Column::index(COLUMNS, "failures");
const ERRORS: usize = Column::index(COLUMNS, "errors");
const SKIPPED: usize = Column::index(COLUMNS, "skipped");
const PROJECT: usize = Column::index(COLUMNS, "project");

const COLUMNS: &[Column] = &[
    Column::required(&["travisJobId"], Id),
    Column::required(&["testName"], Text),
    Column::optional(&["index"], Integer),
    Column::required(&["duration"], Number),
    Column::required(&["count"], Integer),
    Column::required(&["failures"], Integer),
    Column::required(&["errors"], Integer),
    Column::required(&["skipped"], Integer),
    single_project_check::COLUMN,
];
const COMMIT_COLUMNS: &[Column] =
    &[Column::required(&["tr_job_id"], Id), Column::required(&["git_commit_id"], Text)];
const PATCH_COLUMNS: &[Column] =
    &[Column::required(&["sha"], Text), Column::required(&["name"], Text)];

/// The kinds of information that an export in RTPTorrent's format loses, besides those that every
/// third-party format loses.
const LOST: &[LossKind] = &[
    LossKind::Variants,
    LossKind::JobsOfBuilds,
    LossKind::StartTimes,
    LossKind::UnknownFailureCounts,
];
/// The kinds of value that an RTPTorrent export leaves empty where they are unknown, although
/// RTPTorrent's own tools expect a value.
const LEFT_EMPTY: &[LossKind] = &[LossKind::UnknownDurations, LossKind::UnknownCaseCounts];

/// Returns the paths of the RTPTorrent tables of test results in `folder`, which is one project's
/// folder or the parent of several. If it holds a table named after itself, as in `app/app.csv`,
/// only that one is returned.
fn main_files(folder: &Path) -> Vec<PathBuf> {
    let table_for = |entry: PathBuf| match entry.file_name() {
        Some(name) if entry.is_dir() => {
            format::find(&entry.join(format!("{}.csv", name.display())))
        }
        _ => format::normalized_name(&entry).ends_with(".csv").then_some(entry),
    };
    let has_columns =
        |file: &PathBuf| Table::open(file, COLUMNS).is_ok_and(|table| table.missing_columns() <= 1);
    let tables: Vec<PathBuf> =
        format::entries(folder).into_iter().filter_map(table_for).filter(has_columns).collect();
    let is_own = |file: &&PathBuf| file.parent() == Some(folder) && is_named_after_folder(file);
    tables.iter().find(is_own).map_or_else(|| tables.clone(), |own| vec![own.clone()])
}

fn is_named_after_folder(file: &Path) -> bool {
    let folder = file.with_file_name(".").canonicalize().unwrap_or_default();
    format::normalized_name(file) == format!("{}.csv", format::normalized_name(&folder))
}

/// Reads a table of results, and the commits and changed paths in the files that go with it.
fn read_jobs(table: &Table, note: &NoteSink<'_>) -> Result<HistoryBuilder, Error> {
    let mut builder = HistoryBuilder::default();
    let variant = builder.variant(DEFAULT_VARIANT);
    let mut project = SingleProjectCheck::default();
    let mut scratch = String::new();
    table.read(|row| {
        project.check(row, PROJECT)?;
        let build = builder.build(row.required_text(JOB, &mut scratch)?).0;
        let test = builder.test(row.required_text(TEST, &mut scratch)?).0;
        let count = row.count(COUNT)?;
        let (verdict, failures) = outcome(row, count)?;
        let result = TestResult::new(test, verdict)
            .with_seconds(parse_test_result::duration(row, DURATION)?)
            .with_counts(count, failures);
        builder.job(build, variant).add(result, row.count(INDEX)?);
        Ok(())
    })?;

    let Some(file) = table.path() else { return Ok(builder) };
    // The published map serves every project, from the folder above theirs.
    let above = || format::find_beside(table, &format!("../{COMMITS_FILE}"));
    let map = format::find_beside(table, COMMITS_FILE)
        .or_else(|| is_named_after_folder(file).then(above).flatten());
    if let Some(map) = map {
        let stem = format::normalized_name(file);
        let patches = format!("{}-patches.csv", stem.trim_end_matches(".csv"));
        read_commits(&map, format::find_beside(table, &patches), &mut builder, note)?;
    }
    Ok(builder)
}

/// Returns the verdict of the test class in an RTPTorrent row, and how many of its `count` test
/// cases failed or had an error.
fn outcome(row: &Row<'_>, count: Option<u64>) -> Result<(Verdict, Option<u64>), String> {
    let failures = row.count(FAILURES)?;
    let errors = row.count(ERRORS)?;
    let sum = failures.zip(errors).map(|(failures, errors)| failures.saturating_add(errors));
    let skipped = row.count(SKIPPED)?;
    if failures.max(errors) > Some(0) {
        return Ok((Verdict::Failed, sum));
    } else if skipped > Some(0) && skipped >= count {
        return Ok((Verdict::Skipped, sum));
    }
    match [FAILURES, ERRORS, SKIPPED].into_iter().find(|&column| row.is_unknown(column)) {
        None => Ok((Verdict::Passed, sum)),
        Some(column) => Err(format!(
            "{} is unknown, so the test has no verdict; fill it in, or remove the row",
            row.name(column)
        )),
    }
}

/// Sets each build's commit from `map`, RTPTorrent's table of jobs and commits, and its changed
/// paths from `patches`. The map lists a job with every commit of its push, and does not show which
/// one was built, so a job with several gets no commit.
fn read_commits(
    map: &Path,
    patches: Option<PathBuf>,
    builder: &mut HistoryBuilder,
    note: &NoteSink<'_>,
) -> Result<(), Error> {
    let commits = read_pairs(map, COMMIT_COLUMNS, |job| builder.has_build(job))?;
    let paths = patches.map(|file| read_pairs(&file, PATCH_COLUMNS, |_| true)).transpose()?;
    for (job, commits) in &commits {
        let build = builder.build(job).1;
        build.commit = commits.first().filter(|_| commits.len() == 1).cloned();
        let changed = commits.iter().filter_map(|commit| paths.as_ref()?.get(commit)).flatten();
        build.change =
            Some(Change::from_paths(changed.cloned())).filter(|all| !all.files.is_empty());
    }
    let jobs = commits.values().filter(|commits| commits.len() > 1).count();
    if jobs > 0 {
        note(&format!(
            "where {COMMITS_FILE} gives a job several commits, its commit stays unknown ({jobs} in all)"
        ));
    }
    Ok(())
}

/// Reads a table of two columns, a key and a value, and returns the set of values of each key that
/// `is_wanted` accepts.
fn read_pairs(
    path: &Path,
    columns: &'static [Column],
    is_wanted: impl Fn(&str) -> bool,
) -> Result<HashMap<String, BTreeSet<String>>, table::Error> {
    let mut pairs = HashMap::<_, BTreeSet<_>>::default();
    let mut scratch = String::new();
    table::read(path, columns, |row| {
        let key = row.required_text(0, &mut scratch)?;
        if is_wanted(key)
            && let Some(value) = row.known_text(1)
        {
            pairs.entry(key.to_owned()).or_default().insert(value);
        }
        Ok(())
    })?;
    Ok(pairs)
}

/// Writes a history in RTPTorrent's format: a folder with the table of test results and the map
/// from jobs to commits or, if `out` ends in `.csv`, the table alone.
fn write(&ExportRequest { history, out, .. }: &ExportRequest<'_>) -> Result<Losses, FileError> {
    let builds: Vec<BuildId> = flatten_history::scored_jobs(history).map(|job| job.build).collect();
    let ids = flatten_history::own_numbers(history, &builds)
        .filter(|numbers| numbers.is_sorted_by(|one, other| one < other))
        .unwrap_or_else(|| flatten_history::new_numbers(&builds));
    let mut lost = LOST.to_vec();
    if out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
        write_results(history, &ids, out)?;
        lost.push(LossKind::Commits);
    } else {
        let project = UniqueFileNames::default()
            .claim(&out.file_name().unwrap_or_default().to_string_lossy());
        let table = format!("{project}.csv");
        let has_map = out.join(COMMITS_FILE).is_file();
        files::check_replaceable(out, |file| has_map && [&table, COMMITS_FILE].contains(&file))?;
        format::publish_folder(out, |folder| {
            write_results(history, &ids, &folder.join(&table))?;
            write_commits(history, &ids, &folder.join(COMMITS_FILE))
        })?;
    }
    let renamed = flatten_history::renamed(history, &builds, &ids);
    Ok(Losses::of_published(history, &lost, LEFT_EMPTY).with_renamed(renamed))
}

fn write_results(history: &History, ids: &[i64], path: &Path) -> Result<(), FileError> {
    let mut table = TableWriter::csv(path, FIELDS, b',')?;
    for (job, &id) in flatten_history::scored_jobs(history).zip(ids) {
        for (result, index) in job.results.iter().zip(0..) {
            // The format has no verdict column, so the counts must show a skip.
            let is_skipped = result.verdict == Verdict::Skipped;
            let skipped = if is_skipped { result.count().unwrap_or(1).max(1) } else { 0 };
            table.write(&[
                Cell::Integer(id),
                Cell::Text(&history.test(result.test).name),
                Cell::Integer(index),
                Cell::number(result.seconds()),
                Cell::count(result.count()),
                Cell::Integer(result.faults().into()),
                Cell::Integer(0),
                Cell::count(Some(skipped)),
            ])?;
        }
    }
    table.finish()
}

fn write_commits(history: &History, ids: &[i64], path: &Path) -> Result<(), FileError> {
    let mut table = TableWriter::csv(path, COMMIT_FIELDS, b',')?;
    for (job, &id) in flatten_history::scored_jobs(history).zip(ids) {
        if let Some(commit) = &history.build(job.build).commit {
            table.write(&[Cell::Integer(id), Cell::Text(commit)])?;
        }
    }
    table.finish()
}
