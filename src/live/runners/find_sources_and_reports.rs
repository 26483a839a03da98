//! Finds and reads a project's source files and test reports.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use regex::Regex;
use walkdir::{DirEntry, WalkDir};

/// Folders of third-party code, test data and build output, which are not searched.
const SKIPPED_FOLDERS: [&str; 5] = ["node_modules", "vendor", "testdata", "target", "obj"];

/// Returns the files below a folder whose names have one of these endings, sorted. Hidden entries
/// and [`SKIPPED_FOLDERS`] are not searched.
pub(super) fn find_files(folder: &Path, endings: &[&str]) -> Vec<PathBuf> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&&*name)
    };
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_searched);
    entries.flatten().filter(is_wanted).map(DirEntry::into_path).collect()
}

/// Returns the paths of a folder's own entries, or none if it cannot be read.
pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Returns the JUnit reports (`TEST-*.xml`) below these folders that were written at or after
/// `since`.
pub(super) fn reports_since(folders: &[PathBuf], since: SystemTime) -> Vec<PathBuf> {
    let is_report = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"TEST-"))
            && file.metadata().and_then(|file| file.modified()).is_ok_and(|time| time >= since)
    };
    folders.iter().flat_map(|folder| find_files(folder, &[".xml"])).filter(is_report).collect()
}

/// Returns a file's text, or an empty string if it cannot be read.
pub(super) fn read_text(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

/// Returns the text of the first capture group for each match of a pattern.
pub(super) fn first_groups(pattern: &Regex, text: &str) -> Vec<String> {
    pattern.captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// Compiles a regular expression that is a literal in this program, and so cannot be invalid.
pub(super) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}
