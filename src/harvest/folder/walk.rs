//! Which of a folder's files are looked at.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::common::files::without_compression_suffix;
use crate::store;

/// Files of these kinds lie beside logs and reports, and are neither.
const OTHER_KINDS: &[&str] = &[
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

/// Hidden folders that tools and systems leave anywhere. One that starts like these is skipped too.
const TOOLS_FOLDERS: &[&str] = &[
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
/// The depth of `BUILD/VARIANT`.
const VARIANT_DEPTH: usize = 2;

/// Everything below a folder, in the order of names.
pub fn visible_entries(
    root: &Path,
) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> + use<> {
    let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
    walk.into_iter().filter_entry(|entry| !is_hidden_or_ours(entry))
}

/// Whether a file that was found, and not named by the user, is worth reading.
pub fn may_hold_results(name: &str) -> bool {
    let extension = without_compression_suffix(name)
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_lowercase());
    extension.is_none_or(|extension| !OTHER_KINDS.contains(&extension.as_str()))
}

/// A store or an output folder may lie inside the source.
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

/// A dot does not hide a variant's folder, nor one that a person named, such as `.NET 8`.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_like_a_tools = name.chars().all(|c| c.is_ascii_lowercase() || "._-".contains(c));
    name.starts_with('.')
        && (!entry.file_type().is_dir()
            || TOOLS_FOLDERS.iter().any(|folder| name.starts_with(folder))
            || is_like_a_tools && entry.depth() != VARIANT_DEPTH)
}
