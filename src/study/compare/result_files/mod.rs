//! Writes a study's results as CSV and Parquet files for other programs.
//!
//! Each file has a module, and the columns that they share are here.
//! `schemas/experiment-*.table.json` are generated from the lists of columns.

pub mod builds;
pub mod statistics;
pub mod summary;

pub use builds::BuildsFile;
pub use statistics::write_statistics;
pub use summary::{write_summary, write_timings};

use crate::common::table::{ColumnKind, Field};

const DATASET: Field =
    Field::new("dataset", ColumnKind::Text).about("Its name in the plan, or its file's.");
const BUDGET: Field = Field::new("budget", ColumnKind::Text).about("As it was given.");
const SCORE: Field =
    Field::new("score", ColumnKind::Text).about("The filter on which failures are scored.");
const STRATEGY: Field = Field::new("strategy", ColumnKind::Text)
    .about("vts or wts. Empty for a history of one variant.");

/// Returns the columns that identify a cell and a variant, followed by `more`.
fn with_label_columns(more: impl IntoIterator<Item = Field>) -> Vec<Field> {
    let policy = Field::new("policy", ColumnKind::Text).about("As it was named.");
    let variant =
        Field::new("variant", ColumnKind::Text).about("Empty for a history of one variant.");
    [DATASET, policy, BUDGET, SCORE, STRATEGY, variant].into_iter().chain(more).collect()
}
