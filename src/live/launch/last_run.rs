//! What a job's previous run measured, which decides how much the next one can preview.

use serde::{Deserialize, Serialize};

/// The timings of a job's previous run, kept in the store's cache. If they are missing, a failing
/// unit is always previewed, and no other unit is.
#[derive(Default, Serialize, Deserialize)]
pub struct LastRun {
    /// How long the run that counted took.
    pub(super) seconds: f64,
    /// How long the runner takes to start and stop, apart from its tests.
    pub(super) startup_seconds: Option<f64>,
    /// The name of a unit that failed with no other unit before it, and its number of failed cases.
    pub(super) failed_alone: Option<(String, u64)>,
}
