//! Writes files and folders atomically: under a temporary name beside the target, then renamed into
//! place.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};
use walkdir::WalkDir;

use super::{AtPath, FileError, parent, relative_name};

const TEMPORARY_PREFIX: &str = ".failfirst-partial-";

/// A temporary file that replaces its target atomically when it is published. If it is dropped
/// first, it is deleted.
pub struct AtomicFile(BufWriter<NamedTempFile>);

impl AtomicFile {
    /// Creates a temporary file in `folder`, and the folder too if need be.
    pub fn in_folder(folder: &Path) -> Result<Self, FileError> {
        fs::create_dir_all(folder).at("create", folder)?;
        // Unlike tempfile's default, a file created this way has the user's usual permissions.
        let create = |path: &Path| File::create_new(path).inspect(mark_in_use);
        let file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, create);
        Ok(Self(BufWriter::new(file.at("write in", folder)?)))
    }

    /// Creates a temporary file in the same folder as `path`, so that it can later be renamed to
    /// `path`.
    pub fn beside(path: &Path) -> Result<Self, FileError> {
        check_regular_file(path)?;
        Self::in_folder(parent(&follow_link(path)))
    }

    /// Syncs the file to disk and renames it to `path`.
    pub fn publish(self, path: &Path) -> Result<(), FileError> {
        self.persist_as(path, true)
    }

    /// Renames the file to `path` without syncing it. This suits a file that has a checksum and can
    /// be rebuilt if a power cut damages it.
    pub fn publish_unsynced(self, path: &Path) -> Result<(), FileError> {
        self.persist_as(path, false)
    }

    fn persist_as(self, path: &Path, is_synced: bool) -> Result<(), FileError> {
        let path = &follow_link(path);
        fs::create_dir_all(parent(path)).at("create", parent(path))?;
        let file = self.0.into_inner().at("write", path)?;
        if is_synced {
            file.as_file().sync_all().at("write", path)?;
        }
        file.persist(path).at("write", path)?;
        if is_synced && cfg!(unix) {
            File::open(parent(path)).and_then(|folder| folder.sync_all()).at("write", path)?;
        }
        Ok(())
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Writes a file atomically: `path` is replaced only once `write` has succeeded.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut AtomicFile) -> io::Result<()>,
) -> Result<(), FileError> {
    let mut file = AtomicFile::beside(path)?;
    write(&mut file).at("write", path)?;
    file.publish(path)
}

/// A hidden temporary folder in which several outputs are prepared before any is moved into place.
pub struct StagingFolder {
    folder: TempDir,
    _lock: Option<File>,
}

impl StagingFolder {
    /// Creates a hidden temporary folder beside `neighbour`, in which to prepare the outputs that
    /// will then be moved beside `neighbour` too.
    pub fn beside(neighbour: &Path) -> Result<Self, FileError> {
        let folder = parent(neighbour);
        fs::create_dir_all(folder).at("create", folder)?;
        let staging = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempdir_in(folder);
        let folder = staging.at("write in", folder)?;
        Ok(Self { _lock: File::open(folder.path()).ok().inspect(mark_in_use), folder })
    }

    /// Returns the path of the staging folder.
    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    /// Moves the staged file or folder `name` to `target`, replacing whatever is there.
    pub fn publish(&self, name: &str, target: &Path) -> Result<(), FileError> {
        let replaced = target.is_dir().then(|| self.root().join(format!("{name}.replaced")));
        replaced.iter().try_for_each(|aside| fs::rename(target, aside)).at("replace", target)?;
        let put_back =
            |_: &io::Error| replaced.iter().for_each(|aside| drop(fs::rename(aside, target)));
        fs::rename(self.root().join(name), target).inspect_err(put_back).at("write", target)
    }

    /// Moves the files or folders `names` from this staging folder into `folder`. Their old
    /// versions are removed first, so none is left among new ones. The last name is moved last, so
    /// its presence shows that the rest are complete.
    pub fn publish_all(&self, names: &[impl AsRef<str>], folder: &Path) -> Result<(), FileError> {
        let mut old =
            names.iter().rev().map(|name| folder.join(name.as_ref())).filter(|path| path.is_file());
        old.try_for_each(|path| fs::remove_file(&path).at("replace", &path))?;
        names.iter().try_for_each(|name| self.publish(name.as_ref(), &folder.join(name.as_ref())))
    }
}

/// Locks a temporary file or folder to show that it is in use. The lock ends when its process dies.
fn mark_in_use(file: &File) {
    let _ = file.try_lock();
}

/// Removes every temporary file and staging folder in `folder`, which no other process may be
/// writing in. Errors are ignored, since a leftover does no harm.
pub fn remove_temporary_files_in(folder: &Path) {
    remove_temporary_files(folder, |_| true);
}

/// Removes the temporary files and staging folders beside `output` that no running process is
/// using.
pub fn remove_temporary_files_beside(output: &Path) {
    remove_temporary_files(parent(output), |path| {
        // An empty one may have just been created, and be about to be locked.
        let has_content = fs::read_dir(path).map_or_else(
            |_| fs::metadata(path).is_ok_and(|file| file.len() > 0),
            |mut entries| entries.next().is_some(),
        );
        has_content && File::open(path).is_ok_and(|file| file.try_lock().is_ok())
    });
}

fn remove_temporary_files(folder: &Path, is_abandoned: impl Fn(&Path) -> bool) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let temporary =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX));
    for path in temporary.map(|entry| entry.path()).filter(|path| is_abandoned(path)) {
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
}

/// Fails if `path` exists and is not a regular file. Renaming onto it would replace a folder, or a
/// device such as `/dev/null`.
pub fn check_regular_file(path: &Path) -> Result<(), FileError> {
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other("it is not a plain file; name one")).at("write", path);
    }
    Ok(())
}

/// Fails if `folder` holds any file that an earlier run of the command did not write. `is_ours`
/// takes a file's path below the folder, and returns whether the command wrote it.
pub fn check_replaceable(folder: &Path, is_ours: impl Fn(&str) -> bool) -> Result<(), FileError> {
    if !folder.exists() {
        return Ok(());
    }
    for entry in WalkDir::new(folder) {
        let entry = entry.at("read", folder)?;
        if !entry.file_type().is_dir() && !is_ours(&relative_name(entry.path(), folder)) {
            let path = entry.path().display();
            let cause = format!("failfirst did not write {path}; move it, or choose another --out");
            return Err(io::Error::other(cause)).at("replace", folder);
        }
    }
    Ok(())
}

/// Returns the target of `path` if it is a symlink, or else `path`. Renaming onto a link would
/// replace the link, and leave its target unchanged.
fn follow_link(path: &Path) -> PathBuf {
    path.is_symlink().then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.to_owned())
}
