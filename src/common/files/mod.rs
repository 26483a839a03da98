//! Reading packed files, and writing outputs whole or not at all.

mod allowance;
mod atomic;
mod lock;
mod moving;
mod naming;
mod outputs;
mod unpack;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use sha2::{Digest, Sha256};

pub use allowance::Allowance;
pub use atomic::{
    Draft, Staging, check_plain, check_replaceable, remove_abandoned, remove_abandoned_beside,
    write_whole,
};
pub use lock::{lock, lock_patiently};
pub use moving::{copy_missing, relocate, remove_whole, rename_to_new, resolved};
pub use naming::FileNames;
pub use outputs::{Checksums, Outputs, checksums};
pub use unpack::{Member, unpack, unpack_seekable, unpack_stream, without_compression_suffix};

/// An I/O error, with the file and what was being done to it.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct FileError {
    pub action: &'static str,
    pub path: PathBuf,
    #[source]
    pub cause: io::Error,
}

/// Names the file in an I/O error.
pub trait AtPath<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T, FileError>;
}

impl<T, E: Into<io::Error>> AtPath<T> for Result<T, E> {
    fn at(self, action: &'static str, path: &Path) -> Result<T, FileError> {
        self.map_err(|cause| FileError { action, path: path.to_owned(), cause: cause.into() })
    }
}

/// Creates a folder that git ignores. One that holds something already may be the user's, and is
/// left as it is.
pub fn create_ignored_folder(folder: &Path) -> Result<(), FileError> {
    fs::create_dir_all(folder).at("create", folder)?;
    if fs::read_dir(folder).at("read", folder)?.next().is_none() {
        fs::write(folder.join(".gitignore"), "*\n").at("write in", folder)?;
    }
    Ok(())
}

/// Text as UTF-8, with no byte order mark. Bytes that are not UTF-8 pass through, for the reader to judge.
pub fn as_utf_8(bytes: impl io::Read) -> impl io::Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Lower-case hexadecimal, as checksums are written.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A file's size, and its hash as `sha256:HEX`.
pub fn checksum(path: &Path) -> Result<(u64, String), FileError> {
    let mut file = BufReader::new(File::open(path).at("read", path)?);
    let mut hasher = Sha256::new();
    let mut bytes = 0;
    while let chunk @ [_, ..] = file.fill_buf().at("read", path)? {
        let length = chunk.len();
        hasher.update(chunk);
        file.consume(length);
        bytes += length as u64;
    }
    Ok((bytes, format!("sha256:{}", hex(&hasher.finalize()))))
}

/// A path below `root` with forward slashes, so that it reads the same on every system.
pub fn relative_name(path: &Path, root: &Path) -> String {
    let parts = path.strip_prefix(root).unwrap_or(path).iter();
    parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a path absolute, for a worker with another working folder. Links are not followed, since
/// their targets may differ between machines.
pub fn absolute(path: &Path) -> Result<PathBuf, FileError> {
    std::path::absolute(path).at("find", path)
}

/// Writes indented JSON atomically.
pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), FileError> {
    write_whole(path, |file| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        io::Write::write_all(file, b"\n")
    })
}

/// Reads a JSON file, which may have a byte order mark.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    let file = as_utf_8(File::open(path).at("read", path)?);
    serde_json::from_str(&io::read_to_string(file).at("read", path)?).at("read", path)
}
