//! A study's results as tables for programs. `schemas/experiment-*.table.json` describe them.

mod builds;
mod statistics;
mod summary;

pub use builds::{BUILD_FIELDS, BuildsFile};
pub use statistics::{STATISTICS_FIELDS, write_statistics};
pub use summary::{TIMING_FIELDS, summary_fields, write_summary, write_timings};

use crate::table::{Field, Kind};

const DATASET: Field =
    Field::new("dataset", Kind::Text).about("Its name in the plan, or its file's.");
const POLICY: Field = Field::new("policy", Kind::Text).about("As it was named.");
const BUDGET: Field = Field::new("budget", Kind::Text).about("As it was given.");
const SCORE: Field =
    Field::new("score", Kind::Text).about("The filter on which failures are scored.");
const STRATEGY: Field =
    Field::new("strategy", Kind::Text).about("vts or wts. Empty for a history of one variant.");
const VARIANT: Field =
    Field::new("variant", Kind::Text).about("Empty for a history of one variant.");
