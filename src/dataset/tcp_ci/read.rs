//! Reads the three tables of a TCP-CI dataset: the test results, the list of builds, and the map of
//! test ids. The results can be read without the other two.
//!
//! TCP-CI's table of features, `dataset.csv`, repeats the results of the failing builds. It is read
//! like the table of results.

use std::path::Path;

use failfirst_engine::history::{BuildId, DEFAULT_VARIANT, HistoryBuilder, TestResult};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use crate::common::table::ColumnKind::{Id, Integer, Number, Text, Time};
use crate::common::table::{self, Cell, Column, Row, Table};
use crate::dataset::format::{self, NoteSink};
use crate::dataset::single_project_check::{self, SingleProjectCheck};
use crate::dataset::{Error, parse_test_result};

/// The file name of a TCP-CI dataset's table of test results.
pub(super) const RESULTS_FILE: &str = "exe.csv";
/// The file name of a TCP-CI dataset's list of builds, with their commits and start times.
pub(super) const BUILDS_FILE: &str = "builds.csv";
/// The file name of a TCP-CI dataset's map from the path of each test's file to the test's id.
pub(super) const IDS_FILE: &str = "id_map.csv";

const TEST: usize = Column::index(COLUMNS, "test");
const BUILD: usize = Column::index(COLUMNS, "build");
const JOB: usize = Column::index(COLUMNS, "job");
const VERDICT: usize = Column::index(COLUMNS, "verdict");
const DURATION: usize = Column::index(COLUMNS, "duration");
const PROJECT: usize = Column::index(COLUMNS, "project");

pub(super) const COLUMNS: &[Column] = &[
    Column::required(&["test"], Id),
    Column::required(&["build"], Id),
    Column::optional(&["job"], Text),
    Column::required(&["verdict"], Integer),
    Column::required(&["duration"], Number),
    single_project_check::COLUMN,
];
/// The prefixes of the names of the feature columns in `dataset.csv`, in lower case.
const FEATURE_PREFIXES: &[&str] = &[
    "tes_com_",
    "tes_pro_",
    "tes_chn_",
    "rec_age",
    "rec_last",
    "rec_recent",
    "rec_total",
    "rec_max",
    "cov_chn",
    "cov_imp",
    "cod_cov_",
    "det_cov_",
];
/// The number of TCP-CI's verdict codes. From 0, they mean a pass, an exception, a failed
/// assertion, and a failure of unknown kind.
const VERDICT_CODES: u64 = 4;

/// A build as TCP-CI's list of builds describes it.
#[derive(PartialEq)]
struct ListedBuild {
    commits: Vec<String>,
    started_at: Option<Timestamp>,
    position: Option<u64>,
}

/// Returns whether a table is TCP-CI's, and so has its durations in milliseconds.
///
/// Anyone's table can have the same columns, in seconds. So a table counts only if it has TCP-CI's
/// file name or one of its feature columns, or if it has no other columns, numbers for tests, and
/// either jobs or a map of ids beside it.
pub(super) fn recognizes(table: &Table) -> bool {
    let has_map = || format::find_beside(table, IDS_FILE).is_some();
    let is_numbered = |row: &Row<'_>| {
        matches!(row.count(TEST), Ok(Some(_))) && (!row.is_unknown(JOB) || has_map())
    };
    has_own_name(table)
        || has_features(table)
        || !table.has_unwanted_columns() && table.first_row_is(is_numbered)
}

