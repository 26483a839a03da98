//! The dataset format of COLEMAN, a bandit-based test prioritizer: a folder for each variant (job
//! configuration), and a `total` folder for all the variants together.
//!
//! COLEMAN's tools want tests numbered, and each file's builds numbered from 1 with no gaps. So an
//! export also writes maps from those numbers back to the real names, and an import applies them.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{BuildId, History, Job, TestId};
use foldhash::HashMap;

use super::format::{self, ExportRequest, Format, Importer};
use super::results::{self, NameMaps};
use super::{LossKind, Losses, flatten_history};
use crate::common::files::{self, FileError, UniqueFileNames};
use crate::common::table::ColumnKind::{Id, Integer, Number, Text};
use crate::common::table::{self, Cell, Column, Field, Row, Table, TableWriter};

pub(super) static FORMAT: Format =
    Format { name: "coleman", extensions: &["coleman"], write: export, importer: &IMPORTER };

static IMPORTER: Importer = Importer {
    columns: &results::numbered_columns(&["BuildId"]),
    recognizes: |_| true,
    main_files,
    read: |table, note| results::read(table, read_name_maps(table)?, note),
};

/// The kinds of information that an export in COLEMAN's format loses, besides those that every
/// third-party format loses.
const LOST: &[LossKind] = &[
    LossKind::SkippedResults,
    LossKind::SkippedBuilds,
    LossKind::TimePrecision,
    LossKind::UnknownFailureCounts,
];
/// The kinds of value that a COLEMAN export leaves empty where they are unknown, although COLEMAN's
/// own tools expect a value.
const LEFT_EMPTY: &[LossKind] =
    &[LossKind::UnknownDurations, LossKind::UnknownStartTimes, LossKind::UnknownCaseCounts];

const FEATURES: &str = "features-engineered";
const VARIANTS: &str = "data-variants";
const TEST_NAMES: &str = "test-names.csv";
const BUILD_NAMES: &str = "build-names.csv";
const TOTAL: &str = "total";

/// The `Duration` that is written for a test with no known duration, or in a job that took no time.
/// It cannot be 0, since COLEMAN divides by a job's total duration. Nor can it be empty: when all
/// job configurations share one test order (its WTS strategy), COLEMAN runs no test after one whose
/// duration is empty.
const NOMINAL_SECONDS: f64 = 1e-6;

/// The columns of the table `data-variants` in a COLEMAN dataset. Its other table,
/// `features-engineered`, has all but the last.
pub const FIELDS: &[Field] = &[
    Field::new("Id", Integer).about("The row's number, from 1."),
    Field::new("Name", Integer)
        .about("The test's number, the same in every folder. See test-names.csv."),
    Field::new("BuildId", Integer).about("The build's number in this folder. See build-names.csv."),
    Field::new("Duration", Number)
        .about("Seconds. 0.000001 if unknown, or if the whole job took no time."),
    Field::new("CalcPrio", Integer).about("Always 0."),
    Field::new("LastRun", Text).about("When the job started, in UTC. Empty if unknown."),
    Field::new("NumRan", Integer).about("The cases behind the result."),
    Field::new("NumErrors", Integer).about("The test's faults."),
    Field::new("Verdict", Integer).about("1 for a failure, else 0."),
    Field::new("Cycle", Integer).about("The same as BuildId."),
    Field::new("LastResults", Text).about("Always []."),
    Field::new("Seconds", Number).about("The duration as it was measured. Empty if unknown."),
    Field::new("Variant", Text).about("The variant's name. Only in data-variants."),
];
const TEST_FIELDS: &[Field] = &[Field::new("Name", Integer), Field::new("Test", Text)];
const BUILD_FIELDS: &[Field] =
    &[Field::new("BuildId", Integer), Field::new("Build", Text), Field::new("Commit", Text)];

/// Fails if the folder `root` holds anything but an earlier output of [`write()`], so that an
/// export does not overwrite it. A published COLEMAN dataset has files of the same names, but is
/// told apart by its lack of `test-names.csv`.
pub fn check_replaceable(root: &Path) -> Result<(), FileError> {
    let has_map = root.join(TEST_NAMES).is_file();
    files::check_replaceable(root, |path| has_map && is_own_file(path))
}

