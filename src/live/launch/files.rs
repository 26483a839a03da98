//! The files that a runner is given, and how the project's own are put back afterwards.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path, PathBuf};

use crate::common::files::{self, AtPath, Draft, FileError, create_ignored_folder};
use crate::live::runners::Instructions;

/// Files as they were before a run. None for one that did not exist.
pub(super) struct Originals(BTreeMap<PathBuf, Option<Vec<u8>>>);

/// A folder for a runner's files, which no other job uses while this is held.
pub(super) struct Folder {
    /// As the user would type it.
    pub(super) shown: PathBuf,
    pub(super) absolute: PathBuf,
    _lock: Option<File>,
}

impl Folder {
    /// `out` itself or, while other jobs work there, a numbered folder in it.
    pub(super) fn claim(out: &Path) -> Result<Self, FileError> {
        let mut folder = Self::at(out, "")?;
        for number in 2_u32.. {
            folder._lock = files::lock(&folder.absolute.join(".lock"), || false)?;
            if folder._lock.is_some() {
                break;
            }
            folder = Self::at(out, &number.to_string())?;
        }
        Ok(folder)
    }

    /// The folder `name` in `out`, or `out` itself if that is empty.
    pub(super) fn at(out: &Path, name: &str) -> Result<Self, FileError> {
        create_ignored_folder(out)?;
        let shown: PathBuf = out.join(name).components().collect();
        fs::create_dir_all(&shown).at("create", &shown)?;
        Ok(Self { absolute: path::absolute(&shown).at("find", &shown)?, shown, _lock: None })
    }
}

impl Originals {
    pub(super) fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (path.clone(), fs::read(path).ok())).collect())
    }

    /// Of all that these instructions write, or have the runner write. What they write in `out` is ours,
    /// and is to be removed whatever was there.
    pub(super) fn before(given: &Instructions, out: &Path) -> Self {
        let written = given.files.iter().map(|(path, _)| path.clone());
        let mut originals = Self::of(written.chain(order_files(given)));
        for (_, content) in originals.0.iter_mut().filter(|(path, _)| path.parent() == Some(out)) {
            *content = None;
        }
        originals
    }

    /// Returns the order files that the runner wrote, and has [`Originals::restore`] remove the new ones.
    pub(super) fn used_order_files(&mut self, given: &Instructions) -> Vec<PathBuf> {
        let mut used = order_files(given);
        used.retain(|path| {
            let ours = given.files.iter().find(|(own, _)| own == path).map(|it| it.1.as_bytes());
            let original = self.0.entry(path.clone()).or_default().as_deref();
            fs::read(path).ok().as_deref() != ours.or(original)
        });
        used
    }

    /// Returns the first failure, having tried every file.
    pub(super) fn restore(&self) -> Result<(), FileError> {
        let each = self.0.iter().map(|(path, content)| match content {
            Some(content) => write(path, content),
            None => remove(path),
        });
        each.fold(Ok(()), Result::and)
    }
}

pub(super) fn write_all(given: &Instructions) -> Result<(), FileError> {
    let mut all = given.files.iter().chain(&given.lasting_files);
    all.try_for_each(|(path, text)| write(path, text.as_bytes()))
}

/// These files serve one run, so they are not worth waiting for the disk.
pub(super) fn write(path: &Path, content: &[u8]) -> Result<(), FileError> {
    let mut draft = Draft::beside(path)?;
    draft.write_all(content).at("write", path)?;
    draft.publish_unsynced(path)
}

pub(super) fn remove(path: &Path) -> Result<(), FileError> {
    if path.exists() { fs::remove_file(path).at("remove", path) } else { Ok(()) }
}

fn order_files(given: &Instructions) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (folder, prefix) in &given.order_file_prefixes {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        found.extend(named.map(|entry| entry.path()).filter(|path| path.is_file()));
    }
    found
}
