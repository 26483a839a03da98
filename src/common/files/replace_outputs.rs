//! Replaces a command's earlier outputs, but never a file that someone else wrote or edited.
//!
//! A file counts as ours if its checksum is recorded, either in a manifest among the outputs, such
//! as `datapackage.json`, or in a hidden ledger file. The ledger is written before any output is
//! touched, with both the old checksums and the new, so it covers whatever a kill leaves behind.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::{
    AtPath, FileError, StagingFolder, checksum, lock_blocking, relative_name, write_atomically,
};

const LEDGER: &str = ".failfirst-written";
/// The files that macOS and Windows leave in a folder that was browsed. They are ignored when
/// checking that an output folder holds only what failfirst wrote.
const FILE_MANAGER_FILES: [&str; 2] = [".DS_Store", "Thumbs.db"];

/// A set of files, each as its path below the output folder and its checksum.
pub type Checksums = BTreeSet<(String, String)>;

/// The files and folders that a command writes in one folder, and may replace only while they are
/// as it left them.
pub struct OwnedOutputs {
    folder: PathBuf,
    names: Vec<String>,
    ledger: PathBuf,
    read_manifest: fn(&Path) -> Option<Checksums>,
}

impl OwnedOutputs {
    /// Describes the outputs `names` in `folder`, of which the last is a manifest: a file that
    /// lists the others' checksums. `read_manifest` takes the folder, and returns the checksums of
    /// the manifest and all it lists, or `None` if failfirst did not write it.
    pub fn with_manifest(
        folder: &Path,
        names: &[&str],
        read_manifest: fn(&Path) -> Option<Checksums>,
    ) -> Self {
        Self { read_manifest, ..Self::with_ledger(folder, names, folder) }
    }

    /// Describes the outputs `names` in `folder`, when none of them lists the others' checksums.
    /// Those are kept in a hidden ledger file in `ledger_folder`.
    pub fn with_ledger(folder: &Path, names: &[&str], ledger_folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            names: names.iter().map(|&name| name.to_owned()).collect(),
            ledger: ledger_folder.join(LEDGER),
            read_manifest: |_| None,
        }
    }

    /// Fails if replacing the outputs would destroy a file that failfirst did not write, or that
    /// has been edited since.
    pub fn check(&self) -> Result<(), FileError> {
        let _lock = self.lock();
        self.verify_existing().map(drop)
    }

    /// Replaces all the outputs with their new versions in `staging`. The hidden ledger of
    /// checksums is then removed, since the manifest among the new outputs lists them.
    pub fn replace_all(&self, staging: &StagingFolder) -> Result<(), FileError> {
        let _lock = self.lock();
        let mut recorded = self.verify_existing()?;
        recorded.extend(checksums(staging.root(), &self.names)?);
        self.write_ledger(&recorded)?;
        staging.publish_all(&self.names, &self.folder)?;
        fs::remove_file(&self.ledger).at("remove", &self.ledger)
    }

    /// Replaces the output `name` with the file called `staged` in the folder `staging`.
    pub fn replace(
        &self,
        name: &str,
        staging: &StagingFolder,
        staged: &str,
    ) -> Result<(), FileError> {
        let mut recorded = self.verify_existing()?;
        recorded.insert((name.to_owned(), checksum(&staging.root().join(staged))?.1));
        self.write_ledger(&recorded)?;
        let target = self.folder.join(name);
        fs::create_dir_all(super::parent(&target)).at("write", &target)?;
        staging.publish(staged, &target)
    }

    /// Marks the existing outputs as safe to replace, by writing their checksums to the hidden
    /// ledger file. Does nothing if there is a ledger already.
    pub fn adopt(&self) -> Result<(), FileError> {
        if self.ledger.exists() {
            return Ok(());
        }
        self.write_ledger(&checksums(&self.folder, &self.names)?)
    }

    /// Returns the checksums of the outputs that exist. Fails if any is not among the checksums
    /// that failfirst recorded, since someone else then wrote or edited that file.
    fn verify_existing(&self) -> Result<Checksums, FileError> {
        let ledger = fs::read(&self.ledger).ok();
        let mut ours: Checksums =
            ledger.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        ours.extend((self.read_manifest)(&self.folder).unwrap_or_default());
        let present = checksums(&self.folder, &self.names)?;
        // A foreign manifest is reported first, since it explains why the other files are unknown.
        let is_manifest = |name: &String| self.names.last() == Some(name);
        match present.difference(&ours).min_by_key(|(name, _)| !is_manifest(name)) {
            Some((name, _)) => Err(not_ours(&self.folder.join(name))),
            None => Ok(present),
        }
    }

    fn write_ledger(&self, files: &Checksums) -> Result<(), FileError> {
        write_atomically(&self.ledger, |file| Ok(serde_json::to_writer(file, files)?))
    }

    /// Locks the output folder, where the system allows that, so that a check cannot see another
    /// process's outputs half replaced.
    fn lock(&self) -> Option<fs::File> {
        self.folder.is_dir().then(|| lock_blocking(&self.folder, || ()).ok())?
    }
}

/// Returns the checksums of the named files in `folder`, and of all files in the named subfolders.
/// A link or a device is an error, since failfirst never writes one.
pub fn checksums(folder: &Path, names: &[impl AsRef<Path>]) -> Result<Checksums, FileError> {
    let mut files = Checksums::new();
    let paths = names.iter().map(|name| folder.join(name));
    for path in paths.filter(|path| path.symlink_metadata().is_ok()) {
        for entry in WalkDir::new(&path).follow_root_links(false) {
            let entry = entry.at("read", &path)?;
            if FILE_MANAGER_FILES.iter().any(|&name| entry.file_name() == name) {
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
