//! What a build changed in the code: paths and line ranges, and never the text.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// With no files, the build is known to have changed nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// The commit that it is measured from, if the source says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// Sorted by path.
    pub files: Vec<ChangedFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    /// From the repository's root, with `/` between folders.
    pub path: String,
    /// Left out if the source lists only paths.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<FileStatus>,
    /// Its path in the base, if it was renamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    /// Left out if the source gave no line ranges. Empty for a binary file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunks: Option<Vec<Hunk>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// The first line and the count of the base's lines, and then of those that took their place, as
/// `git diff -U0` prints them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "[u32; 4]", into = "[u32; 4]")]
pub struct Hunk {
    pub old_start: u32,
    pub old_lines: u32,
    pub new_start: u32,
    pub new_lines: u32,
}

impl Change {
    /// Of a path that comes twice, the first counts.
    pub fn new(base: Option<String>, mut files: Vec<ChangedFile>) -> Self {
        files.sort_by(|one, other| one.path.cmp(&other.path));
        files.dedup_by(|later, kept| later.path == kept.path);
        Self { base, files }
    }

    /// From a source that tells nothing else.
    pub fn of_paths(paths: impl IntoIterator<Item = String>) -> Self {
        let file = |path| ChangedFile { path, status: None, old_path: None, hunks: None };
        Self::new(None, paths.into_iter().map(file).collect())
    }

    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        Some(&self.files[self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?])
    }

    /// Those removed and those added. None unless every file's are known.
    pub fn lines(&self) -> Option<u64> {
        let lines = |hunk: &Hunk| u64::from(hunk.old_lines) + u64::from(hunk.new_lines);
        let of_file =
            |file: &ChangedFile| Some(file.hunks.as_ref()?.iter().map(lines).sum::<u64>());
        self.files.iter().map(of_file).sum()
    }
}

impl ChangedFile {
    pub fn path_before(&self) -> &str {
        self.old_path.as_ref().unwrap_or(&self.path)
    }
}

impl Hunk {
    /// An empty range is the gap before its line.
    pub fn old_range(self) -> Range<u32> {
        range(self.old_start, self.old_lines)
    }

    pub fn new_range(self) -> Range<u32> {
        range(self.new_start, self.new_lines)
    }

    #[must_use]
    pub fn with_old(self, lines: Range<u32>) -> Self {
        let old_start = lines.start.saturating_sub(lines.is_empty().into());
        Self { old_start, old_lines: lines.len() as u32, ..self }
    }
}

/// git starts an empty range at the line before it.
fn range(start: u32, count: u32) -> Range<u32> {
    let start = start.saturating_add((count == 0).into());
    start..start.saturating_add(count)
}

impl From<[u32; 4]> for Hunk {
    fn from([old_start, old_lines, new_start, new_lines]: [u32; 4]) -> Self {
        Self { old_start, old_lines, new_start, new_lines }
    }
}

impl From<Hunk> for [u32; 4] {
    fn from(hunk: Hunk) -> Self {
        [hunk.old_start, hunk.old_lines, hunk.new_start, hunk.new_lines]
    }
}
