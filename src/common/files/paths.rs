//! Converts paths between their relative, absolute and canonical forms.

use std::path::{Component, Path, PathBuf};

use super::{AtPath, FileError};

/// Returns `path` relative to `root` with forward slashes, so that it is the same on every system.
pub fn relative_name(path: &Path, root: &Path) -> String {
    let parts = path.strip_prefix(root).unwrap_or(path).iter();
    parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// Returns the last part of a path whose parts are separated by `/`.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns the folder that holds `path`, which is `.` for a bare name.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a path absolute, so that a process with another working folder can use it. Links are not
/// followed, since their targets may differ between machines.
pub fn absolute(path: &Path) -> Result<PathBuf, FileError> {
    std::path::absolute(path).at("find", path)
}

/// Returns the absolute path with no link, `.` or `..` in it. Unlike with `canonicalize`, its last
/// components need not exist.
pub fn resolve_path(path: &Path) -> Result<PathBuf, FileError> {
    let mut resolved = PathBuf::new();
    for part in absolute(path)?.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    Ok(resolved)
}
