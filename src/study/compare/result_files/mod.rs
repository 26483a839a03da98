//! Writes a study's results as CSV and Parquet files for other programs.
//!
//! Each file has a module, and the columns that they share are here.
//! `schemas/experiment-*.table.json` are generated from the lists of columns.

pub mod write_build_scores;
pub mod write_statistics;
pub mod write_summary;

pub use write_build_scores::BuildsFile;
pub use write_statistics::write_statistics;
pub use write_summary::{write_summary, write_timings};

use crate::common::table::ColumnKind::Text;
use crate::common::table::Field;
use crate::dataset::replay_columns::{BUDGET, POLICY, STRATEGY, VARIANT};

const DATASET: Field =
    Field::new("dataset", Text).about("The dataset's name in the plan, or its file's name.");
const SCORE: Field = Field::new("score", Text).about("The filter on which failures are scored.");

/// Returns the columns that name a row's dataset, policy, conditions and variant, followed by
/// `more`.
fn with_label_columns(more: impl IntoIterator<Item = Field>) -> Vec<Field> {
    [DATASET, POLICY, BUDGET, SCORE, STRATEGY, VARIANT].into_iter().chain(more).collect()
}
