//! Reads TCP-CI's three tables. The results can be read without the other two.
//!
//! Its table of features, `dataset.csv`, repeats the results of the failing builds, and is read alike.

use std::path::Path;

use failfirst_engine::history::{BuildId, Builder, DEFAULT_VARIANT, TestResult};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{BUILDS_FILE, IDS_FILE, RESULTS_FILE};
use crate::common::table::{self, Cell, Column, Kind, Row, Table};
use crate::dataset::format::{self, Note};
use crate::dataset::one_project::{self, OneProject};
use crate::dataset::{Error, cells};

const TEST: usize = Column::index(COLUMNS, "test");
const BUILD: usize = Column::index(COLUMNS, "build");
const JOB: usize = Column::index(COLUMNS, "job");
const VERDICT: usize = Column::index(COLUMNS, "verdict");
const DURATION: usize = Column::index(COLUMNS, "duration");
const PROJECT: usize = Column::index(COLUMNS, "project");

pub(super) const COLUMNS: &[Column] = &[
    Column::required(&["test"], Kind::Id),
    Column::required(&["build"], Kind::Id),
    Column::optional(&["job"], Kind::Text),
    Column::required(&["verdict"], Kind::Integer),
    Column::required(&["duration"], Kind::Number),
    one_project::COLUMN,
];
/// How the names of the feature columns in `dataset.csv` begin, in lower case.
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
/// A pass, an exception, a failed assertion, and a failure of unknown kind.
const VERDICT_CODES: u64 = 4;

/// A row of the list of builds.
#[derive(PartialEq)]
struct Listed {
    commits: Vec<String>,
    started_at: Option<Timestamp>,
    position: Option<u64>,
}

/// Anyone's table can have these columns, in seconds. So it takes TCP-CI's file name or one of its
/// features. Failing that, it takes no other column, numbers for tests, and jobs or the map of ids.
pub(super) fn fits(table: &Table) -> bool {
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
    table.path().is_some_and(|file| format::plain_name(file).starts_with("exe."))
}

