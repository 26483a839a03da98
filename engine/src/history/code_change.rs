//! What a build changed in the code: file paths and line ranges, but never the text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The files and lines that a build changed. With no files, the build is known to have changed
/// nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Change {
    /// The commit that the change is measured from, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The changed files, sorted by path.
    pub files: Vec<ChangedFile>,
}

/// One file that a build added, modified, deleted or renamed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ChangedFile {
    /// The file's path from the repository's root, with `/` between folders.
    pub path: String,
    /// How the file changed. Absent if only its path is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<FileStatus>,
    /// The file's path in the base commit, if it was renamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    /// The changed line ranges. Absent if they are unknown, and empty for a binary file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunks: Option<Vec<Hunk>>,
}

/// How a file differs from the base commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    /// The file is new.
    Added,
    /// The file was edited.
    Modified,
    /// The file was removed.
    Deleted,
    /// The file was moved, and may also have been edited.
    Renamed,
}

/// A range of the base commit's lines and the range that replaced it, as `git diff -U0` prints
/// them: old start, old count, new start, new count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(from = "[u32; 4]", into = "[u32; 4]")]
pub struct Hunk {
    /// The first replaced line, counted from 1. For an insertion, the line before it.
    pub old_start: u32,
    /// The number of lines that were removed or replaced.
    pub old_lines: u32,
    /// The first added line, counted from 1. For a deletion, the line before it.
    pub new_start: u32,
    /// The number of lines that were added.
    pub new_lines: u32,
}

impl Change {
    /// Creates a change from files in any order. If a path is repeated, its first entry is kept.
    pub fn new(base: Option<String>, mut files: Vec<ChangedFile>) -> Self {
        files.sort_by(|one, other| one.path.cmp(&other.path));
        files.dedup_by(|later, kept| later.path == kept.path);
        Self { base, files }
    }

    /// Creates a change of which only the files' paths are known.
    ///
    /// ```
    /// use failfirst_engine::history::Change;
    ///
    /// let change = Change::from_paths(["src/tax.rs", "src/cart.rs"].map(String::from));
    /// assert_eq!(change.files[0].path, "src/cart.rs");
    /// assert!(change.file("src/tax.rs").is_some());
    /// ```
    pub fn from_paths(paths: impl IntoIterator<Item = String>) -> Self {
        let file = |path| ChangedFile { path, status: None, old_path: None, hunks: None };
        Self::new(None, paths.into_iter().map(file).collect())
    }

    /// Looks up a changed file by its path after the change.
    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        Some(&self.files[self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?])
    }

    /// Counts the lines that were removed or added. Returns `None` if any file's lines are unknown.
    pub(crate) fn lines(&self) -> Option<u64> {
        let lines = |hunk: &Hunk| u64::from(hunk.old_lines) + u64::from(hunk.new_lines);
        let of_file =
            |file: &ChangedFile| Some(file.hunks.as_ref()?.iter().map(lines).sum::<u64>());
        self.files.iter().map(of_file).sum()
    }
}

impl ChangedFile {
    /// Returns the file's path in the base commit, which differs from `path` only after a rename.
    pub fn base_path(&self) -> &str {
        self.old_path.as_ref().unwrap_or(&self.path)
    }
}

impl Hunk {
    /// Returns the line numbers in the base commit that the hunk replaces or removes. For an
    /// insertion the range is empty, and starts at the line after the insertion point.
    pub fn old_range(self) -> Range<u32> {
        range(self.old_start, self.old_lines)
    }

    /// Returns the line numbers in the new file that the hunk adds. For a deletion the range is
    /// empty, and starts at the line after the deleted ones.
    pub fn new_range(self) -> Range<u32> {
        range(self.new_start, self.new_lines)
    }

    /// Returns a copy of the hunk whose [old range](Self::old_range) is `lines`.
    #[must_use]
    pub fn with_old_range(self, lines: Range<u32>) -> Self {
        let old_start = lines.start.saturating_sub(lines.is_empty().into());
        Self { old_start, old_lines: lines.len() as u32, ..self }
    }
}

/// Converts git's start and count to a range. git starts an empty range at the line before it.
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
