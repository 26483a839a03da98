//! GitLab's reply to a comparison of two commits. It does not name their merge base.

use failfirst_engine::history::{Change, ChangedFile, FileStatus};
use serde::Deserialize;

use crate::harvest::service::compare::Answer;
use crate::harvest::service::patch::hunks;
use crate::store::Finding;

/// With a server's default limits, a longer list is cut with no sign.
const MOST_FILES: usize = 1000;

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
    /// Empty if it is too large.
    diff: Option<String>,
}

impl Comparison {
    pub fn into_answer(self) -> Answer {
        if self.compare_timeout == Some(true) || self.diffs.len() >= MOST_FILES {
            return Err(Finding::TooLarge);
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
