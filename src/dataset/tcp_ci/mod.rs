//! TCP-CI's layout: results in milliseconds, a list of builds, and a map of test ids to paths.

mod read;
mod write;

#[cfg(test)]
pub use write::{BUILD_FIELDS, FIELDS};

use super::format::{self, Format, Layout};

pub(super) static FORMAT: Format =
    Format { name: "tcp-ci", extensions: &[], write: write::write, layout: &LAYOUT };

static LAYOUT: Layout = Layout {
    columns: read::COLUMNS,
    fits: read::fits,
    main_files: |folder| format::first_of(folder, &[RESULTS_FILE]),
    read: read::tables,
};

const RESULTS_FILE: &str = "exe.csv";
const BUILDS_FILE: &str = "builds.csv";
const IDS_FILE: &str = "id_map.csv";
