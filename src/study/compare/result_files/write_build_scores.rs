//! Writes an experiment's `builds.parquet`: a row for each scored build of each variant, in each
//! run of each policy under each set of conditions.

use std::path::Path;

use failfirst_engine::prioritize::Strategy;
use failfirst_engine::replay;
use failfirst_engine::score::{BuildScore, RunScores};

use super::with_label_columns;
use crate::common::files::FileError;
use crate::common::table::ColumnKind::{Integer, Number};
use crate::common::table::{Cell, Field, TableWriter};
use crate::dataset::replay_columns::{BUILD, RUN};
use crate::study::compare::replayer::VariantRun;
use crate::study::compare::scored_jobs::ScoredJob;

/// Returns the columns of `builds.parquet`, which has each policy's scores on each build.
pub fn build_fields() -> Vec<Field> {
    with_label_columns([
        RUN,
        BUILD,
        Field::new("tests", Integer).about("The number of tests that were ordered."),
        Field::new("seconds", Number)
            .about("The tests' total duration, with unknown durations estimated."),
        Field::new("failing_tests", Integer)
            .about("The number of failing tests. If it is 0, the remaining columns are empty."),
        Field::new("found", Integer).about("The number of failing tests that ran."),
        Field::new("napfd", Number).about("The build's NAPFD."),
        Field::new("optimal_napfd", Number)
            .about("The NAPFD of the `optimal` policy, with the same budget."),
        Field::new("apfdc", Number).about("The build's APFDc. Empty if the build took no time."),
        Field::new("first_rank", Integer)
            .about("The rank of the first failure. Empty if none was found."),
        Field::new("saved_seconds", Number)
            .about("The test time that remains after the first failure, or 0 if none was found."),
        Field::new("average_precision", Number)
            .about("The average precision of the failing tests."),
        Field::new("f_spreading", Number)
            .about("How far apart the failures lie. Empty if no failure was found."),
    ])
}

/// A writer of `builds.parquet`. The file appears only when it is finished.
pub struct BuildsFile(TableWriter);

impl BuildsFile {
    pub fn create(path: &Path) -> Result<Self, FileError> {
        TableWriter::parquet(path, &build_fields()).map(Self)
    }

    pub fn finish(self) -> Result<(), FileError> {
        self.0.finish()
    }

    /// Writes the rows of one run. `jobs`, `variants` and `optimal` each have an item for every
    /// variant.
    pub(in crate::study::compare) fn write(
        &mut self,
        cell: &replay::Cell<'_>,
        run: u64,
        jobs: &[Vec<ScoredJob>],
        variants: &[VariantRun],
        optimal: &[RunScores],
    ) -> Result<(), FileError> {
        let history = cell.timeline.history();
        let policy = cell.policy.to_string();
        let budget = cell.budget.budget.to_string();
        for variant in history.variants() {
            let index = variant.index();
            for job in &jobs[index] {
                let score = job.failing.map(|job| &variants[index].scores.failing[job]);
                let number =
                    |field: fn(&BuildScore) -> Option<f64>| Cell::number(score.and_then(field));
                self.0.write(&[
                    Cell::Text(cell.dataset),
                    Cell::Text(&policy),
                    Cell::Text(&budget),
                    Cell::Text(cell.timeline.filter().as_str()),
                    Cell::text(cell.strategy.map(Strategy::as_str)),
                    Cell::text(cell.variant_name(variant)),
                    Cell::count(Some(run + 1)),
                    Cell::Text(&history.build(job.build).name),
                    Cell::count(Some(job.tests as u64)),
                    Cell::Number(job.seconds),
                    Cell::count(Some(score.map_or(0, |score| score.failing as u64))),
                    Cell::count(score.map(|score| score.found as u64)),
                    number(|score| Some(score.napfd)),
                    Cell::number(job.failing.map(|job| optimal[index].failing[job].napfd)),
                    number(|score| score.apfdc),
                    Cell::count(score.and_then(|score| Some(score.first_rank? as u64))),
                    number(|score| Some(score.saved_seconds)),
                    number(|score| Some(score.average_precision)),
                    number(|score| score.spreading),
                ])?;
            }
        }
        Ok(())
    }
}
