//! The options of `export --format features`, which shape the rows for training a ranker.

use super::options::choice;
use crate::dataset::training::{Label, Options, Split};

#[derive(clap::Args)]
#[command(next_help_heading = "For --format features")]
pub(super) struct TrainingArgs {
    /// Split by time into train, valid and test: shares of the builds (80/20, 70/15/15), or the
    /// dates on which the later parts begin (2024-03-01,2024-05-17)
    #[arg(long, value_name = "AT")]
    split: Option<Split>,
    /// Which failures get the label 1
    #[arg(long, default_value = "failed", ignore_case = true, value_parser = choice(Label::NAMED))]
    label: Label,
    /// Keep only the jobs that have a row labelled 1
    #[arg(long)]
    failing_only: bool,
    /// In each job, keep only as many rows labelled 0 as are labelled 1; valid and test stay whole
    #[arg(long)]
    balanced: bool,
    /// The seed of the sample that --balanced draws
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

impl TrainingArgs {
    pub(super) fn options(self) -> Options {
        let Self { split, label, failing_only, balanced, seed } = self;
        Options { label, split, failing_only, balanced, seed }
    }
}
