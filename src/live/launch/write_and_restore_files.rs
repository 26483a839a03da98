//! Writes the files that a test runner is given, and restores the project's own files afterwards.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path, PathBuf};

use crate::common::files::{self, AtPath, AtomicFile, FileError, create_ignored_folder};
use crate::live::runners::RunSetup;

/// The contents of some files before a run, by path. A file that did not exist has `None`.
pub(super) struct Backup(BTreeMap<PathBuf, Option<Vec<u8>>>);

/// The folder that holds a runner's plugin and filter files.
pub(super) struct OutFolder {
    /// The folder's path as the user would type it, for messages.
    pub(super) shown: PathBuf,
    pub(super) absolute: PathBuf,
    /// Keeps other jobs out of the folder until this value is dropped.
    _lock: Option<File>,
}

impl OutFolder {
    /// Creates and locks `out`. If another job has locked it, takes the first free numbered
    /// subfolder.
    pub(super) fn claim(out: &Path) -> Result<Self, FileError> {
        let mut folder = Self::create(out, "")?;
        for number in 2_u32.. {
            folder._lock = files::lock(&folder.absolute.join(".lock"), || false)?;
            if folder._lock.is_some() {
                break;
            }
            folder = Self::create(out, &number.to_string())?;
        }
        Ok(folder)
    }

    /// Creates the subfolder `name` of `out`, without locking it. An empty `name` means `out`
    /// itself.
    pub(super) fn create(out: &Path, name: &str) -> Result<Self, FileError> {
        create_ignored_folder(out)?;
        let shown: PathBuf = out.join(name).components().collect();
        fs::create_dir_all(&shown).at("create", &shown)?;
        Ok(Self { absolute: path::absolute(&shown).at("find", &shown)?, shown, _lock: None })
    }
}

impl Backup {
    /// Reads these files into a backup.
    pub(super) fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (path.clone(), fs::read(path).ok())).collect())
    }

    /// Backs up every file that this setup writes, or makes the runner write. Files directly in
    /// `out` are ours, so restoring removes them even if they existed before.
    pub(super) fn before_run(setup: &RunSetup, out: &Path) -> Self {
        let written = setup.files.iter().map(|(path, _)| path.clone());
        let mut backup = Self::of(written.chain(order_files(setup)));
        for (_, content) in backup.0.iter_mut().filter(|(path, _)| path.parent() == Some(out)) {
            *content = None;
        }
        backup
    }

    /// Returns the files that the runner reads its test order from, such as Surefire's statistics,
    /// and that it wrote during the run. Any that is new is added to the backup, so that
    /// [`Backup::restore`] removes it.
    pub(super) fn used_order_files(&mut self, setup: &RunSetup) -> Vec<PathBuf> {
        let mut used = order_files(setup);
        used.retain(|path| {
            let ours = setup.text_of(path).map(str::as_bytes);
            let original = self.0.entry(path.clone()).or_default().as_deref();
            fs::read(path).ok().as_deref() != ours.or(original)
        });
        used
    }

    /// Puts every file back as it was. Tries them all, and returns the first error.
    pub(super) fn restore(&self) -> Result<(), FileError> {
        let each = self.0.iter().map(|(path, content)| match content {
            Some(content) => write(path, content),
            None => remove(path),
        });
        each.fold(Ok(()), Result::and)
    }
}

/// Writes all the files that the test runner needs for a run, such as plugins and filters, and
/// those that are left for the user.
pub(super) fn write_all(setup: &RunSetup) -> Result<(), FileError> {
    let mut all = setup.files.iter().chain(&setup.lasting_files);
    all.try_for_each(|(path, text)| write(path, text.as_bytes()))
}

/// Replaces a file atomically. It does not sync to disk, since the file serves only one run.
pub(super) fn write(path: &Path, content: &[u8]) -> Result<(), FileError> {
    let mut temporary = AtomicFile::beside(path)?;
    temporary.write_all(content).at("write", path)?;
    temporary.publish_unsynced(path)
}

/// Removes a file if it exists.
pub(super) fn remove(path: &Path) -> Result<(), FileError> {
    if path.exists() { fs::remove_file(path).at("remove", path) } else { Ok(()) }
}

/// Returns the existing files that the runner may read its test order from: those that match the
/// folders and name prefixes in `setup.order_file_prefixes`.
fn order_files(setup: &RunSetup) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (folder, prefix) in &setup.order_file_prefixes {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        found.extend(named.map(|entry| entry.path()).filter(|path| path.is_file()));
    }
    found
}