fn has_features(table: &Table) -> bool {
    let mut names = table.column_names().iter().map(|name| name.to_lowercase());
    names.any(|name| FEATURE_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}

fn has_own_name(table: &Table) -> bool {
    table.path().is_some_and(|file| format::normalized_name(file).starts_with("exe."))
}

/// Reads a TCP-CI table of test results, with the list of builds and the map of test ids if those
/// files are beside it.
pub(super) fn read(table: &Table, note: &NoteSink<'_>) -> Result<HistoryBuilder, Error> {
    let beside = |name: &str, otherwise: &str| {
        let found = format::find_beside(table, name);
        if found.is_none() {
            note(&format!("there is no {name} beside it, so {otherwise}"));
        }
        found
    };
    let names = beside(IDS_FILE, "tests are named by their ids");
    if names.is_none() || !has_own_name(table) {
        note(
            "it is read as a TCP-CI table, with durations in milliseconds; for seconds, call the column \"seconds\"",
        );
    }
    if has_features(table) {
        note(&format!(
            "TCP-CI's table of features holds only builds that failed; {RESULTS_FILE} has them all"
        ));
    }
    let names = names.as_deref().map(read_names).transpose()?;
    let list = beside(BUILDS_FILE, "builds are ordered by their ids, and have no commits or times");
    let list = list.as_deref().map(read_builds).transpose()?;

    let mut builder = HistoryBuilder::default();
    let variant = builder.variant(DEFAULT_VARIANT);
    // Each build's name, its first job, and whether it has further jobs.
    let mut builds: HashMap<BuildId, (String, Option<String>, bool)> = HashMap::default();
    let mut unnamed = HashSet::default();
    let mut project = SingleProjectCheck::default();
    let mut scratch = String::new();
    table.read(|row| {
        project.check(row, PROJECT)?;
        let name = row.required_text(BUILD, &mut scratch)?;
        if list.as_ref().is_some_and(|list| !list.contains_key(name)) {
            return Err(format!("build {name} is not in {BUILDS_FILE}; add it there"));
        }
        let build = builder.build(name).0;
        let (_, first_job, has_more) =
            builds.entry(build).or_insert_with(|| (name.to_owned(), row.known_text(JOB), false));
        *has_more |=
            row.text(JOB, &mut scratch).zip(first_job.as_deref()).is_some_and(|(a, b)| a != b);

        let id = row.required_text(TEST, &mut scratch)?;
        let name = names.as_ref().map(|names| names.get(id));
        let test = builder.test(name.flatten().map_or(id, String::as_str)).0;
        unnamed.extend((name == Some(None)).then_some(test));
        let verdict = parse_test_result::verdict(row, VERDICT, VERDICT_CODES).ok_or_else(|| {
            row.unexpected_value(VERDICT, "0 for a pass, or 1, 2 or 3 for a failure")
        })?;
        let result = TestResult::new(test, verdict).with_seconds(seconds(row)?);
        builder.job(build, variant).add(result, None);
        Ok(())
    })?;

    let mut listed = Vec::new();
    for (&build, (name, ..)) in &builds {
        let Some(entry) = list.as_ref().and_then(|list| list.get(name)) else { continue };
        listed.push((build, name.as_str(), entry));
        // A build's commits are listed newest first, so the first is the one that was built.
        builder.build(name).1.commit = entry.commits.first().cloned();
        builder.job(build, variant).record_start(entry.started_at);
    }
    // Builds are ordered by position or else by time, if every build has one. Ids break ties, and
    // give the whole order if neither column is complete.
    let all_have_position = listed.iter().all(|(.., listed)| listed.position.is_some());
    if all_have_position || listed.iter().all(|(.., listed)| listed.started_at.is_some()) {
        listed.sort_by_key(|&(_, name, listed)| {
            (listed.position.filter(|_| all_have_position), listed.started_at, name.len(), name)
        });
        for (&(build, ..), position) in listed.iter().zip(0..) {
            builder.set_build_position(build, position);
        }
    }

    let with_several_jobs = builds.values().filter(|(.., has_more)| *has_more).count();
    let with_several_commits = listed.iter().filter(|(.., one)| one.commits.len() > 1).count();
    for (count, remark) in [
        (unnamed.len(), format!("a test that {IDS_FILE} lacks is named by its id")),
        (with_several_jobs, "a build with several jobs has them merged, like retries".to_owned()),
        (with_several_commits, "a build with several commits keeps the first".to_owned()),
    ] {
        if count > 0 {
            note(&format!("{remark} ({count} in all)"));
        }
    }
    Ok(builder)
}

/// Reads a row's test duration, which TCP-CI gives in milliseconds, and returns it in seconds. The
/// milliseconds are usually whole, so `1,042` is read as 1042, but a fraction is accepted too.
fn seconds(row: &Row<'_>) -> Result<Option<f64>, String> {
    if let Cell::Duration(_) = row.cell(DURATION) {
        return parse_test_result::duration(row, DURATION);
    }
    let milliseconds = match row.count(DURATION) {
        Ok(Some(whole)) => Some(whole as f64),
        _ => parse_test_result::duration(row, DURATION)?,
    };
    Ok(milliseconds.map(|milliseconds| milliseconds / 1e3))
}

/// Reads TCP-CI's `id_map.csv`, and returns the path of each test's file by the test's id. A
/// renamed file has a row for each of its paths, and the last one is kept.
fn read_names(path: &Path) -> Result<HashMap<String, String>, table::Error> {
    const COLUMNS: &[Column] =
        &[Column::required(&["key"], Text), Column::required(&["value"], Id)];
    let mut names = HashMap::default();
    let mut ids = HashMap::default();
    table::read(path, COLUMNS, |row| {
        let id = row.required_text(1, &mut String::new())?.to_owned();
        // The map covers every file that was ever changed, and some changes have no path.
        let Some(key) = row.text(0, &mut String::new()).map(str::to_owned) else { return Ok(()) };
        if let Some(other) = ids.insert(key.clone(), id.clone()).filter(|other| *other != id) {
            return Err(format!("\"{key}\" has both the ids {other} and {id}; remove one"));
        }
        names.insert(id, key);
        Ok(())
    })?;
    Ok(names)
}

/// Reads the list of builds, and returns each build by its id.
fn read_builds(path: &Path) -> Result<HashMap<String, ListedBuild>, table::Error> {
    const COLUMNS: &[Column] = &[
        Column::required(&["id"], Id),
        Column::optional(&["commits"], Text),
        Column::required(&["started_at"], Time),
        Column::optional(&["position"], Integer),
    ];
    let mut list: HashMap<String, ListedBuild> = HashMap::default();
    table::read(path, COLUMNS, |row| {
        let id = row.required_text(0, &mut String::new())?.to_owned();
        let commits = row.known_text(1).unwrap_or_default();
        let commits = commits.split('#').filter(|commit| !commit.is_empty()).map(str::to_owned);
        let commits = commits.collect();
        let listed = ListedBuild { commits, started_at: row.time(2)?, position: row.count(3)? };
        if list.get(&id).is_some_and(|earlier| *earlier != listed) {
            return Err(format!("build {id} is listed twice, with different values; remove one"));
        }
        list.insert(id, listed);
        Ok(())
    })?;
    Ok(list)
}
