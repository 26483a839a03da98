//! The counts that describe a training dataset, for its Markdown dataset card and for
//! `export --json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::job_rows::Group;
use super::split::Part;

/// The files and rows of a training dataset that was written.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TrainingSummary {
    /// The files that were written, with the dataset card last.
    pub files: Vec<PathBuf>,
    /// The counts of the training, validation and test sets. If the dataset is not split, the only
    /// entry is `train`.
    pub parts: BTreeMap<Part, PartCounts>,
    /// For each feature, the number of rows in which it is not null.
    pub known: BTreeMap<&'static str, usize>,
}

/// The range of builds and the counts of rows in a dataset's training, validation or test set.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PartCounts {
    /// The name of the first build that has rows in this training, validation or test set.
    pub first_build: String,
    /// The name of the last build that has rows in this training, validation or test set.
    pub last_build: String,
    /// The number of jobs that have rows. Each is one query group for a ranking model.
    pub groups: usize,
    /// The number of rows, each of which is one test in one job.
    pub rows: usize,
    /// The number of rows labelled 1, which marks the kind of failure that `--label` selects.
    pub positive: usize,
    /// The number of rows whose test failed.
    pub failures: usize,
    /// The number of rows whose test failed, and is new or passed its previous run.
    pub first_failures: usize,
}

impl PartCounts {
    /// Counts the rows of one more job.
    pub(super) fn add(&mut self, group: &Group<'_>) {
        if self.groups == 0 {
            self.first_build = group.build.to_owned();
        }
        group.build.clone_into(&mut self.last_build);
        self.groups += 1;
        self.rows += group.examples.len();
        for example in &group.examples {
            self.positive += usize::from(example.label);
            self.failures += usize::from(example.flags.failed);
            self.first_failures += usize::from(example.flags.is_first_failure());
        }
    }
}
