//! The columns and cells of a training dataset as a table. The training, validation and test sets
//! share one table.

use failfirst_engine::features::FEATURES;

use super::job_rows::Group;
use crate::common::files::FileError;
use crate::common::table::ColumnKind::{Integer, Number, Text, Time};
use crate::common::table::{Cell, Field};
use crate::dataset::labels;

/// The columns of a training table that come before the features. The name of each one that reveals
/// the test's outcome begins with `label`, so that they are easy to keep out of a model's inputs.
const LEADING: [Field; 14] = [
    Field::new("build", Text).about("The build's number or name in its source."),
    Field::new("variant", Text).about("The configuration that the job ran."),
    Field::new("test", Text).about("The suite, or suite::case."),
    Field::new("started_at", Time).about("When the build began, in UTC."),
    Field::new("split", Text).about("train, valid or test. Without --split, every row is train."),
    Field::new("query", Integer).about("The job's number, from 1. Its rows are adjacent."),
    Field::new("label", Integer).about("1 for a test that should come first, as --label says."),
    Field::new("label_failed", Integer).about("1 if the test failed."),
    Field::new("label_first_failure", Integer)
        .about("1 if the test failed, and either is new or passed its previous run."),
    Field::new("label_flaky", Integer)
        .about("1 if the test both failed and passed in this job, or its last run on the same commit had the other verdict."),
    Field::new("label_seconds", Number).about("The test's duration in this job, for scoring an order."),
    Field::new("label_flaky_failure", Integer).about(labels::FLAKY_FAILURE),
    Field::new("label_mass_failure", Integer).about(labels::MASS_FAILURE),
    Field::new("label_inferred", Integer)
        .about("The runner did not name the test, and its pass was inferred."),
];

/// Returns the columns of a training table: the row's keys, its labels, and then its features.
pub fn fields() -> Vec<Field> {
    let features =
        FEATURES.map(|feature| Field::new(feature.name, Number).about(feature.description));
    LEADING.into_iter().chain(features).collect()
}

/// Calls `visit` with each of a job's rows, with a cell for each of the [`fields`].
pub(super) fn for_each_row(
    group: &Group<'_>,
    mut visit: impl FnMut(&[Cell<'_>]) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let mut cells = Vec::new();
    for example in &group.examples {
        let flags = example.flags;
        let labels = [example.label, flags.failed, flags.is_first_failure(), flags.flaky];
        cells.clear();
        cells.extend([group.build, group.variant, example.test].map(Cell::Text));
        cells.push(group.started_at.map_or(Cell::Empty, Cell::Time));
        cells.extend([Cell::Text(group.part.as_str()), Cell::Integer(group.number)]);
        cells.extend(labels.map(|label| Cell::Integer(label.into())));
        cells.push(Cell::number(example.seconds));
        let others = [flags.is_flaky_failure, flags.is_mass_failure, example.is_inferred];
        cells.extend(others.map(|label| Cell::Integer(label.into())));
        let feature = |&value: &f64| Cell::number((!value.is_nan()).then_some(value));
        cells.extend(example.features.iter().map(feature));
        visit(&cells)?;
    }
    Ok(())
}