/// Returns whether a path has the file name of one that a COLEMAN export writes.
fn is_own_file(path: &str) -> bool {
    let name = files::file_name(path);
    let table = name.strip_suffix(".csv").or(name.strip_suffix(".parquet"));
    [TEST_NAMES, BUILD_NAMES].contains(&name)
        || table.is_some_and(|table| [FEATURES, VARIANTS].contains(&table))
}

fn export(request: &ExportRequest<'_>) -> Result<Losses, FileError> {
    check_replaceable(request.out)?;
    format::publish_folder(request.out, |root| write(request.history, request.project, root))?;
    Ok(Losses::of_published(request.history, LOST, LEFT_EMPTY))
}

/// Writes a history of test results into `root` in COLEMAN's format, with a folder named
/// `PROJECT@VARIANT` for each job configuration and `PROJECT@total` for all of them.
pub fn write(history: &History, project: &str, root: &Path) -> Result<(), FileError> {
    let jobs = flatten_history::jobs_that_ran(history);
    let writer = Writer { history, numbers: number_tests(history, &jobs, &root.join(TEST_NAMES))? };

    let project = UniqueFileNames::default().claim(project);
    let mut names = UniqueFileNames::default();
    let total = root.join(format!("{project}@{}", names.claim(TOTAL)));
    writer.write_folder(&total, flatten_history::unions(&jobs))?;
    writer.write_table(&total, VARIANTS, FIELDS, jobs.iter().copied())?;
    for variant in history.variants() {
        let own: Vec<&Job> = jobs.iter().copied().filter(|job| job.variant == variant).collect();
        // GitLabCI Torrent makes the same replacements in the names of its folders.
        let name =
            history.variant_name(variant).replace(|c| "!#$%^&*()[]{};:,.<>?|`~=+".contains(c), "_");
        if !own.is_empty() {
            let folder = format!("{project}@{}", names.claim(&name.replace('/', "-")));
            writer.write_folder(&root.join(folder), own.into_iter())?;
        }
    }
    Ok(())
}

/// Numbers the tests from 1 by first appearance, and writes the map from numbers to names.
fn number_tests(
    history: &History,
    jobs: &[&Job],
    map: &Path,
) -> Result<HashMap<TestId, i64>, FileError> {
    let mut table = TableWriter::csv(map, TEST_FIELDS, b';')?;
    let mut numbers = HashMap::default();
    for result in jobs.iter().flat_map(|job| job.candidates()) {
        let next = numbers.len() as i64 + 1;
        if *numbers.entry(result.test).or_insert(next) == next {
            table.write(&[Cell::Integer(next), Cell::Text(&history.test(result.test).name)])?;
        }
    }
    table.finish().map(|()| numbers)
}

/// Writes the folders of one COLEMAN export.
struct Writer<'a> {
    history: &'a History,
    numbers: HashMap<TestId, i64>,
}

