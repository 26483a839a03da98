//! Walks a source folder, skipping the files and folders that cannot hold test results.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::common::files::without_compression_suffix;
use crate::store;

/// The extensions of files that are often found beside logs and reports, but are neither.
const IGNORED_EXTENSIONS: &[&str] = &[
    "bin",
    "class",
    "coverage",
    "coveragexml",
    "css",
    "csv",
    "dll",
    "dump",
    "dumpstream",
    "exe",
    "exec",
    "gif",
    "htm",
    "html",
    "jar",
    "jpeg",
    "jpg",
    "js",
    "json",
    "md",
    "mp4",
    "parquet",
    "pdb",
    "pdf",
    "png",
    "properties",
    "so",
    "svg",
    "toml",
    "tsv",
    "war",
    "webm",
    "yaml",
    "yml",
];

/// Name prefixes of the hidden folders that tools and operating systems leave anywhere.
const TOOL_FOLDERS: &[&str] = &[
    ".AppleDouble",
    ".Spotlight",
    ".Trash",
    ".cache",
    ".failfirst",
    ".git",
    ".gradle",
    ".hg",
    ".idea",
    ".ipynb_checkpoints",
    ".m2",
    ".mypy_cache",
    ".nox",
    ".pytest_cache",
    ".ruff_cache",
    ".svn",
    ".tmp",
    ".tox",
    ".venv",
    ".vs",
];
/// The depth of a variant's folder in the `BUILD/VARIANT` layout.
const VARIANT_DEPTH: usize = 2;

/// Walks everything below `root` in name order, following links. Hidden files, tools' folders and
/// failfirst's own stores and outputs are skipped.
pub fn visible_entries(
    root: &Path,
) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> + use<> {
    let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
    walk.into_iter().filter_entry(|entry| !is_hidden_or_ours(entry))
}

/// Returns whether a file that was found in a folder or zip could be a log or a report, judging by
/// its extension.
pub fn may_hold_results(name: &str) -> bool {
    let extension = without_compression_suffix(name)
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_lowercase());
    extension.is_none_or(|extension| !IGNORED_EXTENSIONS.contains(&extension.as_str()))
}

/// Returns whether to skip an entry because it is hidden, or is a store or an output folder of
/// failfirst, which may be inside the source folder.
fn is_hidden_or_ours(entry: &DirEntry) -> bool {
    let holds = |name: &str| entry.path().join(name).exists();
    let is_ours = || {
        store::is_store(entry.path())
            || entry.path().extension() == Some(store::EXTENSION.as_ref())
            || entry.path().with_added_extension(store::EXTENSION).is_dir()
            || holds(store::DEFAULT_FOLDER)
            || holds("datapackage.json") && holds("audit.json")
    };
    is_hidden(entry) || entry.file_name() == "__MACOSX" || entry.file_type().is_dir() && is_ours()
}

/// Returns whether an entry's leading dot hides it. A dot does not hide a variant's folder, nor a
/// folder that looks named by a person, such as `.NET 8`.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let looks_generated = name.chars().all(|c| c.is_ascii_lowercase() || "._-".contains(c));
    name.starts_with('.')
        && (!entry.file_type().is_dir()
            || TOOL_FOLDERS.iter().any(|folder| name.starts_with(folder))
            || looks_generated && entry.depth() != VARIANT_DEPTH)
}
