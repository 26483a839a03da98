//! Every feature: its name, its meaning, and where its value comes from.

use super::tracker::Known;

pub struct Feature {
    pub name: &'static str,
    pub about: &'static str,
    pub(super) value: fn(&Known<'_>) -> Option<f64>,
}

/// The first so many are those of the SAP HANA study.
pub const STUDY_FEATURES: usize = 25;

/// Each feature before the semicolon comes once for each window.
macro_rules! features {
    ($($stem:literal, $what:literal, $field:ident),*; $($name:literal, $about:literal, $value:expr,)*) => {
        [
            $(
                features!(@ $stem, $what, $field, 0, 10),
                features!(@ $stem, $what, $field, 1, 30),
                features!(@ $stem, $what, $field, 2, 90),
            )*
            $(Feature { name: $name, about: $about, value: $value },)*
        ]
    };
    (@ $stem:literal, $what:literal, $field:ident, $window:literal, $days:literal) => {
        Feature {
            name: concat!($stem, "_", $days, "d"),
            about: concat!($what, " in the last ", $days, " days."),
            value: |known| known.windows[$window].$field,
        }
    };
}

pub const FEATURES: [Feature; 40] = features![
    "age", "Builds since its first run", age,
    "last_fail_age", "Builds since its last failure", last_fail_age,
    "last_transition_age", "Builds since its last change of verdict", last_transition_age,
    "avg_execution_time", "Its mean seconds", mean_seconds,
    "max_execution_time", "Its greatest seconds", max_seconds,
    "fail_rate", "The share of its runs that failed", fail_rate,
    "transition_rate", "The share of its runs that changed its verdict", transition_rate;

    "last_verdict", "-1 if its last run failed, and 1 if it passed.",
    |known| Some(if known.runs?.failed_last() { -1.0 } else { 1.0 }),
    "last_execution_time", "The seconds of its last run that was timed.",
    |known| known.runs?.last_seconds,
    "lexical_similarity", "The TF-IDF cosine between its name and the changed paths.",
    |known| Some(known.nearness?.similarity),
    "change_coverage", "The share that it covers of the lines that can run within 10 of a changed one.",
    |known| known.change_coverage,

    "runs", "Its earlier runs.",
    |known| Some(known.runs.map_or(0, |runs| runs.count).into()),
    "fail_rate", "The share of all its runs that failed.",
    |known| known.runs.map(|runs| f64::from(runs.totals.failures) / f64::from(runs.count)),
    "recent_fail_rate", "The same, with a run's weight halving every 4 runs.",
    |known| Some(known.runs?.recent_fail_rate()),
    "last_fail_age", "Builds since its last failure, however long ago.",
    |known| Some((known.build - known.runs?.last_failure?).into()),
    "last_run_age", "Builds since its last run.",
    |known| Some((known.build - known.runs?.last_build).into()),
    "streak", "Its latest runs that had the same verdict.",
    |known| Some(known.runs?.streak.into()),
    "other_variants_last_failed", "Of the other variants that ran it in its latest build, the share in which it failed.",
    |known| known.others.last_failed,
    "other_variants_fail_rate", "The share of its runs in other variants that failed.",
    |known| known.others.fail_rate,
    "test_file_added", "1 if the change adds its own file.",
    |known| known.nearness?.is_own_file_added.map(f64::from),
    "test_file_changed", "1 if the change adds, edits or renames its own file.",
    |known| Some(known.nearness?.is_own_file_changed.into()),
    "path_distance", "Steps up from it and down to the nearest changed file.",
    |known| known.nearness?.distance.map(f64::from),
    "fail_rate_with_files", "The greatest share, over the changed files, of a file's earlier changes at which it failed.",
    |known| Some(known.with_files?.failed),
    "break_rate_with_files", "The same, counting only failures that followed a pass.",
    |known| Some(known.with_files?.broke),
    "changed_files", "The files in the change.",
    |known| known.changed_files,
    "changed_lines", "The lines that the change removes and adds.",
    |known| known.changed_lines,
];

impl Feature {
    /// Its place in a row.
    pub fn place(name: &str) -> Option<usize> {
        FEATURES.iter().position(|feature| feature.name == name)
    }
}
