//! The names of the three files of a TCP-CI dataset.

/// The table of test results.
pub(super) const RESULTS_FILE: &str = "exe.csv";
/// The list of builds, with their commits and start times.
pub(super) const BUILDS_FILE: &str = "builds.csv";
/// The map from the path of each test's file to its id.
pub(super) const IDS_FILE: &str = "id_map.csv";
