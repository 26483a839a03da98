//! The dataset format of TCP-CI, a published study of test prioritization.
//!
//! A dataset is a folder of three CSV files: results in milliseconds, a list of builds, and a map
//! from test ids to paths. It has one job for each build, so an export merges each build's jobs.

mod read;
mod write;

#[cfg(test)]
pub use write::{BUILD_FIELDS, FIELDS};

use super::format::{self, Format, Importer};

pub(super) static FORMAT: Format =
    Format { name: "tcp-ci", extensions: &[], write: write::write, importer: &IMPORTER };

static IMPORTER: Importer = Importer {
    columns: read::COLUMNS,
    recognizes: read::recognizes,
    main_files: |folder| format::first_of(folder, &[read::RESULTS_FILE]),
    read: read::read,
};
