//! Searches a project's folders, for its sources and its reports.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use regex::Regex;
use walkdir::{DirEntry, WalkDir};

/// Folders of other people's code, and of what was built.
const FOREIGN: [&str; 5] = ["node_modules", "vendor", "testdata", "target", "obj"];

/// The files below a folder whose names have one of these endings.
pub(super) fn files(folder: &Path, endings: &[&str]) -> Vec<PathBuf> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !FOREIGN.contains(&&*name)
    };
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_searched);
    entries.flatten().filter(is_wanted).map(DirEntry::into_path).collect()
}

/// The JUnit reports in these folders that were written at a time or after it.
pub(super) fn reports_since(
    folders: impl Iterator<Item = PathBuf>,
    since: SystemTime,
) -> Vec<PathBuf> {
    let is_report = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"TEST-"))
            && file.metadata().and_then(|it| it.modified()).is_ok_and(|time| time >= since)
    };
    folders.flat_map(|folder| files(&folder, &[".xml"])).filter(is_report).collect()
}

/// A file's text, which is empty if it cannot be read.
pub(super) fn text(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

/// What the first group of a pattern matches, each time.
pub(super) fn captured(pattern: &Regex, text: &str) -> Vec<String> {
    pattern.captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// Compiles a pattern that is part of the program.
pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