pub(super) fn tables(table: &Table, note: &Note<'_>) -> Result<Builder, Error> {
    let beside = |name: &str, otherwise: &str| {
        let found = format::find_beside(table, name);
        if found.is_none() {
            note(&format!("there is no {name} beside it, so {otherwise}"));
        }
        found
    };
    let names = beside(IDS_FILE, "tests are named by their ids");
    if names.is_none() || !has_own_name(table) {
        note("it is read as TCP-CI's, in milliseconds; for seconds, call the column \"seconds\"");
    }
    if has_features(table) {
        note(&format!(
            "TCP-CI's table of features holds only builds that failed; {RESULTS_FILE} has them all"
        ));
    }
    let names = names.as_deref().map(read_names).transpose()?;
    let list = beside(BUILDS_FILE, "builds go by their ids, with no commits or times");
    let list = list.as_deref().map(read_list).transpose()?;

    let mut builder = Builder::default();
    let variant = builder.variant(DEFAULT_VARIANT);
    // Each build's name, its first job, and whether it has another.
    let mut builds: HashMap<BuildId, (String, Option<String>, bool)> = HashMap::default();
    let mut unnamed = HashSet::default();
    let mut project = OneProject::default();
    let mut scratch = String::new();
    table.read(|row| {
        project.check(row, PROJECT)?;
        let name = row.needed_text(BUILD, &mut scratch)?;
        if list.as_ref().is_some_and(|list| !list.contains_key(name)) {
            return Err(format!("build {name} is not in {BUILDS_FILE}; add it there"));
        }
        let build = builder.build(name).0;
        let (_, first_job, has_more) =
            builds.entry(build).or_insert_with(|| (name.to_owned(), row.known_text(JOB), false));
        *has_more |=
            row.text(JOB, &mut scratch).zip(first_job.as_deref()).is_some_and(|(a, b)| a != b);

        let id = row.needed_text(TEST, &mut scratch)?;
        let name = names.as_ref().map(|names| names.get(id));
        let test = builder.test(name.flatten().map_or(id, String::as_str)).0;
        unnamed.extend((name == Some(None)).then_some(test));
        let verdict = cells::verdict(row, VERDICT, VERDICT_CODES)
            .ok_or_else(|| row.complain(VERDICT, "0 for a pass, or 1, 2 or 3 for a failure"))?;
        let result = TestResult::new(test, verdict).with_seconds(seconds(row)?);
        builder.job(build, variant).add(result, None);
        Ok(())
    })?;

    let mut listed: Vec<(BuildId, &str, &Listed)> = builds
        .iter()
        .filter_map(|(&build, (name, ..))| Some((build, name.as_str(), list.as_ref()?.get(name)?)))
        .collect();
    for &(build, name, Listed { commits, started_at, .. }) in &listed {
        // The list runs back in time from the commit that was built.
        builder.build(name).1.commit = commits.first().cloned();
        builder.job(build, variant).note_start(*started_at);
    }
    // Ids only break ties, and stand in where neither column is full.
    let all_placed = listed.iter().all(|(.., listed)| listed.position.is_some());
    if all_placed || listed.iter().all(|(.., listed)| listed.started_at.is_some()) {
        listed.sort_by_key(|&(_, name, listed)| {
            (listed.position.filter(|_| all_placed), listed.started_at, name.len(), name)
        });
        listed
            .iter()
            .zip(0..)
            .for_each(|(&(build, ..), place)| builder.position_build(build, place));
    }

    let with_several_jobs = builds.values().filter(|(.., has_more)| *has_more).count();
    let with_several_commits =
        listed.iter().filter(|(.., listed)| listed.commits.len() > 1).count();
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

/// Milliseconds are whole, which settles that `1,042` holds thousands. A fraction is read too.
fn seconds(row: &Row<'_>) -> Result<Option<f64>, String> {
    if let Cell::Span(_) = row.cell(DURATION) {
        return cells::duration(row, DURATION);
    }
    let milliseconds = match row.count(DURATION) {
        Ok(Some(whole)) => Some(whole as f64),
        _ => cells::duration(row, DURATION)?,
    };
    Ok(milliseconds.map(|milliseconds| milliseconds / 1e3))
}

/// Each id's path. A file that was renamed has a row for each path, and the latest comes last.
fn read_names(path: &Path) -> Result<HashMap<String, String>, table::Error> {
    const COLUMNS: &[Column] =
        &[Column::required(&["key"], Kind::Text), Column::required(&["value"], Kind::Id)];
    let mut names = HashMap::default();
    let mut ids = HashMap::default();
    table::read(path, COLUMNS, |row| {
        let id = row.needed_text(1, &mut String::new())?.to_owned();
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

fn read_list(path: &Path) -> Result<HashMap<String, Listed>, table::Error> {
    const COLUMNS: &[Column] = &[
        Column::required(&["id"], Kind::Id),
        Column::optional(&["commits"], Kind::Text),
        Column::required(&["started_at"], Kind::Time),
        Column::optional(&["position"], Kind::Integer),
    ];
    let mut list: HashMap<String, Listed> = HashMap::default();
    table::read(path, COLUMNS, |row| {
        let id = row.needed_text(0, &mut String::new())?.to_owned();
        let commits = row.known_text(1).unwrap_or_default();
        let commits = commits.split('#').filter(|commit| !commit.is_empty()).map(str::to_owned);
        let listed = Listed {
            commits: commits.collect(),
            started_at: row.time(2)?,
            position: row.count(3)?,
        };
        if list.get(&id).is_some_and(|earlier| *earlier != listed) {
            return Err(format!("build {id} is listed before, with other values; remove one"));
        }
        list.insert(id, listed);
        Ok(())
    })?;
    Ok(list)
}
