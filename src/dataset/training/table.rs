//! The rows as Parquet or CSV, with every part in one file.

use std::path::{Path, PathBuf};

use failfirst_engine::features::FEATURES;

use super::{Group, Kind, Sink};
use crate::common::files::FileError;
use crate::common::table::Kind::{Integer, Number, Text, Time};
use crate::common::table::{Cell, Field, TableFile};

/// All that tells of the outcome begins with `label`, so that it is easy to keep from a model.
const LEADING: [Field; 11] = [
    Field::new("build", Text).about("The build's number or name in its source."),
    Field::new("variant", Text).about("The configuration that the job ran."),
    Field::new("test", Text).about("The suite, or suite::case."),
    Field::new("started_at", Time).about("When the build began, in UTC."),
    Field::new("split", Text).about("train, valid or test. With no split, all is train."),
    Field::new("query", Integer).about("The job's number, from 1. Its rows are adjacent."),
    Field::new("label", Integer).about("1 for a test that should come first, as --label says."),
    Field::new("label_failed", Integer).about("1 if it failed."),
    Field::new("label_first_failure", Integer)
        .about("1 if it failed, and is new or passed its run before."),
    Field::new("label_flaky", Integer)
        .about("1 if it both failed and passed, or went against its last run on the same commit."),
    Field::new("label_seconds", Number).about("Its duration in this job, for scoring an order."),
];

pub fn fields() -> Vec<Field> {
    let features = FEATURES.map(|feature| Field::new(feature.name, Number).about(feature.about));
    LEADING.into_iter().chain(features).collect()
}

/// Shows each of a group's rows, with a cell for each of the [`fields`].
pub(super) fn rows_of(
    group: &Group<'_>,
    mut take: impl FnMut(&[Cell<'_>]) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let mut cells = Vec::new();
    for example in &group.examples {
        let marks = example.marks;
        let labels = [example.label, marks.failed, marks.is_first_failure(), marks.flaky];
        cells.clear();
        cells.extend([group.build, group.variant, example.test].map(Cell::Text));
        cells.push(group.started_at.map_or(Cell::Empty, Cell::Time));
        cells.extend([Cell::Text(group.part.as_str()), Cell::Integer(group.number)]);
        cells.extend(labels.map(|label| Cell::Integer(label.into())));
        cells.push(Cell::number(example.seconds));
        cells.extend(
            example.features.map(|n| if n.is_nan() { Cell::Empty } else { Cell::Number(n) }),
        );
        take(&cells)?;
    }
    Ok(())
}

pub(super) struct Rows {
    path: PathBuf,
    table: TableFile,
}

impl Rows {
    pub(super) fn new(path: &Path, kind: Kind) -> Result<Self, FileError> {
        let table = match kind {
            Kind::Parquet => TableFile::parquet(path, &fields()),
            _ => TableFile::csv(path, &fields(), b','),
        };
        Ok(Self { path: path.to_owned(), table: table? })
    }
}

impl Sink for Rows {
    fn write(&mut self, group: &Group<'_>) -> Result<(), FileError> {
        rows_of(group, |row| self.table.write(row))
    }

    fn finish(self: Box<Self>) -> Result<Vec<PathBuf>, FileError> {
        self.table.finish()?;
        Ok(vec![self.path])
    }
}
