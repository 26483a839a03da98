//! The definition of every feature: its name, its description, and how its value is computed.

use super::Proximity;
use super::file_history::FileRates;
use super::past_runs::{Runs, Window};
use crate::history::{Signal, SourceEvidence};

/// One test's feature values, in the order of [`FEATURES`]. An unknown value is NaN.
pub type FeatureRow = [f64; FEATURES.len()];

/// Everything that one test's features are computed from.
pub(super) struct Inputs<'a> {
    /// The number of earlier builds of this variant.
    pub(super) build: u32,
    /// The test's earlier runs in this variant, if it has any.
    pub(super) runs: Option<&'a Runs>,
    pub(super) windows: [Window; 3],
    /// The share of the other variants (CI configurations) in which the test failed, among those
    /// that ran it in the latest build that had it.
    pub(super) others_last_failed: Option<f64>,
    /// The share of the test's runs in other variants that failed.
    pub(super) others_fail_rate: Option<f64>,
    pub(super) proximity: Option<Proximity>,
    pub(super) change_coverage: Option<f64>,
    pub(super) source: Option<SourceEvidence>,
    pub(super) with_files: Option<FileRates>,
    pub(super) changed_files: Option<f64>,
    pub(super) changed_lines: Option<f64>,
}

/// A number that describes a test before a build, such as its recent failure rate.
#[derive(Clone, Copy)]
pub struct Feature {
    /// The feature's name, such as `fail_rate_10d`.
    pub name: &'static str,
    /// One sentence that defines the feature, in which "it" is the test.
    pub description: &'static str,
    value: Value,
}

/// Where a feature's value comes from.
#[derive(Clone, Copy)]
enum Value {
    Computed(fn(&Inputs<'_>) -> Option<f64>),
    Signal(Signal),
}

/// The number of features at the start of [`FEATURES`] that come from the SAP HANA study of test
/// prioritization.
pub const STUDY_FEATURES: usize = 25;

/// Builds the array of features. Each entry before the semicolon becomes three features, one for
/// each time window.
macro_rules! features {
    ($($stem:literal, $what:literal, $field:ident),*; $($name:literal, $about:literal, $value:expr,)*) => {
        [
            $(
                features!(@ $stem, $what, $field, 0, 10),
                features!(@ $stem, $what, $field, 1, 30),
                features!(@ $stem, $what, $field, 2, 90),
            )*
            $(Feature { name: $name, description: $about, value: Value::Computed($value) },)*
        ]
    };
    (@ $stem:literal, $what:literal, $field:ident, $window:literal, $days:literal) => {
        Feature {
            name: concat!($stem, "_", $days, "d"),
            description: concat!($what, " in the last ", $days, " days."),
            value: Value::Computed(|inputs| inputs.windows[$window].$field),
        }
    };
}

/// Every feature, in the order of the values in a [`FeatureRow`].
pub const FEATURES: [Feature; COMPUTED.len() + Signal::ALL.len()] = {
    let mut features = [COMPUTED[0]; COMPUTED.len() + Signal::ALL.len()];
    let mut index = 0;
    while index < features.len() {
        features[index] = match index.checked_sub(COMPUTED.len()) {
            Some(signal) => Feature::of_signal(Signal::ALL[signal]),
            None => COMPUTED[index],
        };
        index += 1;
    }
    features
};

/// The features that come before the signals of the source evidence.
const COMPUTED: [Feature; 41] = features![
    "age", "Builds since the test's first run", age,
    "last_fail_age", "Builds since the test's last failure", last_fail_age,
    "last_transition_age", "Builds since the test's last change of verdict", last_transition_age,
    "avg_execution_time", "The test's mean duration, in seconds,", mean_seconds,
    "max_execution_time", "The test's longest duration, in seconds,", max_seconds,
    "fail_rate", "The share of the test's runs that failed", fail_rate,
    "transition_rate", "The share of the test's runs that changed its verdict", transition_rate;

    "last_verdict", "-1 if the test's last run failed, and 1 if it passed.",
    |inputs| Some(if inputs.runs?.failed_last() { -1.0 } else { 1.0 }),
    "last_execution_time", "The test's last known duration, in seconds.",
    |inputs| inputs.runs?.last_seconds,
    "lexical_similarity", "The TF-IDF cosine similarity between the test's name and the changed paths.",
    |inputs| Some(inputs.proximity?.similarity),
    "change_coverage", "The share that the test covers of the executable lines within 10 lines of a change.",
    |inputs| inputs.change_coverage,

    "runs", "The number of the test's earlier runs.",
    |inputs| Some(inputs.runs.map_or(0, |runs| runs.count).into()),
    "fail_rate", "The share of all the test's runs that failed.",
    |inputs| inputs.runs.map(|runs| f64::from(runs.totals.failures) / f64::from(runs.count)),
    "recent_fail_rate", "The share of the test's runs that failed, with a run's weight halving every 4 runs.",
    |inputs| Some(inputs.runs?.recent_fail_rate()),
    "last_fail_age", "Builds since the test's last failure, however long ago.",
    |inputs| Some((inputs.build - inputs.runs?.last_failure?).into()),
    "last_run_age", "Builds since the test's last run.",
    |inputs| Some((inputs.build - inputs.runs?.last_build).into()),
    "streak", "How many of the test's latest runs in a row had the same verdict.",
    |inputs| Some(inputs.runs?.streak.into()),
    "other_variants_last_failed", "Of the other variants that ran the test in its latest build, the share in which it failed.",
    |inputs| inputs.others_last_failed,
    "other_variants_fail_rate", "The test's failure rate in the other variants.",
    |inputs| inputs.others_fail_rate,
    "test_file_added", "1 if the change adds the test's source file.",
    |inputs| inputs.proximity?.is_own_file_added.map(f64::from),
    "test_file_changed", "1 if the change adds, edits or renames the test's source file.",
    |inputs| Some(inputs.proximity?.is_own_file_changed.into()),
    "path_distance", "The number of steps through the folder tree from the test to the nearest changed file.",
    |inputs| inputs.proximity?.distance.map(f64::from),
    "fail_rate_with_files", "The test's failure rate in earlier builds that changed one of the same files, for the file where that rate is highest.",
    |inputs| Some(inputs.with_files?.failed),
    "break_rate_with_files", "Like fail_rate_with_files, but counting only failures that followed a pass.",
    |inputs| Some(inputs.with_files?.broke),
    "changed_files", "The number of changed files.",
    |inputs| inputs.changed_files,
    "changed_lines", "The number of removed and added lines.",
    |inputs| inputs.changed_lines,
    "source_score", "The sum of the features below, weighted as for auto.",
    |inputs| Some(inputs.source?.score()),
];

impl Feature {
    const fn of_signal(signal: Signal) -> Self {
        Self {
            name: signal.name(),
            description: signal.description(),
            value: Value::Signal(signal),
        }
    }

    /// Whether the feature comes from the source evidence, which needs no earlier build.
    pub(crate) fn is_from_source(&self) -> bool {
        matches!(self.value, Value::Signal(_))
    }

    pub(super) fn value(&self, inputs: &Inputs<'_>) -> Option<f64> {
        match self.value {
            Value::Computed(compute) => compute(inputs),
            Value::Signal(signal) => Some(inputs.source?.get(signal)),
        }
    }

    /// Returns the index in a [`FeatureRow`] of the feature called `name`, if there is one.
    pub fn index_of(name: &str) -> Option<usize> {
        FEATURES.iter().position(|feature| feature.name == name)
    }
}
