//! File helpers for the whole crate: decompression, locks, checksums and atomic writes.
//!
//! Two rules shape them. A kill at any moment must leave each output whole or absent, so files are
//! written under a temporary name and then renamed. And a command must never destroy a file that it
//! did not write, so [`OwnedOutputs`] verifies checksums before it replaces anything.

mod atomic;
mod crash_safe_move;
mod error;
mod lock;
mod paths;
mod replace_outputs;
mod unique_names;
mod unpack;
mod unpack_limit;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use sha2::{Digest, Sha256};

pub use atomic::{
    AtomicFile, StagingFolder, check_regular_file, check_replaceable,
    remove_temporary_files_beside, remove_temporary_files_in, write_atomically,
};
pub use crash_safe_move::{copy_missing, relocate, remove_atomically, try_rename};
pub use error::{AtPath, FileError};
pub use lock::{lock, lock_blocking};
pub use paths::{absolute, file_name, parent, relative_name, resolve_path};
pub use replace_outputs::{Checksums, OwnedOutputs, checksums};
pub use unique_names::UniqueFileNames;
pub use unpack::{
    UnpackedFile, unpack, unpack_seekable, unpack_stream, without_compression_suffix,
};
pub use unpack_limit::UnpackLimit;

/// Creates a folder with a `.gitignore` that ignores all of it. A folder that already holds
/// something may be the user's, and is left as it is.
pub fn create_ignored_folder(folder: &Path) -> Result<(), FileError> {
    fs::create_dir_all(folder).at("create", folder)?;
    if fs::read_dir(folder).at("read", folder)?.next().is_none() {
        fs::write(folder.join(".gitignore"), "*\n").at("write in", folder)?;
    }
    Ok(())
}

/// Wraps a reader to remove any byte order mark, and to convert UTF-16 that has one to UTF-8.
/// Invalid UTF-8 passes through, for the caller to handle.
pub fn decode_bom(bytes: impl io::Read) -> impl io::Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Encodes bytes as lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Returns a file's size in bytes, and its hash as `sha256:HEX`.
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

/// Writes a value to a file as indented JSON, atomically.
pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), FileError> {
    write_atomically(path, |file| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        io::Write::write_all(file, b"\n")
    })
}

/// Reads a JSON file, which may have a byte order mark.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    let file = decode_bom(File::open(path).at("read", path)?);
    serde_json::from_slice(io::read_to_string(file).at("read", path)?.as_bytes()).at("read", path)
}
