//! Replaces a command's earlier outputs, and never a file that someone else wrote or edited.
//!
//! A file is ours if its checksum is on record. The record is a manifest among the outputs, such as
//! `datapackage.json`, or a ledger. The ledger is written before any output is touched, with both
//! the old checksums and the new, so it covers whatever a kill leaves.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::{AtPath, FileError, Staging, checksum, lock_patiently, relative_name, write_whole};

const LEDGER: &str = ".failfirst-written";
/// What macOS and Windows leave in a folder that was looked at.
const FILE_MANAGERS_NOTES: [&str; 2] = [".DS_Store", "Thumbs.db"];

/// Files as pairs of a path below the output folder and a checksum.
pub type Checksums = BTreeSet<(String, String)>;

/// The files and folders that a command writes in one folder.
pub struct Outputs {
    folder: PathBuf,
    names: Vec<String>,
    ledger: PathBuf,
    read_manifest: fn(&Path) -> Option<Checksums>,
}

impl Outputs {
    /// Outputs whose last is a manifest. `read_manifest` takes the folder, and returns what the
    /// manifest lists, itself included, or none if it is not ours.
    pub fn with_manifest(
        folder: &Path,
        names: &[&str],
        read_manifest: fn(&Path) -> Option<Checksums>,
    ) -> Self {
        Self { read_manifest, ..Self::with_ledger(folder, names, folder) }
    }

    /// Outputs with no manifest, whose ledger is kept in `ledger_folder`.
    pub fn with_ledger(folder: &Path, names: &[&str], ledger_folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            names: names.iter().map(|&name| name.to_owned()).collect(),
            ledger: ledger_folder.join(LEDGER),
            read_manifest: |_| None,
        }
    }

    /// Fails if replacing the outputs would destroy a file that is not ours.
    pub fn check(&self) -> Result<(), FileError> {
        let _lock = self.lock();
        self.present().map(drop)
    }

    /// Moves in all the staged outputs, of which the manifest then is the only record.
    pub fn replace_all(&self, staging: &Staging) -> Result<(), FileError> {
        let _lock = self.lock();
        let mut both = self.present()?;
        both.extend(checksums(staging.root(), &self.names)?);
        self.write_ledger(&both)?;
        staging.publish_all(&self.names, &self.folder)?;
        fs::remove_file(&self.ledger).at("remove", &self.ledger)
    }

    /// Moves the staged file `staged` into the place of the output `name`.
    pub fn replace(&self, name: &str, staging: &Staging, staged: &str) -> Result<(), FileError> {
        let mut both = self.present()?;
        both.insert((name.to_owned(), checksum(&staging.root().join(staged))?.1));
        self.write_ledger(&both)?;
        let target = self.folder.join(name);
        fs::create_dir_all(crate::common::files::parent(&target)).at("write", &target)?;
        staging.publish(staged, &target)
    }

    /// Starts a ledger with the outputs as they are, unless there is one.
    pub fn adopt(&self) -> Result<(), FileError> {
        if self.ledger.exists() {
            return Ok(());
        }
        self.write_ledger(&checksums(&self.folder, &self.names)?)
    }

    /// The outputs that are there, which must all be ours.
    fn present(&self) -> Result<Checksums, FileError> {
        let ledger = fs::read(&self.ledger).ok();
        let mut ours: Checksums =
            ledger.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        ours.extend((self.read_manifest)(&self.folder).unwrap_or_default());
        let present = checksums(&self.folder, &self.names)?;
        // If the manifest is not ours, that explains the rest.
        let is_manifest = |name: &String| self.names.last() == Some(name);
        match present.difference(&ours).min_by_key(|(name, _)| !is_manifest(name)) {
            Some((name, _)) => Err(not_ours(&self.folder.join(name))),
            None => Ok(present),
        }
    }

    fn write_ledger(&self, files: &Checksums) -> Result<(), FileError> {
        write_whole(&self.ledger, |file| Ok(serde_json::to_writer(file, files)?))
    }

    /// Keeps a check from seeing another process's outputs half replaced, where folders can be locked.
    fn lock(&self) -> Option<fs::File> {
        self.folder.is_dir().then(|| lock_patiently(&self.folder, || ()).ok())?
    }
}

/// The checksums of the named files, and of the files in the named folders. We write no links or devices.
pub fn checksums(folder: &Path, names: &[impl AsRef<Path>]) -> Result<Checksums, FileError> {
    let mut files = Checksums::new();
    let paths = names.iter().map(|name| folder.join(name));
    for path in paths.filter(|path| path.symlink_metadata().is_ok()) {
        for entry in WalkDir::new(&path).follow_root_links(false) {
            let entry = entry.at("read", &path)?;
            if FILE_MANAGERS_NOTES.iter().any(|&name| entry.file_name() == name) {
                continue;
            }
            if entry.file_type().is_file() {
                files.insert((relative_name(entry.path(), folder), checksum(entry.path())?.1));
            } else if !entry.file_type().is_dir() {
                return Err(not_ours(entry.path()));
            }
        }
    }
    Ok(files)
}

fn not_ours(path: &Path) -> FileError {
    let cause =
        "this command did not write it, or it has changed since; move it, or choose another --out";
    FileError { action: "replace", path: path.to_owned(), cause: io::Error::other(cause) }
}
