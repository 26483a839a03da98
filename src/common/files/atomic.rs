//! Outputs are written under a temporary name beside their place, synced, and then renamed.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};
use walkdir::WalkDir;

use super::{AtPath, FileError, parent, relative_name};

const TEMPORARY_PREFIX: &str = ".failfirst-partial-";

/// A file being written. Dropped unpublished, it leaves nothing behind.
pub struct Draft(BufWriter<NamedTempFile>);

impl Draft {
    /// Begins a file in `folder`, which is created if need be.
    pub fn within(folder: &Path) -> Result<Self, FileError> {
        fs::create_dir_all(folder).at("create", folder)?;
        // Unlike tempfile's own, a file opened this way has the user's usual permissions.
        let create = |path: &Path| File::create_new(path).inspect(hold);
        let file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, create);
        Ok(Self(BufWriter::new(file.at("write in", folder)?)))
    }

    /// Begins the file that will be published as `path`.
    pub fn beside(path: &Path) -> Result<Self, FileError> {
        check_plain(path)?;
        Self::within(parent(&followed(path)))
    }

    pub fn publish(self, path: &Path) -> Result<(), FileError> {
        self.place(path, true)
    }

    /// For a file with a checksum, that can be made again if a power cut tears it.
    pub fn publish_unsynced(self, path: &Path) -> Result<(), FileError> {
        self.place(path, false)
    }

    fn place(self, path: &Path, is_synced: bool) -> Result<(), FileError> {
        let path = &followed(path);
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

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Writes a file in one go.
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut Draft) -> io::Result<()>,
) -> Result<(), FileError> {
    let mut draft = Draft::beside(path)?;
    write(&mut draft).at("write", path)?;
    draft.publish(path)
}

/// A hidden folder in which several outputs are made, before any of them is put in place.
pub struct Staging {
    folder: TempDir,
    _held: Option<File>,
}

impl Staging {
    /// Stages outputs that will be moved into the folder that holds `neighbour`.
    pub fn beside(neighbour: &Path) -> Result<Self, FileError> {
        let folder = parent(neighbour);
        fs::create_dir_all(folder).at("create", folder)?;
        let staging = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempdir_in(folder);
        let folder = staging.at("write in", folder)?;
        Ok(Self { _held: File::open(folder.path()).ok().inspect(hold), folder })
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    /// Moves the staged file or folder `name` to `target`, in place of whatever is there.
    pub fn publish(&self, name: &str, target: &Path) -> Result<(), FileError> {
        let replaced = target.is_dir().then(|| self.root().join(format!("{name}.replaced")));
        replaced.iter().try_for_each(|aside| fs::rename(target, aside)).at("replace", target)?;
        let put_back =
            |_: &io::Error| replaced.iter().for_each(|aside| drop(fs::rename(aside, target)));
        fs::rename(self.root().join(name), target).inspect_err(put_back).at("write", target)
    }

    /// Moves them into a folder. The old files go first and the last is placed last, so that its
    /// presence vouches for the rest, and no old file is left among new ones.
    pub fn publish_all(&self, names: &[impl AsRef<str>], folder: &Path) -> Result<(), FileError> {
        let mut old =
            names.iter().rev().map(|name| folder.join(name.as_ref())).filter(|path| path.is_file());
        old.try_for_each(|path| fs::remove_file(&path).at("replace", &path))?;
        names.iter().try_for_each(|name| self.publish(name.as_ref(), &folder.join(name.as_ref())))
    }
}

/// Shows that a draft or staging is in use. The system lets go of it when its writer dies.
fn hold(file: &File) {
    let _ = file.try_lock();
}

/// Removes the drafts and stagings in a folder that nobody is writing in. One that stays does no harm.
pub fn remove_abandoned(folder: &Path) {
    remove_drafts(folder, |_| true);
}

/// The same for the folder that holds `output`, where others may be at work.
pub fn remove_abandoned_beside(output: &Path) {
    remove_drafts(parent(output), |path| {
        // One that is empty may be about to be held.
        let is_begun = fs::read_dir(path).map_or_else(
            |_| fs::metadata(path).is_ok_and(|file| file.len() > 0),
            |mut entries| entries.next().is_some(),
        );
        is_begun && File::open(path).is_ok_and(|file| file.try_lock().is_ok())
    });
}

fn remove_drafts(folder: &Path, is_abandoned: impl Fn(&Path) -> bool) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let drafts =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX));
    for path in drafts.map(|entry| entry.path()).filter(|path| is_abandoned(path)) {
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
}

/// Renaming would put a plain file in the place of a folder, or of a device such as /dev/null.
pub fn check_plain(path: &Path) -> Result<(), FileError> {
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other("it is not a plain file; name one")).at("write", path);
    }
    Ok(())
}

/// Refuses to replace a folder that holds any file but those of an earlier output, which
/// `is_ours` recognizes by their paths below it.
pub fn check_replaceable(folder: &Path, is_ours: impl Fn(&str) -> bool) -> Result<(), FileError> {
    if !folder.exists() {
        return Ok(());
    }
    for entry in WalkDir::new(folder) {
        let entry = entry.at("read", folder)?;
        let name = relative_name(entry.path(), folder);
        if !entry.file_type().is_dir() && !is_ours(&name) {
            let cause = format!(
                "failfirst did not write {}; move it, or choose another --out",
                entry.path().display()
            );
            return Err(io::Error::other(cause)).at("replace", folder);
        }
    }
    Ok(())
}

/// Renaming onto a link would replace the link, and leave its file as it was.
fn followed(path: &Path) -> PathBuf {
    path.is_symlink().then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.to_owned())
}
