//! Converts GitLab's comparison of two commits into a list of changed files.

use failfirst_engine::history::{Change, ChangedFile, FileStatus};
use serde::Deserialize;

use crate::harvest::service::ci_provider_trait::ComparisonResult;
use crate::harvest::service::diff_hunks::hunks;
use crate::store::ChangeStatus;

/// The most files that GitLab lists under its default limits. It truncates a longer list silently.
const MAX_FILES: usize = 1000;

/// GitLab's response to a comparison of two commits. It does not name their merge base.
#[derive(Deserialize)]
pub struct Comparison {
    diffs: Vec<File>,
    compare_timeout: Option<bool>,
}

#[derive(Deserialize)]
struct File {
    old_path: Option<String>,
    new_path: String,
    new_file: Option<bool>,
    renamed_file: Option<bool>,
    deleted_file: Option<bool>,
    /// The file's diff, which is empty if it is too large.
    diff: Option<String>,
}

impl Comparison {
    /// Returns the changed files, unless the list may have been truncated.
    pub fn into_change(self) -> ComparisonResult {
        if self.compare_timeout == Some(true) || self.diffs.len() >= MAX_FILES {
            return Err(ChangeStatus::TooLarge);
        }
        let file = |file: File| {
            let status = match (file.new_file, file.deleted_file, file.renamed_file) {
                (Some(true), ..) => FileStatus::Added,
                (_, Some(true), _) => FileStatus::Deleted,
                (.., Some(true)) => FileStatus::Renamed,
                _ => FileStatus::Modified,
            };
            ChangedFile {
                path: file.new_path,
                status: Some(status),
                old_path: file.old_path.filter(|_| status == FileStatus::Renamed),
                hunks: file.diff.as_deref().and_then(hunks),
            }
        };
        Ok(Change::new(None, self.diffs.into_iter().map(file).collect()))
    }
}
