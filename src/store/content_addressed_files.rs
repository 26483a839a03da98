//! A content-addressed archive: immutable zstd files, each named by the SHA-256 of its content.

use std::fs::{self, DirEntry, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::derived_data_cache::Cache;
use super::error::{Error, damaged};
use crate::common::files::{AtPath, AtomicFile, FileError, hex};
use crate::common::parallel;

/// A folder of compressed files that are named by their content's hash, as `ab/abcd….zst`.
#[derive(Clone)]
pub struct Archive {
    root: PathBuf,
}

/// A reader that hashes what passes through it. A read error ends the input early, and is kept for
/// the caller.
struct HashingReader<R> {
    input: R,
    hasher: Sha256,
    failure: Option<io::Error>,
}

impl<R: Read> HashingReader<R> {
    fn new(input: R) -> Self {
        Self { input, hasher: Sha256::new(), failure: None }
    }

    fn finish(self) -> (String, Option<io::Error>) {
        (hex(&self.hasher.finalize()), self.failure)
    }
}

impl<R: Read> Read for HashingReader<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.failure.is_some() {
            return Ok(0);
        }
        match self.input.read(bytes) {
            Ok(length) => {
                self.hasher.update(&bytes[..length]);
                Ok(length)
            }
            Err(failure) if failure.kind() == io::ErrorKind::Interrupted => Err(failure),
            Err(failure) => {
                self.failure = Some(failure);
                Ok(0)
            }
        }
    }
}

impl Archive {
    pub(super) fn new(root: PathBuf) -> Self {
        Self { root }
    }

    /// Returns the path of the file with this hash, whether or not it exists.
    pub(super) fn path(&self, hash: &str) -> PathBuf {
        // A damaged hash in a record must not give a path outside the archive.
        let hash = hash.replace(|c: char| !c.is_ascii_hexdigit(), "_");
        self.root.join(hash.get(..2).unwrap_or("_")).join(format!("{hash}.zst"))
    }

    /// Archives a file. Returns its hash, and the read error that cut it short if there was one.
    pub(super) fn add(&self, content: impl Read) -> Result<(String, Option<io::Error>), FileError> {
        let mut content = HashingReader::new(content);
        let mut temporary = AtomicFile::in_folder(&self.root)?;
        zstd::stream::copy_encode(&mut content, &mut temporary, zstd::DEFAULT_COMPRESSION_LEVEL)
            .and_then(|()| temporary.flush())
            .at("write in", &self.root)?;
        let (hash, failure) = content.finish();
        let path = self.path(&hash);
        // An existing copy is kept only if it is intact.
        if self.read(&hash, |_| ()).is_err() {
            temporary.publish(&path)?;
        }
        Ok((hash, failure))
    }

    /// Passes a file's decompressed content to `read`, and then verifies its checksum.
    pub(super) fn read<T>(
        &self,
        hash: &str,
        read: impl FnOnce(&mut dyn Read) -> T,
    ) -> Result<T, Error> {
        let path = self.path(hash);
        let decoder = File::open(&path).and_then(zstd::Decoder::new);
        let mut content = HashingReader::new(decoder.map_err(|cause| damaged(&path, cause))?);
        let result = read(&mut content);
        io::copy(&mut content, &mut io::sink()).at("read", &path)?;
        match content.finish() {
            (_, Some(cause)) => Err(damaged(&path, cause)),
            (found, None) if found != hash => Err(damaged(&path, "its checksum is wrong")),
            _ => Ok(result),
        }
    }

    /// Archives a record as JSON.
    pub(super) fn add_record(&self, record: &impl Serialize) -> Result<(), Error> {
        self.add(serde_json::to_vec(record).expect("a record is plain data").as_slice())?;
        Ok(())
    }

    /// Reads the JSON record with this hash.
    pub(super) fn record<T: DeserializeOwned>(&self, hash: &str) -> Result<T, Error> {
        // Parsing from memory is several times as fast as from a reader.
        serde_json::from_slice(&self.bytes(hash)?).map_err(|cause| damaged(&self.path(hash), cause))
    }

    /// Reads the whole content of the file with this hash.
    pub(super) fn bytes(&self, hash: &str) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.read(hash, |content| content.read_to_end(&mut bytes))?.at("read", &self.path(hash))?;
        Ok(bytes)
    }

    /// Reads every JSON record, in the order of their hashes.
    pub(super) fn records<T: DeserializeOwned + Send>(&self) -> Result<Vec<T>, Error> {
        self.records_of(&self.hashes()?)
    }

    /// Reads the JSON records with these hashes, in parallel.
    pub fn records_of<T: DeserializeOwned + Send>(
        &self,
        hashes: &[String],
    ) -> Result<Vec<T>, Error> {
        parallel::try_map(hashes, |hash| self.record(hash))
    }

    /// Reads every JSON record, in the order of their hashes. Records are taken from the cached
    /// table `name` where possible, and the others are added to it.
    pub(super) fn cached_records<T: Serialize + DeserializeOwned + Send>(
        &self,
        cache: &Cache,
        name: &str,
    ) -> Result<Vec<T>, Error> {
        let hashes = self.hashes()?;
        cache.memoize(name, &hashes, &(), |index| self.record(&hashes[index]))
    }

    /// Returns the hashes of the files in `other` that this archive lacks.
    pub(super) fn missing_from(&self, other: &Self) -> Result<Vec<String>, FileError> {
        Ok(other.hashes()?.into_iter().filter(|hash| !self.path(hash).exists()).collect())
    }

    /// Copies a file from another archive. It is verified first, so that damage does not spread.
    pub(super) fn copy_from(&self, other: &Self, hash: &str) -> Result<(), Error> {
        other.read(hash, |_| ())?;
        let source = other.path(hash);
        let mut temporary = AtomicFile::in_folder(&self.root)?;
        let mut file = File::open(&source).at("copy", &source)?;
        io::copy(&mut file, &mut temporary).at("copy", &source)?;
        Ok(temporary.publish(&self.path(hash))?)
    }

    /// Returns the hashes of all the archive's files, sorted.
    pub(super) fn hashes(&self) -> Result<Vec<String>, FileError> {
        let listed = parallel::try_map(self.folders()?, |folder| hashes_in(&folder.path()))?;
        let mut hashes: Vec<_> = listed.into_iter().flatten().collect();
        hashes.sort_unstable();
        Ok(hashes)
    }

    /// Returns the archive's subfolders. There is one for each first byte of a hash that is in use.
    pub fn folders(&self) -> Result<Vec<DirEntry>, FileError> {
        let mut entries = if self.root.exists() { entries(&self.root)? } else { Vec::new() };
        entries.retain(|entry| entry.file_name().len() == 2);
        Ok(entries)
    }
}

/// Lists the hashes in one subfolder of an archive. Files with other names, such as a file
/// manager's copies, are skipped.
pub fn hashes_in(folder: &Path) -> Result<Vec<String>, FileError> {
    let start = folder.file_name().unwrap_or_default().to_string_lossy();
    let hash = |entry: DirEntry| {
        let mut name = entry.file_name().into_string().ok()?;
        name.truncate(name.strip_suffix(".zst")?.len());
        (name.starts_with(&*start) && name.bytes().all(|c| c.is_ascii_hexdigit())).then_some(name)
    };
    Ok(entries(folder)?.into_iter().filter_map(hash).collect())
}

fn entries(folder: &Path) -> Result<Vec<DirEntry>, FileError> {
    fs::read_dir(folder).and_then(Iterator::collect).at("read", folder)
}
