//! GitHub's reply to a comparison of two commits.

use failfirst_engine::history::{Change, ChangedFile, FileStatus};
use serde::Deserialize;

use crate::harvest::service::compare::Answer;
use crate::harvest::service::patch::hunks;
use crate::store::Finding;

/// It lists no more, and does not say whether there are any.
const MOST_FILES: usize = 300;

#[derive(Deserialize)]
pub struct Comparison {
    merge_base_commit: Option<Commit>,
    files: Vec<File>,
}

#[derive(Deserialize)]
struct Commit {
    sha: Option<String>,
}

#[derive(Deserialize)]
struct File {
    filename: String,
    previous_filename: Option<String>,
    status: Option<String>,
    changes: Option<u64>,
    /// Left out if the file is binary, only renamed, or large.
    patch: Option<String>,
}

impl Comparison {
    pub fn into_answer(self) -> Answer {
        if self.files.len() >= MOST_FILES {
            return Err(Finding::TooLarge);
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
