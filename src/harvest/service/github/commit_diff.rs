//! Converts GitHub's comparison of two commits into a list of changed files.

use failfirst_engine::history::{Change, ChangedFile, FileStatus};
use serde::Deserialize;

use crate::harvest::service::ci_provider_trait::ComparisonResult;
use crate::harvest::service::diff_hunks::hunks;
use crate::harvest::service::http_api_settings::Commit;
use crate::store::ChangeStatus;

/// The most files that GitHub lists in a comparison. It does not say whether there are more.
const MAX_FILES: usize = 300;

/// GitHub's response to a comparison of two commits.
#[derive(Deserialize)]
pub struct Comparison {
    merge_base_commit: Option<Commit>,
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    filename: String,
    previous_filename: Option<String>,
    status: Option<String>,
    changes: Option<u64>,
    /// The file's diff. GitHub leaves it out if the file is binary, only renamed, or large.
    patch: Option<String>,
}

impl Comparison {
    /// Returns the changed files, unless the list may have been truncated.
    pub fn into_change(self) -> ComparisonResult {
        if self.files.len() >= MAX_FILES {
            return Err(ChangeStatus::TooLarge);
        }
        let file = |File { filename, previous_filename, status, changes, patch }| {
            let status = match status.as_deref() {
                Some("added" | "copied") => FileStatus::Added,
                Some("removed") => FileStatus::Deleted,
                Some("renamed") => FileStatus::Renamed,
                _ => FileStatus::Modified,
            };
            ChangedFile {
                path: filename,
                status: Some(status),
                old_path: previous_filename.filter(|_| status == FileStatus::Renamed),
                hunks: patch.as_deref().map_or_else(|| (changes == Some(0)).then(Vec::new), hunks),
            }
        };
        let base = self.merge_base_commit.and_then(|commit| commit.sha);
        Ok(Change::new(base, self.files.into_iter().map(file).collect()))
    }
}