impl Writer<'_> {
    /// Writes one folder of a COLEMAN dataset: the table of test results, and the map from build
    /// numbers to names and commits. `jobs` has one job for each build.
    fn write_folder(
        &self,
        folder: &Path,
        jobs: impl Iterator<Item = impl Borrow<Job>>,
    ) -> Result<(), FileError> {
        let builds = self.write_table(folder, FEATURES, &FIELDS[..FIELDS.len() - 1], jobs)?;
        let mut map = TableWriter::csv(&folder.join(BUILD_NAMES), BUILD_FIELDS, b';')?;
        for (build, number) in builds.into_iter().zip(1..) {
            let build = self.history.build(build);
            let commit = Cell::text(build.commit.as_deref());
            map.write(&[Cell::Integer(number), Cell::Text(&build.name), commit])?;
        }
        map.finish()
    }

    /// Writes the test results of `jobs` to the table `name` in `folder`, as both CSV and Parquet.
    /// The table numbers the builds from 1, and they are returned in that order.
    fn write_table(
        &self,
        folder: &Path,
        name: &str,
        fields: &'static [Field],
        jobs: impl Iterator<Item = impl Borrow<Job>>,
    ) -> Result<Vec<BuildId>, FileError> {
        let mut tables = [
            TableWriter::csv(&folder.join(format!("{name}.csv")), fields, b';')?,
            TableWriter::parquet(&folder.join(format!("{name}.parquet")), fields)?,
        ];
        let mut builds = Vec::new();
        let mut id = 0;
        for job in jobs {
            let job = job.borrow();
            builds.extend(Some(job.build).filter(|build| builds.last() != Some(build)));
            let build = builds.len() as i64;
            let started_at =
                job.started_at.map(|time| time.strftime("%Y-%m-%d %H:%M:%S%.6f").to_string());
            let is_timed = job.candidates().any(|result| result.seconds() > Some(0.0));
            for result in job.candidates() {
                id += 1;
                let duration = result.seconds().filter(|_| is_timed).unwrap_or(NOMINAL_SECONDS);
                let row = [
                    Cell::Integer(id),
                    Cell::Integer(self.numbers[&result.test]),
                    Cell::Integer(build),
                    Cell::Number(duration),
                    Cell::Integer(0),
                    Cell::text(started_at.as_deref()),
                    Cell::count(result.count()),
                    Cell::Integer(result.faults().into()),
                    Cell::Integer((result.faults() > 0).into()),
                    Cell::Integer(build),
                    Cell::Text("[]"),
                    Cell::number(result.seconds()),
                    Cell::Text(self.history.variant_name(job.variant)),
                ];
                tables.iter_mut().try_for_each(|table| table.write(&row[..fields.len()]))?;
            }
        }
        tables.into_iter().try_for_each(TableWriter::finish).map(|()| builds)
    }
}

/// Returns the tables to import from `folder`. For one folder of a COLEMAN dataset, that is its
/// most detailed table. For the parent of such folders, it is the most detailed table of each
/// project.
fn main_files(folder: &Path) -> Vec<PathBuf> {
    let entries = format::entries(folder);
    let suffix = format!("@{TOTAL}");
    let is_total = |entry: &&PathBuf| format::normalized_name(entry).ends_with(&suffix);
    let Some(total) = entries.iter().find(is_total) else { return most_detailed_table(folder) };
    let total_name = format::normalized_name(total);
    let project_prefix = total_name.trim_end_matches(TOTAL);
    let other_projects =
        entries.iter().filter(|entry| !format::normalized_name(entry).starts_with(project_prefix));
    [total].into_iter().chain(other_projects).flat_map(|entry| most_detailed_table(entry)).collect()
}

/// Returns the path of a COLEMAN folder's `data-variants` table or else its less detailed
/// `features-engineered`, preferring Parquet to CSV. The list has one path or none.
fn most_detailed_table(folder: &Path) -> Vec<PathBuf> {
    let names =
        [VARIANTS, FEATURES].map(|table| ["parquet", "csv"].map(|e| format!("{table}.{e}")));
    format::first_of(folder, names.as_flattened())
}

/// Reads the files that map a COLEMAN table's test and build numbers back to names. Only
/// failfirst's exports have them, so the maps may be empty.
fn read_name_maps(table: &Table) -> Result<NameMaps, table::Error> {
    const TESTS: &[Column] = &[Column::required(&["Name"], Id), Column::required(&["Test"], Text)];
    const BUILDS: &[Column] = &[
        Column::required(&["BuildId"], Id),
        Column::required(&["Build"], Text),
        Column::optional(&["Commit"], Text),
    ];
    let text =
        |row: &Row<'_>, column| row.required_text(column, &mut String::new()).map(str::to_owned);
    let mut maps = NameMaps::default();
    if !table.path().is_some_and(|file| is_own_file(&format::normalized_name(file))) {
        return Ok(maps);
    }
    if let Some(path) = format::find_beside(table, &format!("../{TEST_NAMES}")) {
        table::read(&path, TESTS, |row| {
            maps.tests.insert(text(row, 0)?, text(row, 1)?);
            Ok(())
        })?;
    }
    if let Some(path) = format::find_beside(table, BUILD_NAMES) {
        table::read(&path, BUILDS, |row| {
            maps.builds.insert(text(row, 0)?, (text(row, 1)?, text(row, 2).ok()));
            Ok(())
        })?;
    }
    Ok(maps)
}
