//! Walks a source folder, skipping hidden files and the folders of tools.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::store;

/// Name prefixes of the hidden folders that tools and operating systems leave anywhere.
const TOOL_FOLDERS: &[&[&str]] = &[
    // Operating systems.
    &[".AppleDouble", ".Spotlight", ".Trash", ".cache", ".tmp"],
    // Version control, editors and build tools.
    &[".failfirst", ".git", ".gradle", ".hg", ".idea", ".m2", ".svn", ".vs"],
    // Python's tools.
    &[".ipynb_checkpoints", ".mypy_cache", ".nox", ".pytest_cache", ".ruff_cache", ".tox", ".venv"],
];

/// The depth of the `VARIANT` folder in the layout `BUILD/VARIANT/files`, which has a folder for
/// each job configuration of each build.
const VARIANT_DEPTH: usize = 2;

/// Walks everything below `root` in name order, following links. Hidden files, tools' folders and
/// failfirst's own stores and outputs are skipped.
pub fn visible_entries(
    root: &Path,
) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> + use<> {
    let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
    walk.into_iter().filter_entry(|entry| !is_hidden_or_ours(entry))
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

/// Returns whether a file or folder counts as hidden because its name begins with a dot. A dot does
/// not hide a job's folder in the `BUILD/VARIANT` layout, nor a folder that looks named by a
/// person, such as `.NET 8`, unless it is a known tool's folder such as `.git`.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let looks_generated = name.chars().all(|c| c.is_ascii_lowercase() || "._-".contains(c));
    name.starts_with('.')
        && (!entry.file_type().is_dir()
            || TOOL_FOLDERS.iter().copied().flatten().any(|folder| name.starts_with(folder))
            || looks_generated && entry.depth() != VARIANT_DEPTH)
}
